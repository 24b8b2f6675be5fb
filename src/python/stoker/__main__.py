"""The `stoker` command of a wheel, which holds the executable inside the package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    executable = Path(__file__).parent / "bin" / "stoker"
    if not executable.exists():
        sys.exit(f"stoker: {executable} is missing: install the package with `pip install .`")
    # Python ignores these two, and exec would pass that on.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(executable, [str(executable), *sys.argv[1:]])


if __name__ == "__main__":
    main()
