"""The benchmark's inputs, all made from one set of class folders, and kept for the next run."""

import hashlib
import json
import shutil
import subprocess
from functools import cache, cached_property
from pathlib import Path

from PIL import Image, ImageDraw

USUAL_PROGRESSIVE_PERCENT = 2  # as in ImageNet
LONG_EPOCH_FACTOR = 5


@cache
def recoded(photo: Path, is_progressive: bool) -> bytes:
    """The same pixels, from a file of that kind."""
    with Image.open(photo) as image:
        if bool(image.info.get("progressive")) == is_progressive:
            return photo.read_bytes()
    kind = "-progressive" if is_progressive else "-optimize"
    return subprocess.check_output(["jpegtran", "-copy", "all", kind, photo])


class Data:
    def __init__(self, photos: Path, samples: int, small: Path | None, work: Path) -> None:
        self.photos, self.samples, self.small_images = photos, samples, small
        self.work = work / hashlib.sha256(f"{photos}{samples}{small}".encode()).hexdigest()[:8]
        self.work.mkdir(parents=True, exist_ok=True)

    def copies(self, samples: int, progressive_percent: int) -> Path:
        """Copies and not links, which would let the CPU's caches hold the whole set."""
        folder = self.work / f"photos-{samples}-{progressive_percent}"
        if folder.exists():
            return folder
        originals = sorted(self.photos.glob("*/*"))
        if not originals:
            raise SystemExit(f"{self.photos} has no class folders of photos; pass --photos")
        unfinished = self.work / "unfinished"
        shutil.rmtree(unfinished, ignore_errors=True)
        for number in range(samples):
            copy, place = divmod(number, len(originals))
            # Each copy has other photos progressive.
            is_progressive = (place + 7 * copy) * progressive_percent % 100 < progressive_percent
            photo = originals[place]
            path = unfinished / photo.parent.name / f"{photo.stem}-{copy}.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(recoded(photo, is_progressive))
        return unfinished.rename(folder)

    @property
    def folder(self) -> Path:
        return self.copies(self.samples, USUAL_PROGRESSIVE_PERCENT)

    @property
    def long_folder(self) -> Path:
        """For timing one epoch, of which the loader's start should be a small part."""
        return self.copies(LONG_EPOCH_FACTOR * self.samples, USUAL_PROGRESSIVE_PERCENT)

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
        """Of the long folder, where only a loader that is told of it finds it."""
        path = self.work / "photos.index"
        for stale in self.work.glob("photos.index*"):
            stale.unlink()
        words = ["stoker", "index", str(self.long_folder), "--index", str(path)]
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
