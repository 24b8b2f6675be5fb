"""A wheel's `stoker` command, which runs the executable inside the package.

It stands outside the package, whose import of NumPy would take longer than the first batch.
"""

import os
import signal
import sys
from importlib.util import find_spec


def main() -> None:
    package = find_spec("stoker")
    folders = (package and package.submodule_search_locations) or []
    paths = (os.path.join(folder, "bin", "stoker") for folder in folders)
    executable = next(filter(os.path.exists, paths), None)
    if executable is None:
        sys.exit("stoker: this package holds no executable: install it with `pip install .`")
    # Python ignores these two, and exec would pass that on.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(executable, [executable, *sys.argv[1:]])
