"""The jobs in examples/ learn from small made-up data. They run in this process, so that PyTorch is
imported once."""

import json
import re
import runpy
import sys

import datasets
import harness
import numpy as np
import pytest
import stoker
import tifffile
import torch
import webdataset
from bucket_data import write_kohya_folder
from coco_objects import write_blocks
from label_files import write
from PIL import Image

COLOURS = {"blue": (40, 40, 220), "green": (40, 220, 40), "red": (220, 40, 40)}


@pytest.fixture
def run_job(tmp_path, monkeypatch, capsys):
    """Runs examples/NAME/train.py in `tmp_path`. Returns its variables and what it printed."""

    def run(name, *words):
        script = str(harness.PROJECT / "examples" / name / "train.py")
        monkeypatch.setattr(sys, "argv", [script, *map(str, words)])
        torch.manual_seed(0)
        return runpy.run_path(script, run_name="__main__"), capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    return run


def figures(output, name):
    return [float(text) for text in re.findall(rf"{name} ([\d.]+)", output)]


def tinted(count):
    """Pairs of a picture and the name of its colour."""
    for number in range(count):
        name = list(COLOURS)[number % len(COLOURS)]
        picture = harness.make_picture(number, 40 + number % 7, 36)
        yield Image.blend(picture, Image.new("RGB", picture.size, COLOURS[name]), 0.8), name


def test_timm_with_its_own_transforms_and_mixup(run_job, tmp_path):
    for split, count in ("train", 48), ("val", 10):
        for number, (picture, name) in enumerate(tinted(count)):
            (tmp_path / split / name).mkdir(parents=True, exist_ok=True)
            picture.save(tmp_path / split / name / f"{number}.JPEG")
    sizes = "--size=32", "--batch-size=16", "--epochs=8"
    job, output = run_job("timm", tmp_path, "--model=test_resnet", *sizes)
    assert figures(output, "accuracy")[-1] == 1, output
    assert job["train"].info()["python"] == job["val"].info()["python"] == []


def test_trainer_on_parquet(run_job):
    features = datasets.Features(
        image=datasets.Image(), label=datasets.ClassLabel(names=[*COLOURS])
    )
    for split, count in ("train", 24), ("validation", 11):
        rows = [{"image": picture, "label": name} for picture, name in tinted(count)]
        table = datasets.Dataset.from_list(rows, features)
        table.to_parquet(f"hub/data/{split}-00000-of-00001.parquet")
    job, output = run_job("trainer", "hub", "--size=32", "--batch-size=8", "--epochs=3")
    assert "accuracy 1.000 on 11 samples" in output
    assert job["model"].config.id2label == dict(enumerate(COLOURS))
    assert job["train"].info()["python"] == job["val"].info()["python"] == []


def test_a_data_set_of_ones_own_resumes_exactly(run_job, tmp_path):
    records = []
    for number in range(24):
        points = [[4 + 7 * i, 4 + number] for i in range(number % 4)]
        pixels = np.zeros((32, 32), np.uint8)
        for x, y in points:
            pixels[y - 2 : y + 2, x - 2 : x + 2] = 255
        Image.fromarray(pixels).save(f"{number}.jpg")
        records.append({"file": f"{number}.jpg", "points": points})
    (tmp_path / "counts.json").write_text(json.dumps(records))
    job = "dataset", "counts.json", "--size=16", "--batch-size=2"
    _, whole = run_job(*job, "--epochs=4", "--checkpoint=whole.pt")
    errors = figures(whole, "off by")
    assert errors[-1] < errors[0] / 2, whole
    assert run_job(*job, "--epochs=2")[1] + run_job(*job, "--epochs=4")[1] == whole


def test_open_clip_on_weighted_shards(run_job):
    for source, count in ("large", 30), ("small", 6):
        with webdataset.ShardWriter(f"{source}-%d.tar", maxcount=10, verbose=0) as writer:
            for number, (picture, name) in enumerate(tinted(count)):
                writer.write({"__key__": f"{number}", "jpg": picture, "txt": f"a {name} thing"})
    sizes = "--size=32", "--batch-size=12", "--epochs=4"
    job, output = run_job("clip", "large-{0..2}.tar", "small-*.tar", "--weights=2,1", *sizes)
    assert output.count("samples {0: 24, 1: 12}") == 4, output
    losses = figures(output, "loss")
    assert losses[-1] < 0.8 * losses[0], output
    assert job["loader"].info()["python"] == ["map_sample=tokenize"]


def test_sdxls_unet_on_a_kohya_folder(run_job, tmp_path):
    buckets = "64x64,64x96,96x64"
    words = write_kohya_folder(tmp_path), "--format=kohya", f"--buckets={buckets}", "--epochs=6"
    job, output = run_job("sdxl", *words)
    losses = re.findall(r"14 samples, loss (\S+), in 64x64 64x96 96x64", output)
    assert len(losses) == 6, output
    assert float(losses[-1]) < 0.7 * float(losses[0]), output

    options = {"preset": "sdxl", "format": "kohya", "buckets": buckets, "framework": "torch"}
    with stoker.Loader(tmp_path / "1_dog", shuffle=False, **options) as loader:
        assert job["time_ids"](next(iter(loader))).tolist() == [[80, 140, 0, 8, 64, 96]]


