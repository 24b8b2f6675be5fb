"""13-band 16-bit TIFF tiles, against the same recipes on tifffile under DataLoader.

    python bench/bands.py [--tiny]

It needs torch, torchvision, tifffile and imagecodecs. The `stoker` on PATH is the one measured. The
tiles are made up: smooth 12-bit ground with a sensor's noise, which deflate shrinks by a third.
"""

import argparse
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import stoker
import tifffile
import torch
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional
from turns import CPUS, LONGER_EPOCH, take_turns

BANDS, DISTINCT = 13, 32
MEAN, STD = [1500.0 + 50 * band for band in range(BANDS)], [600.0] * BANDS


@dataclass
class Case:
    name: str
    side: int
    storage: dict[str, Any]
    crop: str  # the name of its operator
    size: int
    batch_size: int
    count: int  # for each CPU

    def transform(self, crop: str) -> str:
        flips = "RandomHorizontalFlip(), RandomVerticalFlip(), RandomRotate90(), "
        return (
            f"{crop}({self.size}), {flips if crop != 'CenterCrop' else ''}"
            f"ToDtype(torch.float32), Normalize({MEAN}, {STD})"
        )


PIXELS, PLANES = {"planarconfig": "contig"}, {"planarconfig": "separate"}
DEFLATE = {"compression": "zlib", "predictor": True}
CASES = [
    Case("64 px, uncompressed", 64, PIXELS, "RandomCrop", 64, 64, 3072),
    Case("264 px, uncompressed", 264, PIXELS, "RandomResizedCrop", 224, 16, 384),
    Case("264 px, planes", 264, PLANES, "RandomResizedCrop", 224, 16, 384),
    Case(
        "264 px, deflate strips",
        264,
        PIXELS | DEFLATE | {"rowsperstrip": 1},
        "RandomResizedCrop",
        224,
        16,
        192,
    ),
    Case(
        "1024 px, deflate tiles",
        1024,
        PIXELS | DEFLATE | {"tile": (256, 256)},
        "RandomCrop",
        224,
        4,
        24,
    ),
]


def write_tiles(folder: Path, case: Case, count: int) -> list[Path]:
    """A few files, under many names."""
    folder.mkdir()
    random, distinct = np.random.default_rng(0), DISTINCT if case.side < 512 else 2
    paths = [folder / f"{number:05}.tif" for number in range(count)]
    for number, path in enumerate(paths):
        if number >= distinct:
            os.link(paths[number % distinct], path)
            continue
        coarse = torch.from_numpy(random.uniform(300, 3500, (BANDS, 9, 9)).astype("f4"))
        ground = functional.resize(coarse, [case.side] * 2).numpy()
        values = (ground + 25 * random.standard_normal(ground.shape, "f4")).astype("u2")
        values = values if case.storage == PLANES else values.transpose(1, 2, 0)
        tifffile.imwrite(path, values, photometric="minisblack", **case.storage)
    return paths


class Tiles(Dataset[torch.Tensor]):
    """Crops before it casts, normalises in place, and lets tifffile start no threads."""

    def __init__(self, paths: list[Path], case: Case, crop: str) -> None:
        self.paths, self.case, self.crop = paths, case, getattr(v2, crop)(case.size)
        self.is_random = crop != "CenterCrop"

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> torch.Tensor:
        tile = torch.from_numpy(tifffile.imread(self.paths[index], maxworkers=1))
        tile = tile if self.case.storage == PLANES else tile.permute(2, 0, 1)
        if isinstance(self.crop, v2.RandomResizedCrop):
            place = self.crop.get_params(tile, self.crop.scale, self.crop.ratio)
            tile = functional.resize(functional.crop(tile, *place).float(), self.crop.size)
        else:
            tile = self.crop(tile).float()
        across, down, transposed = (torch.rand(3) < 0.5 * self.is_random).tolist()
        if across or down:
            tile = tile.flip([-1] * across + [-2] * down)
        tile = functional.normalize(tile, MEAN, STD, inplace=True)
        return tile.transpose(1, 2) if transposed else tile


def compare(paths: list[Path], case: Case, rounds: int) -> str:
    def loader_for(crop: str) -> stoker.Loader:
        options = {"color": "raw", "framework": "torch", "transform": case.transform(crop)}
        return stoker.Loader(paths[0].parent, case.batch_size, epochs=1, **options)

    with loader_for("CenterCrop") as loader:
        first = next(iter(loader))["image"][0].clone()
    if not torch.allclose(first, Tiles(paths, case, "CenterCrop")[0], atol=1e-5):
        raise SystemExit(f"{case.name}: the two recipes give different values")

    def peer() -> int:
        tiles = Tiles(paths[: len(paths) // LONGER_EPOCH], case, case.crop)
        return sum(map(len, DataLoader(tiles, case.batch_size, num_workers=CPUS)))

    def ours() -> int:
        with loader_for(case.crop) as loader:
            return sum(len(batch["image"]) for batch in loader)

    title = f"{case.name:23} {case.crop:18}"
    return take_turns(title, {"DataLoader": peer, "Stoker": ours}, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--tiny", action="store_true", help="only show that it runs")
    tiny = parser.parse_args().tiny
    with tempfile.TemporaryDirectory() as work:
        os.environ["XDG_CACHE_HOME"] = work
        for number, case in enumerate(CASES):
            paths = write_tiles(Path(work, str(number)), case, 4 if tiny else case.count * CPUS)
            print(compare(paths, case, 1 if tiny else 3), flush=True)


if __name__ == "__main__":
    main()
