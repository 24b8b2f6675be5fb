"""The data of the checks, and loaders on it."""

import json
import shutil

import numpy as np
import stoker
from isolation import SkippedError
from PIL import Image


def draw_photo(random, width, height):
    """As a JPEG file it has about the bits a pixel of an ImageNet photo."""
    coarse = Image.fromarray(random.integers(0, 256, (6, 8, 3), dtype=np.uint8))
    smooth = np.asarray(coarse.resize((width, height), Image.Resampling.BICUBIC))
    noisy = smooth + random.normal(0, 9, (height, width, 1))
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))


class Inputs:
    """On the double everything is tiny, since only the checks' logic is on trial."""

    def __init__(self, work, photos, double):
        self.work, self.double = work, double
        self.batch_size = 2 if double else 16
        self.photos = photos or self._draw_photos(20 if double else 250)
        self.files = sorted(self.photos.glob("*/*"))
        self.coco, self.masks = work / "instances.json", work / "masks"
        self._annotate(self.files[:6])
        self.tiles = work / "tiles"
        self.tiles.mkdir()
        for i, tile in enumerate(np.random.default_rng(0).integers(0, 4096, (6, 24, 24, 5), "u2")):
            np.save(self.tiles / f"{i}.npy", tile)

    def _draw_photos(self, count):
        random, root = np.random.default_rng(0), self.work / "photos"
        for i in range(count):
            (root / str(i % 5)).mkdir(parents=True, exist_ok=True)
            size = (90 + i, 70) if self.double else (500, 333 + i % 100)
            options = {"subsampling": 2 * (i % 4 == 0), "progressive": i % 50 == 7}
            draw_photo(random, *size).save(root / f"{i % 5}/{i}.jpg", quality=95, **options)
        return root

    def _annotate(self, files):
        self.annotated = self.work / "annotated"
        self.annotated.mkdir()
        self.masks.mkdir()
        for i, file in enumerate(files):
            with Image.open(shutil.copy(file, self.annotated / f"{i}.jpg")) as photo:
                photo.convert("L").point(lambda value: value // 32).save(self.masks / f"{i}.png")
        numbers = range(len(files))
        boxes = [
            {
                "id": i,
                "image_id": i,
                "category_id": 1,
                "bbox": [i, 5, 40, 30],
                "segmentation": [[i, 5, i + 40, 5, i, 35]],
                "keypoints": [i + 5, 10, 2, i + 20, 12, 1],
            }
            for i in numbers[:-2]
        ]
        images = [{"id": i, "file_name": f"annotated/{i}.jpg"} for i in numbers]
        categories = [{"id": 1, "name": "thing", "keypoints": ["left_end", "right_end"]}]
        content = {"images": images, "annotations": boxes, "categories": categories}
        self.coco.write_text(json.dumps(content))

    def copies(self, samples):
        """The photos over and over, for an epoch that is long enough to time."""
        root = self.work / f"copies-{samples}"
        for i in range(0 if root.exists() else samples):
            file = self.files[i % len(self.files)]
            (root / file.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(file, root / file.parent.name / f"{i}.jpg")
        return root

    def loader(self, source=None, **options):
        usual = {"framework": "torch", "batch_size": self.batch_size, "workers": 2}
        if self.double and "preset" not in options:
            usual["transform"] = "RandomResizedCrop(16), RandomHorizontalFlip(), ToTensor()"
        return stoker.Loader(
            source or self.photos, **usual | {"preset": "imagenet-train"} | options
        )

    def need_real_gpu(self):
        if self.double:
            raise SkippedError("it takes a real GPU")