@pytest.mark.parametrize(("head", "words"), [("mask", ()), ("keypoint", ("--keypoints=3",))])
def test_mask_and_keypoint_rcnn_learn_from_targets(run_job, tmp_path, head, words):
    sizes = "--size=32", "--batch-size=3", "--epochs=4"
    _, output = run_job("mask_rcnn", write_blocks(tmp_path), *words, *sizes)
    assert min(figures(output, f"loss_{head}")) > 0, output  # it is 0 without a target
    losses = figures(output, "loss_classifier")
    assert losses[-1] < 0.8 * losses[0], output


def test_super_resolution_on_div2ks_names(run_job, tmp_path):
    for number in range(1, 11):
        split = "train" if number < 9 else "valid"
        large = harness.make_picture(number, 8, 8).resize((48 + 4 * number, 48), Image.BICUBIC)
        small = large.resize((large.width // 4, 12), Image.BICUBIC)
        for picture, name in (large, "HR/{:04}.png"), (small, "LR_bicubic/X4/{:04}x4.png"):
            path = tmp_path / f"DIV2K/DIV2K_{split}_{name.format(number)}"
            path.parent.mkdir(parents=True, exist_ok=True)
            picture.save(path)
    job, output = run_job("superres", "DIV2K", "--patch=8", "--batch-size=1", "--epochs=10")
    ratios = figures(output, "PSNR")
    assert ratios[-1] > max(ratios[0] + 3, 28), output
    assert next(iter(job["train"]))["large"].shape == (1, 3, 32, 32)


def test_depth_with_holes(run_job, tmp_path):
    (tmp_path / "room").mkdir()
    for number in range(12):
        picture = harness.make_picture(number, 32, 24)
        millimetres = 500 * np.exp(np.asarray(picture)[..., 0] / 100)
        millimetres[number::7] = 0
        picture.save(f"room/{number}.jpg", quality=95, subsampling=0)
        Image.fromarray(millimetres.astype("u2")).save(f"room/{number}.png")
    (tmp_path / "pairs.csv").write_text("".join(f"room/{n}.jpg,room/{n}.png\n" for n in range(12)))
    job, output = run_job("depth", "pairs.csv", "--size=16", "--batch-size=2", "--epochs=6")
    assert figures(output, "error")[-1] < 0.25, output
    batch = next(iter(job["loader"]))
    assert batch["depth"].min() == 0
    assert "label" not in batch


def test_tiles_that_differ_only_in_their_last_bands(run_job, tmp_path):
    random = np.random.default_rng(0)
    for number in range(48):
        tile = random.normal(1500, 40, (16, 16, 13))
        tile[..., 10 + number % 3] += 60  # under a level of 8 bits
        path = tmp_path / "tiles" / ("Forest", "River", "Road")[number % 3] / f"{number}.tif"
        path.parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(path, tile.astype("u2"), photometric="minisblack", planarconfig="contig")
    job, output = run_job("bands", "tiles", "--batch-size=8", "--epochs=3")
    assert figures(output, "accuracy")[-1] == 1, output
    tiles = torch.cat([tiles for tiles, _ in job["train"]])
    assert tiles.mean((0, 2, 3)).abs().max() < 0.01
    assert (tiles.std((0, 2, 3)) - 1).abs().max() < 0.01


def test_a_detector_on_mosaics_finds_boxes_in_the_original_images(run_job, tmp_path):
    random = np.random.default_rng(0)
    for split, count in ("train", 48), ("val", 8):
        for number in range(count):
            left, top, side = random.integers((0, 0, 26), (60, 30, 36))
            picture = Image.new("RGB", (96, 66), (20, 30, 20))
            picture.paste(COLOURS["red"], (left, top, left + side, top + side))
            box = np.array([left + side / 2, top + side / 2, side, side]) / (96, 66, 96, 66)
            write(f"labels/{split}/{number}.txt", f"0 {' '.join(map(str, box))}")
            picture.save(write(f"images/{split}/{number}.png", ""))
    write("data.yaml", "train: images/train\nval: images/val\nnames: [square]\n")
    job, output = run_job("yolo", "data.yaml", "--size=48", "--batch-size=4", "--epochs=10")
    *with_mosaics, last = figures(output, "objects")
    assert last <= 48 < min(with_mosaics), output
    assert figures(output, "overlap")[0] > 0.5, output
    stored = torch.tensor([[left, top, left + side, top + side]])
    assert job["box_iou"](job["found"][-1][None], stored) > 0.4
