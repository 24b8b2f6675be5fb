"""The benchmark's inputs, all made from one set of class folders, and kept for the next run."""

import hashlib
import json
import shutil
import subprocess
from functools import cached_property
from pathlib import Path

from PIL import Image, ImageDraw

LEAST_SAMPLES = 2000


class Data:
    def __init__(self, photos: Path, small: Path | None, work: Path) -> None:
        self.photos, self.small_images = photos, small
        self.work = work / hashlib.sha256(f"{photos}{small}".encode()).hexdigest()[:8]
        self.work.mkdir(parents=True, exist_ok=True)

    @cached_property
    def folder(self) -> Path:
        """The photos, copied over until an epoch is long enough."""
        folder, originals = self.work / "photos", sorted(self.photos.glob("*/*"))
        if not originals:
            raise SystemExit(f"{self.photos} has no class folders of photos; pass --photos")
        for copy in range(0 if folder.exists() else -(-LEAST_SAMPLES // len(originals))):
            for path in originals:
                (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, folder / path.parent.name / f"{path.stem}-{copy}.jpg")
        return folder

    @cached_property
    def files(self) -> list[Path]:
        return sorted(self.folder.glob("*/*"))

    def packed(self, suffix: str) -> Path:
        path = self.folder.with_suffix(suffix)
        if not path.exists():
            subprocess.run(["stoker", "pack", self.folder, "--output", path], check=True)
        return path

    @cached_property
    def index(self) -> Path:
        path = self.work / "photos.index"
        words = ["stoker", "index", str(self.folder), "--index", str(path)]
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
        return path

    @cached_property
    def small(self) -> Path:
        """32x32 JPEG files: the given ones, or the photos shrunk."""
        folder = self.small_images or self.work / "small"
        for path in [] if folder.exists() else self.files:
            (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
            Image.open(path).resize((32, 32)).save(folder / path.relative_to(self.folder))
        return folder

    @cached_property
    def masks(self) -> Path:
        folder = self.work / "masks"
        for path in [] if folder.exists() else self.files:
            (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
            mask = Image.new("L", Image.open(path).size)
            ImageDraw.Draw(mask).ellipse((10, 10, mask.width * 0.7, mask.height * 0.9), 1, 255, 3)
            mask.save(folder / path.relative_to(self.folder).with_suffix(".png"))
        return folder

    @cached_property
    def coco(self) -> Path:
        """Seven boxes a photo, which is COCO's mean."""
        images, annotations = [], []
        for number, path in enumerate(self.files):
            images.append({"id": number, "file_name": str(path.relative_to(self.folder))})
            annotations += [
                {
                    "id": 7 * number + i,
                    "image_id": number,
                    "category_id": 1,
                    "bbox": [9 * i, 5 * i, 60, 40],
                }
                for i in range(7)
            ]
        path = self.work / "instances.json"
        categories = [{"id": 1, "name": "thing"}]
        path.write_text(
            json.dumps({"images": images, "annotations": annotations, "categories": categories})
        )
        return path
