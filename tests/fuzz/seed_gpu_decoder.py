"""Writes the fast JPEG path's seeds into the folder that is named."""

import runpy
from pathlib import Path

runpy.run_path(str(Path(__file__).with_name("seed_fastjpeg.py")))
