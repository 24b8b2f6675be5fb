"""examples/sdxl feeds a diffusers UNet."""

import re
import runpy
import sys

import harness
import stoker
from bucket_data import write_kohya_folder

EXAMPLE = str(harness.PROJECT / "examples" / "sdxl" / "train.py")
BUCKETS = "64x64,64x96,96x64"


def test_the_unet_learns_from_a_kohya_folder(tmp_path, monkeypatch, capsys):
    words = [str(write_kohya_folder(tmp_path)), "--format=kohya", f"--buckets={BUCKETS}"]
    monkeypatch.setattr(sys, "argv", [EXAMPLE, *words, "--epochs=6"])
    example = runpy.run_path(EXAMPLE, run_name="__main__")
    output = capsys.readouterr().out
    losses = re.findall(r"14 samples, loss (\S+), in 64x64 64x96 96x64", output)
    assert len(losses) == 6, output
    assert float(losses[-1]) < 0.7 * float(losses[0]), output

    options = {"preset": "sdxl", "format": "kohya", "buckets": BUCKETS, "framework": "torch"}
    with stoker.Loader(tmp_path / "1_dog", shuffle=False, **options) as loader:
        assert example["time_ids"](next(iter(loader))).tolist() == [[80, 140, 0, 8, 64, 96]]
