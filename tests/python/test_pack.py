"""stoker pack."""

import gzip
import io
import json
import os
import resource
import signal
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
from container_files import cifar_bytes, png, png_with_magic, shard_bytes, tar_bytes, write_recordio
from harness import joined, report, run, stoker
from PIL import Image
from samples import in_scratch, read_all, refusal, write  # noqa: F401

each_container = pytest.mark.parametrize("out", ["out.rec", "out.tar"])


def pack(*words, **options):
    return report("pack", *words, **options)


@each_container
def test_a_folder_comes_back_the_same(folder, out):
    write("classes", b"cat\nunused\nant\nbee\n")
    assert pack(folder, "--classes", "classes", "--output", out)["samples"] == 23
    assert read_all(out, emit="key,bytes") == read_all(
        folder, "--classes", "classes", emit="key,bytes"
    )
    assert report("info", out)["classes"] == ["cat", "unused", "ant", "bee"]


@each_container
@pytest.mark.parametrize("label", ["kind", "x", "x,y", None])
def test_awkward_keys_labels_and_fields_are_kept(out, label):
    names = ["a.b.png", "a_b.png", "é" * 80 + ".png", "a.b.png", "README.png", "../up.png"]
    Path("in").mkdir()
    for i, name in enumerate(names):
        write(f"in/{name}", png_with_magic(i))
    rows = [
        {"path": name, "kind": "zy"[i % 2], "x": i / 3, "y": i, "A/Caption": f'"{i}"\n\té'}
        for i, name in enumerate(names)
    ]
    if not label:
        rows = [{"path": row["path"], "A/Caption": row["A/Caption"]} for row in rows]
    write("in/list.jsonl", "\n".join(map(json.dumps, rows)).encode())
    source = ["in/list.jsonl", *(["--label", label] if label else [])]
    pack(*source, "--output", out)
    emit = "key,bytes,text=A/Caption"
    assert read_all(out, emit=emit) == read_all(*source, emit=emit)


def test_no_member_leads_out_of_the_archive():
    write(
        "a.tar",
        tar_bytes([("../../a.png", png(0)), ("../../a.cls", 0), ("/b.png", png(1)), ("/b.cls", 1)]),
    )
    pack("a.tar", "--output", "out.tar")
    with tarfile.open("out.tar") as archive:
        assert archive.getnames() == ["_./_./a.png", "_./_./a.cls", "b.png", "b.cls"]


@each_container
def test_boxes_move_with_a_transform(out):
    write_recordio(Path("a.rec"), [(0, [2, 5, 3, 0, 0.25, 0.5, 1], png(0)), (1, [2, 5], png(1))])
    pack("a.rec", "--output", out, "--transform", "Resize(16), RandomHorizontalFlip(p=1)")
    (batch,) = run(out)
    assert [row.tolist() for row in batch.ragged("boxes")] == [[[8, 4, 16, 16]], []]
    assert batch["labels.values"].tolist() == [3]


def test_a_transform_encodes_again(folder):
    sizes = []
    for quality in (30, 100):
        out = f"{quality}.rec"
        pack(folder, "--output", out, "--transform", "Resize((20, 24))", "--quality", quality)
        images = read_all(out, emit="bytes")["bytes"]
        assert {Image.open(io.BytesIO(image)).size for image in images} == {(24, 20)}
        sizes.append(os.path.getsize(out))
    assert sizes[0] < sizes[1]
    wanted = joined(run(folder, "--transform", "Resize((20, 24))"), "image")
    assert np.abs(joined(run("100.rec"), "image") - wanted.astype(int)).mean() < 8
    line = refusal(
        folder, "--output", "a.rec", "--transform", "ToTensor()", command="pack", status=2
    )
    assert "leave out ToTensor" in line


def test_bare_pixels_lose_nothing():
    pack(write("a.bin", cifar_bytes([[1], [2]])), "--output", "out.tar")
    assert np.array_equal(run("out.tar")[0]["image"], run("a.bin")[0]["image"])


def test_a_stream_is_packed_with_its_fields():
    pack("-", "--output", "out.rec", input=tar_bytes([("k.png", png(0)), ("k.txt", "cat")]))
    assert read_all("out.rec", emit="key,txt") == {"key": ["k"], "txt": ["cat"]}


@pytest.mark.parametrize("extension", ["rec", "tar"])
def test_shards_are_cut_by_count_and_size(folder, extension):
    files = pack(folder, "--output", f"n/s-%03d.{extension}", "--maxcount", 10)["files"]
    assert files == [f"n/s-00{i}.{extension}" for i in range(3)]
    assert [len(read_all(name)["key"]) for name in files] == [10, 10, 3]
    files = pack(folder, "--output", f"%d.{extension}", "--maxsize", 20000)["files"]
    assert all(12000 < os.path.getsize(name) <= 20000 for name in files[:-1])
    assert read_all(*files) == read_all(folder)


