"""Writes baseline JPEG files of every sampling into the folder that is named."""

import itertools
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

from harness import make_picture

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
kinds = itertools.product([(17, 9), (150, 70)], ["L", 0, 1, 2], [20, 90, 100], [0, 3])
for number, (size, sampling, quality, restart) in enumerate(kinds):
    picture = make_picture(number, *size)
    options = {"quality": quality, "optimize": number % 3 == 0, "restart_marker_blocks": restart}
    if sampling == "L":
        picture.convert("L").save(folder / f"{number}.jpg", **options)
    else:
        picture.save(folder / f"{number}.jpg", subsampling=sampling, **options)
