"""The `stoker` command of a wheel, which holds the executable inside the package."""

import os
import signal
import sys

from ._library import package_folders


def main() -> None:
    paths = (folder / "bin" / "stoker" for folder in package_folders())
    executable = next((path for path in paths if path.exists()), None)
    if executable is None:
        sys.exit("stoker: this package holds no executable: install it with `pip install .`")
    # Python ignores these two, and exec would pass that on.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(executable, [str(executable), *sys.argv[1:]])


if __name__ == "__main__":
    main()
