"""Writes a small image file of every kind into the folder that is named."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

from image_files import image_files, oriented_files, stored_files, unread_jpeg_files

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for name, data in (image_files() | oriented_files() | unread_jpeg_files()).items():
    (folder / name).write_bytes(data)
for name, (data, _) in stored_files().items():
    (folder / f"stored-{name}").write_bytes(data)