@each_container
def test_workers_change_no_byte(folder, out):
    for workers in (0, 3):
        words = ["--transform", "RandomResizedCrop(16)", "--workers", workers]
        pack(folder, "--output", f"{workers}/{out}", *words)
    assert Path("0", out).read_bytes() == Path("3", out).read_bytes()


@pytest.mark.parametrize(("out", "present"), [("a.rec", "a.idx"), ("%d.tar", "0.tar")])
def test_nothing_is_overwritten_unasked(folder, out, present):
    write(present, b"precious")
    assert f"{present} exists already" in refusal(folder, "--output", out, command="pack")
    assert [path.read_bytes() for path in Path().iterdir()] == [b"precious"]
    assert pack(folder, "--output", out, "--overwrite")["samples"] == 23


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("extension", ["rec", "tar"])
def test_an_overwritten_set_is_the_old_or_the_new(folder, extension):
    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    output = ["--output", f"s/%02d.{extension}", "--overwrite"]
    pack(folder, *output, "--maxcount", 1)
    old = contents("s")
    bad = write("a.tar", tar_bytes([*((f"{i}.png", png(i)) for i in range(22)), ("z.png", b"no")]))
    stoker("pack", bad, *output, "--maxcount", 1, status=1, preexec_fn=few_descriptors)
    assert contents("s") == old
    pack(folder, *output, "--maxcount", 1, "--shuffle", preexec_fn=few_descriptors)
    assert read_all("s") == read_all(folder, "--shuffle")
    said = stoker("pack", folder, *output, "--maxcount", 12).stderr
    assert "removed the old set's 21 further shards" in said
    pack(folder, "--output", f"fresh/%02d.{extension}", "--maxcount", 12)
    assert contents("s") == contents("fresh")


@pytest.mark.parametrize("cut", [["--maxcount", 12], ["--maxsize", "1M"]])
@pytest.mark.parametrize("stranger", ["tar", "rec", "appended", "joined"])
def test_a_shard_that_pack_did_not_write_is_never_removed(folder, stranger, cut):
    extension = "rec" if stranger == "rec" else "tar"
    output = ["--output", f"s/%d.{extension}"]
    last = Path(pack(folder, *output, "--maxcount", 5)["files"][-1])
    if stranger == "rec":
        write_recordio(last, [(0, 0, png(0))])
    elif stranger == "appended":
        subprocess.run(["tar", "-rf", last, write("x.png", png(0))], check=True)
    else:
        write(last, (last.read_bytes() if stranger == "joined" else b"") + shard_bytes([0]))
    old = contents("s")
    assert f"{last} would be read as one" in refusal(
        folder, *output, *cut, "--overwrite", command="pack"
    )
    assert contents("s") == old


def test_shards_that_are_numbered_otherwise_are_pointed_out(folder):
    pack(folder, "--output", "s/%02d.tar", "--maxcount", 5)
    said = stoker("pack", folder, "--output", "s/%04d.tar", "--maxcount", 12, "--overwrite").stderr
    assert "s/ reads as 7 shards, of which 2 are new" in said


def test_a_pack_behind_a_gap_in_the_numbers_is_no_part_of_the_old_set(folder):
    pack(folder, "--output", "s/set-%d.tar", "--maxcount", 5)
    pack(folder, "--output", "s/set-224.tar")
    said = stoker("pack", folder, "--output", "s/set-%d.tar", "--overwrite").stderr
    assert sorted(contents("s")) == ["set-0.tar", "set-224.tar"]
    assert "set-224.tar and any other shards behind a gap" in said


@each_container
@pytest.mark.parametrize("sampler", ["split:0-50", "balanced"])
def test_a_part_of_the_source_never_replaces_it(folder, out, sampler):
    pack(folder, "--output", f"s/{out}")
    old = contents("s")
    words = [f"s/{out}", "--output", f"s/{out}", "--overwrite"]
    assert "is part of the source" in refusal(
        *words, "--sampler", sampler, command="pack", status=2
    )
    assert contents("s") == old
    assert pack(*words, "--shuffle")["samples"] == 23


