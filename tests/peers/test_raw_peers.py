"""--color raw against tifffile's values, and torchvision's transforms of tensors."""

import numpy as np
import pytest
import tifffile
import torch
from harness import joined, run
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional

RAW = ("--color", "raw", "--workers", 0)


def test_real_files_equal_tifffile(shared_data):
    paths = sorted((shared_data / "images" / "rasterio").glob("*.tif"))
    assert len(paths) == 8
    for path in paths:
        with tifffile.TiffFile(path) as file:
            wanted, page = file.pages[0].asarray(), file.pages[0]
        wanted = wanted.transpose(1, 2, 0) if page.axes == "SYX" else np.atleast_3d(wanted)
        wanted = wanted if wanted.dtype.name in ("uint8", "uint16") else wanted.astype("f4")
        (found,) = joined(run(path, *RAW, "--layout", "nhwc"), "image")
        assert found.dtype == wanted.dtype, path
        bound = 1 if page.compression == tifffile.COMPRESSION.JPEG else 0
        np.testing.assert_allclose(found, wanted, rtol=0, atol=bound, err_msg=path.name)


STORAGE = [
    {"planarconfig": "contig"},
    {"planarconfig": "contig", "rowsperstrip": 7, "byteorder": ">"},
    {"planarconfig": "contig", "tile": (16, 32), "compression": "zlib", "predictor": True},
    {"planarconfig": "separate", "rowsperstrip": 5, "compression": "lzw"},
    {"planarconfig": "separate", "tile": (16, 16), "compression": "zstd", "bigtiff": True},
    {"planarconfig": "separate", "tile": (32, 16)},
    {"compression": "zlib"},  # a page for each band
    {},
]


@pytest.mark.parametrize(("dtype", "bands"), [("u2", 13), ("f4", 2), ("u1", 20)])
@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic"])
def test_resized_crops_equal_torchvisions(tmp_path, dtype, bands, interpolation):
    largest = 1 if dtype == "f4" else np.iinfo(dtype).max
    values = (np.random.default_rng(0).random((bands, 61, 83)) * largest).astype(dtype)
    for number, storage in enumerate(STORAGE):
        stored = values.transpose(1, 2, 0) if "contig" in storage.values() else values
        tifffile.imwrite(tmp_path / f"{number}.tif", stored, photometric="minisblack", **storage)
    crop = f"RandomResizedCrop((27, 40), interpolation='{interpolation}'), RandomHorizontalFlip()"
    for transform, bound in ((f"ToTensor(), {crop}", 0), (f"{crop}, ToTensor()", 0.5 / largest)):
        (batch,) = run(tmp_path, *RAW, "--transform", transform, "--emit", "crop")
        is_rounded = bound and dtype != "f4"
        for found, (*region, flipped) in zip(batch["image"], batch["crop"].tolist(), strict=True):
            tensor = functional.to_dtype(torch.from_numpy(values), torch.float32, scale=True)
            wanted = functional.resized_crop(
                tensor, *region, [27, 40], InterpolationMode(interpolation)
            )
            wanted = wanted.flip(-1) if flipped else wanted
            wanted = wanted.clamp(0, 1) if is_rounded else wanted
            np.testing.assert_allclose(
                found, wanted, rtol=0, atol=(bound if is_rounded else 0) + 2e-5
            )
