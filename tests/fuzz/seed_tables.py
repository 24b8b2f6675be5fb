"""Copies the small tables of the tests into the folder that is named."""

import shutil
import sys

from table_rows import STORED

for path in [*STORED.glob("small-*"), *STORED.glob("objects.*")]:
    shutil.copy(path, sys.argv[1])