def test_a_source_is_known_under_other_names(folder):
    pack(folder, "--output", "s/%d.tar", "--maxcount", 5)
    os.mkdir("links")
    for name in os.listdir("s"):
        os.symlink(f"../s/{name}", f"links/{name}")
    write("digits.idx", b"\0\0\x08\x03\0\0\0\1\0\0\0\2\0\0\0\2abcd")
    for source, out in (("links", "s/%d.tar"), ("digits.idx", "digits.rec")):
        words = [source, "--output", out, "--overwrite"]
        assert "is part of the source" in refusal(*words, command="pack", status=2)


def test_a_shard_far_behind_the_new_ones_needs_overwrite_too(folder):
    write("7.tar", b"precious")
    assert "7.tar exists already" in refusal(folder, "--output", "%d.tar", command="pack")


@each_container
@pytest.mark.parametrize(
    "order",
    [
        "--sampler=@val",
        "--shuffle --seed=5",
        "--sampler=split:0-60 --shuffle",
        "--sampler=balanced",
    ],
)
def test_samples_come_as_in_the_first_epoch(folder, out, order):
    write("val", b"20\n3\n11\n3\n")
    wanted = read_all(folder, *order.split(), emit="key,bytes")
    assert pack(folder, "--output", out, *order.split())["samples"] == len(wanted["key"])
    assert read_all(out, emit="key,bytes") == wanted != read_all(folder, emit="key,bytes")


def test_a_bad_sample_is_named_in_any_order():
    write("a.tar", tar_bytes([("a.png", png(0)), ("b.png", b"no image")]))
    words = ["a.tar", "--output", "o.tar", "--sampler", "@" + write("one", b"1")]
    assert "a.tar: b: " in refusal(*words, command="pack")


def test_what_describes_training_leaves_the_pass_alone(folder):
    words = [folder, "--transform", "Resize(8)", "--output"]
    assert stoker("pack", *words, "a.tar", "--preset", "deit").stderr.count("\n") == 1
    assert "--repeats has no effect" in stoker("pack", *words, "b.tar", "--repeats", 2).stderr
    assert read_all("a.tar") == read_all("b.tar") == read_all(folder)


def test_a_stream_is_shuffled_but_takes_no_sampler():
    source = write("a.tgz", gzip.compress(shard_bytes(range(20))))
    pack(source, "--output", "o.tar", "--shuffle")
    assert read_all("o.tar") == read_all(source, "--shuffle") != read_all(source)
    words = [source, "--output", "p.tar", "--sampler", "interval:2"]
    assert "takes no sampler" in refusal(*words, command="pack", status=2)


def test_shards_that_would_stream_badly_get_advice(folder):
    def advice(*words):
        return stoker("pack", folder, "--output", "%d.tar", "--overwrite", *words).stderr

    assert "--shuffle" not in advice()
    assert "pack with --shuffle" in advice("--maxcount", 12)
    assert len(advice("--maxcount", 12, "--shuffle").splitlines()) == 1
    assert "--maxcount 6 makes 4 nearly equal shards" in advice("--maxcount", 10)


def test_shards_never_replace_their_source():
    write("0.tar", shard_bytes([0, 1]))
    write("1.tar", shard_bytes([2, 3]))
    words = ["{0,1}.tar", "--output", "%d.tar", "--maxcount", 1, "--overwrite"]
    assert "is part of the source" in refusal(*words, command="pack", status=2)


@each_container
def test_a_failure_leaves_no_file(folder, out):
    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    stoker("pack", folder, "--output", f"o/{out}", status=1, preexec_fn=fill_the_disk)
    write("a.tar", tar_bytes([("a.png", png(0)), ("b.png", b"no image")]))
    assert "a.tar: b: " in refusal("a.tar", "--output", f"o/{out}", command="pack")
    assert os.listdir("o") == []
    done = pack("a.tar", "--output", out, "--on-error", "skip")
    assert (done["samples"], done["skipped"]) == (1, 1)


def test_recordio_refuses_what_it_would_lose():
    write("big.tar", shard_bytes([2**24 + 1]))
    write("binary.tar", tar_bytes([("a.png", png(0)), ("a.npy", b"\x93NUMPY")]))
    for name in ("big.tar", "binary.tar"):
        assert "pack to .tar" in refusal(name, "--output", "a.rec", command="pack", status=2)


def test_notes_of_another_rec_are_refused(folder):
    pack(folder, "--output", "a.rec")
    write_recordio(Path("a.rec"), [(0, 0, png(0))], with_list=True)
    assert "a.meta" in refusal("a.rec")


@pytest.mark.parametrize("words", [[], ["--output", "a.zip"], ["--output=a.tar", "--maxcount=2"]])
def test_the_output_needs_a_fitting_name(folder, words):
    assert "--output" in refusal(folder, *words, command="pack", status=2)
