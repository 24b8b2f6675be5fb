"""On a real GPU: batches that a prefetcher reads on a slow side stream are never overwritten."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import stoker
import torch

BATCHES, ROWS, LAG_CYCLES = 48, 16, 40_000_000


def sums_on_a_side_stream(loader):
    side, sums = torch.cuda.Stream(), []
    for images, _ in loader:
        assert images.is_cuda or images.is_pinned()
        side.wait_stream(torch.cuda.current_stream())
        if images.is_cuda:
            images.record_stream(side)
        with torch.cuda.stream(side):
            torch.cuda._sleep(LAG_CYCLES)
            sums.append(images.cuda(non_blocking=True).sum())
    torch.cuda.synchronize()
    return [total.item() for total in sums]


def count_overwritten(source, **options):
    common = {"batch_size": ROWS, "framework": "torch", "transform": "CenterCrop(60)"}
    with (
        stoker.Loader(source, **common) as plain,
        stoker.Loader(source, **common, **options) as one,
    ):
        expected = [images.sum().item() for images, _ in plain]
        return sum(a != b for a, b in zip(sums_on_a_side_stream(one), expected, strict=True))


def main():
    torch.cuda.init()
    pixels = np.random.default_rng(0).integers(0, 256, (BATCHES * ROWS, 64, 64, 3), np.uint8)
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        np.save(source := Path(folder, "pixels.npy"), pixels)
        for options in {"pin_memory": True}, {"device": "cuda"}:
            overwritten = count_overwritten(source, **options)
            print(f"{options}: {overwritten} of {BATCHES} batches overwritten")
            failed |= overwritten > 0
    return failed


if __name__ == "__main__":
    sys.exit(main())
