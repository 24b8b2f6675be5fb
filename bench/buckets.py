"""Large images into 1024 buckets, against the same recipe on Pillow under DataLoader; and the
rate at which sizes are read.

    python bench/buckets.py [--photos FOLDER] [--filter lanczos] [--tiny]

It needs torch and torchvision. The `stoker` on PATH is the one measured. The images are mosaics of
the photos at their own scale, so they have real detail throughout.
"""

import argparse
import itertools
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import stoker
import torch
from PIL import Image, ImageOps
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms import functional
from turns import CPUS, LONGER_EPOCH, Epoch, take_turns

PHOTOS = Path(__file__).resolve().parents[2] / "shared" / "data" / "photos"
BATCH_SIZE = 4
LARGE = [(4000, 3000), (3000, 4000), (4240, 2832), (3464, 3464)]
SMALL = [(1920, 1080), (1080, 1920), (1632, 1224), (1440, 1440)]
KINDS: dict[str, tuple[list[tuple[int, int]], dict[str, Any]]] = {
    "jpg": (LARGE, {"quality": 92}),
    "png": (SMALL, {"compress_level": 3}),
    "webp": (SMALL, {"quality": 90, "method": 2}),
}


def make_mosaic(photos: Iterable[Image.Image], width: int, height: int) -> Image.Image:
    mosaic = Image.new("RGB", (width, height))
    places = itertools.product(range(0, width, 400), range(0, height, 300))
    for place, photo in zip(places, photos, strict=False):
        mosaic.paste(photo, place)
    return mosaic


def write_images(folder: Path, kind: str, photos: list[Image.Image], copies: int) -> list[Path]:
    """Each size is one file under many names."""
    folder.mkdir()
    sizes, options = KINDS[kind]
    for number, size in enumerate(sizes):
        first = folder / f"{number}-0.{kind}"
        make_mosaic(itertools.cycle(photos[number:]), *size).save(first, **options)
        for copy in range(1, copies):
            os.link(first, folder / f"{number}-{copy}.{kind}")
    return sorted(folder.iterdir())


class PillowBuckets(Dataset[torch.Tensor]):
    def __init__(self, paths: list[Path], buckets: list[tuple[int, int]], method: str) -> None:
        self.paths, self.method = paths, Image.Resampling[method.upper()]
        ratios = (width / height for width, height in (Image.open(path).size for path in paths))
        self.buckets = [min(buckets, key=lambda b: abs(b[0] / b[1] - ratio)) for ratio in ratios]

    def batches(self) -> list[list[int]]:
        """The files of a size are adjacent, and fill whole batches."""
        return [list(range(at, at + BATCH_SIZE)) for at in range(0, len(self.paths), BATCH_SIZE)]

    def __getitem__(self, index: int) -> torch.Tensor:
        image: Image.Image = Image.open(self.paths[index])
        ImageOps.exif_transpose(image, in_place=True)
        image = image if image.mode == "RGB" else image.convert("RGB")
        width, height = self.buckets[index]
        scale = max(width / image.width, height / image.height)
        across, down = int(image.width * scale + 0.5), int(image.height * scale + 0.5)
        left, top = (across - width) // 2, (down - height) // 2
        image = image.resize((across, down), self.method)
        tensor = functional.to_tensor(image.crop((left, top, left + width, top + height)))
        return functional.normalize(tensor, [0.5], [0.5], inplace=True)


def loader_for(folder: Path, method: str, **options: Any) -> stoker.Loader:
    transform = f"ResizeToBucket(interpolation='{method}'), ToTensor(), Normalize([0.5], [0.5])"
    return stoker.Loader(
        folder, BATCH_SIZE, buckets=1024, exif="apply", transform=transform, **options
    )


def compare(paths: list[Path], method: str, rounds: int) -> str:
    folder = paths[0].parent
    with loader_for(folder, method) as loader:
        buckets = [(one["width"], one["height"]) for one in loader.info()["buckets"]]
        first = torch.tensor(next(iter(loader))["image"][0])
    dataset = PillowBuckets(paths, buckets, method)
    if not torch.allclose(first, dataset[0], atol=1e-6):
        raise SystemExit(f"{paths[0]}: the two recipes give different pixels")

    def peer() -> int:
        batches = dataset.batches()[::LONGER_EPOCH]
        return sum(map(len, DataLoader(dataset, batch_sampler=batches, num_workers=CPUS)))

    def ours(**options: Any) -> int:
        with loader_for(folder, method, framework="torch", epochs=1, **options) as loader:
            return sum(len(batch["image"]) for batch in loader)

    epochs: dict[str, Epoch] = {"DataLoader": peer, "Stoker": ours}
    if paths[0].suffix == ".jpg":
        epochs["--fast-decode (other pixels)"] = lambda: ours(fast_decode=True)
    return take_turns(f"{folder.name:5}", epochs, rounds)


def measure_sizes(paths: list[Path], count: int) -> str:
    """Whole runs of `stoker info`, the listing of the folder too."""
    folder = paths[0].parent.with_suffix(".many")
    folder.mkdir()
    for number, path in zip(range(count), itertools.cycle(paths)):
        os.link(path, folder / f"{number}{path.suffix}")
    words = ["stoker", "info", str(folder), "--buckets=1024", "--exif=apply", "--quiet"]
    rates = []
    for _ in ("from headers", "from the index"):
        start = time.perf_counter()
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
        rates.append(count / (time.perf_counter() - start))
    shutil.rmtree(folder)
    return f"      sizes: {rates[0]:,.0f} files/s, then {rates[1]:,.0f} from the index"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--photos", type=Path, default=PHOTOS, help="class folders of photos")
    parser.add_argument("--filter", choices=["bilinear", "bicubic", "lanczos"], default="bilinear")
    parser.add_argument("--tiny", action="store_true", help="only show that it runs")
    arguments = parser.parse_args()
    files = sorted(arguments.photos.glob("*/*"))[:120]
    if len(files) < len(LARGE):
        raise SystemExit(f"{arguments.photos} has too few photos in class folders; pass --photos")
    photos = [ImageOps.fit(Image.open(path).convert("RGB"), (400, 300)) for path in files]
    batches, rounds, many = (1, 1, 500) if arguments.tiny else (LONGER_EPOCH * CPUS, 3, 20_000)
    with tempfile.TemporaryDirectory() as work:
        os.environ["XDG_CACHE_HOME"] = work
        for kind in KINDS:
            paths = write_images(Path(work, kind), kind, photos, batches * BATCH_SIZE)
            print(compare(paths, arguments.filter, rounds), flush=True)
            print(measure_sizes(paths, many), flush=True)


if __name__ == "__main__":
    main()
