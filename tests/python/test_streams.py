"""Sources that can only be read in order."""

import bz2
import gzip
import lzma
import os
import signal
import subprocess
import threading
import zlib
from pathlib import Path

import pytest
from container_files import png, shard_bytes, tar_bytes, tfrecord_bytes, write_recordio
from harness import STOKER, joined, report, run, stoker
from samples import in_scratch, read_all, refusal, write  # noqa: F401


def zstd_of_raw_block(data):
    return b"\x28\xb5\x2f\xfd\x00\x50" + (len(data) << 3 | 1).to_bytes(3, "little") + data


COMPRESSORS = [gzip.compress, zlib.compress, bz2.compress, lzma.compress, zstd_of_raw_block]


@pytest.fixture
def shards():
    for i in range(4):
        write(f"s{i}.tgz", gzip.compress(shard_bytes(range(10 * i, 10 * i + 10))))
    return "s{0..3}.tgz"


def labels_of(*words, **options):
    return read_all(*words, **options)["label"]


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_compressed_shards_are_whole_or_an_error(compress):
    data = compress(shard_bytes(range(3)))
    (batch,) = run(write("a", data), "--emit", "bytes")
    assert [row.tobytes() for row in batch.ragged("bytes")] == [png(i) for i in range(3)]
    assert batch["index"].tolist() == [-1] * 3
    assert "data is cut short" in refusal(write("a", data[:-2]), "--on-error", "skip")


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_several_members_make_one_file(compress):
    data = tfrecord_bytes({"image": png(i), "label": i} for i in range(3))
    assert labels_of(write("a", compress(data[:100]) + compress(data[100:]))) == [0, 1, 2]


def test_a_wrong_gzip_checksum_is_an_error():
    data = bytearray(gzip.compress(shard_bytes(range(3))))
    data[-6] ^= 1
    assert "a: the gzip data is damaged" in refusal(write("a", data))


def test_a_name_that_spells_a_compression_is_not_one():
    data = tar_bytes([("BZh9.png", png(0))])
    assert read_all("-", input=data)["key"] == ["BZh9"]


def test_standard_input_is_read_once():
    data = shard_bytes(range(40))
    assert labels_of("-", input=data) == list(range(40))
    assert "only once" in stoker("run", "-", "--epochs", 2, input=data, status=1).stderr
    assert "standard input: is empty" in refusal("-", input=b"")


def test_a_named_pipe():
    os.mkfifo("fifo")
    writer = threading.Thread(target=write, args=("fifo", shard_bytes(range(3))), daemon=True)
    writer.start()
    assert labels_of("fifo") == [0, 1, 2]
    writer.join()


def test_commands_run_again_each_epoch(shards):
    assert labels_of(f"pipe:cat {shards}", "--epochs", 2) == list(range(40)) * 2
    write_recordio(Path("a.rec"), [(i, i, png(i)) for i in range(3)])
    assert labels_of("pipe:cat a.rec") == [0, 1, 2]


def test_plain_shards_join_a_stream(shards):
    assert labels_of(write("a.tar", shard_bytes([77])), "s0.tgz") == [77, *range(10)]
    write("b", tfrecord_bytes([{"image": png(0)}]))
    assert "b: is tfrecord, not webdataset" in refusal("s0.tgz", "b")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("cat a.tar; exit 3", "the command failed with exit status 3"),
        ("cat a.tar; kill -9 $$", "the command was ended by signal 9"),
        ("head -c 40960 a.tar", "cut short"),
        ("head -c 41000 a.tar", "cut short"),
        ("head -c 40960 a.tar; sleep 1000", "--timeout"),
    ],
)
def test_a_failure_is_never_the_end_of_the_data(command, cause):
    write("a.tar", shard_bytes(range(30)))
    timeout = 0.5 if "sleep" in command else 100
    line = refusal(f"pipe:{command}", "--on-error", "skip", "--timeout", timeout)
    assert command in line
    assert cause in line


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stalled_command_ends_with_stoker(number):
    """The command holds standard error, which therefore closes only once it is gone."""
    words = [STOKER, "run", "pipe:echo started >&2; sleep 1000"]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert process.stderr.readline() == b"started\n"
        process.send_signal(number)
        process.communicate(timeout=60)
    assert process.returncode in (-number, 128 + number)


def test_shuffling_depends_on_seed_and_epoch_alone(shards):
    words = [shards, "--shuffle", "--shuffle-buffer", "16K", "--epochs", 2]
    labels = labels_of(*words)
    assert sorted(labels[:40]) == sorted(labels[40:]) == list(range(40))
    assert labels[:40] != labels[40:]
    assert len({label // 10 for label in labels[:10]}) > 1
    assert joined(run(*words, "--workers", 2, "--batch-size", 7), "label").tolist() == labels
    assert labels_of(*words, "--seed", 1) != labels


@pytest.mark.parametrize("world_size", [2, 8])
def test_ranks_share_out_the_samples(shards, world_size):
    words = [shards, "--shuffle", "--epoch-size", 40, "--world-size", world_size]
    shares = [labels_of(*words, "--rank", rank) for rank in range(world_size)]
    assert sorted(label for share in shares for label in share) == list(range(40))
    assert len({label // 10 for label in shares[0]}) == max(4 // world_size, 1)


def test_class_folders_in_a_stream():
    names = [f"top/{name}/{i}.png" for name in ("dog", "cat") for i in range(20)]
    data = gzip.compress(tar_bytes((name, png(0)) for name in names))
    assert labels_of(write("a.tgz", data)) == [1] * 20 + [0] * 20
    write("classes", b"dog\nant\ncat\n")
    assert labels_of("-", "--classes", "classes", input=data) == [0] * 20 + [2] * 20
    assert "--classes" in stoker("info", "-", input=data).stderr


def test_a_bad_sample_is_named_by_its_shard(shards):
    write("s2.tgz", gzip.compress(tar_bytes([("odd.png", b"no image"), ("odd.cls", 0)])))
    assert "s2.tgz: odd: " in refusal(shards)


@pytest.fixture
def uneven():
    """Two ranks get 60 and 40 samples."""
    for i in range(4):
        write(f"u{i}.tgz", gzip.compress(shard_bytes(range(30 * i, min(30 * i + 30, 100)))))
    return "u{0..3}.tgz"


def notices_of(source, epoch_size, rank, *words):
    ranks = ["--world-size", 2, "--rank", rank, "--epoch-size", epoch_size]
    return stoker("run", source, *ranks, "--batch-size", 8, *words).stderr.splitlines()


@pytest.mark.parametrize("last_batch", ["keep", "discard", "rollover", "pad"])
def test_unequal_shares_are_told_once(uneven, last_batch):
    words = ["--last-batch", last_batch, "--epochs", 3]
    (long,), (short,) = (notices_of(uneven, 100, rank, *words) for rank in range(2))
    assert "rank 0 has 60 samples for its 50 of --epoch-size 100, so it leaves out 10;" in long
    assert "rank 1 has 40 samples for its 50 of --epoch-size 100, so it repeats 10;" in short
    ranks = ["--world-size", 2, "--rank", 0, "--epoch-size", 100, "--batch-size", 8]
    assert labels_of(uneven, *ranks, *words) == labels_of(uneven, *ranks, *words, "--quiet")


@pytest.mark.parametrize("rank", range(2))
def test_exact_and_short_epochs_get_no_notice(uneven, shards, rank):
    assert notices_of(shards, 40, rank, "--shuffle", "--epochs", 2) == []
    assert notices_of(uneven, 40, rank, "--epochs", 2) == []


def test_one_rank_is_told_only_of_repeats(uneven):
    assert stoker("run", uneven, "--epoch-size", 99).stderr == ""
    assert "has 100 samples, so an epoch of 130 repeats 30;" in (
        stoker("run", uneven, "--epoch-size", 130).stderr
    )


def test_a_failure_behind_the_epoch_is_not_the_runs():
    write("a.tar", shard_bytes(range(300)))
    assert notices_of("pipe:cat a.tar; exit 3", 280, 0) == []


@pytest.mark.parametrize(
    ("prefix", "cause"), [("", "it is compressed"), ("pipe:cat ", "it comes through a pipe")]
)
def test_a_refusal_says_why_the_source_is_a_stream(shards, prefix, cause):
    line = refusal(prefix + shards, "--world-size", 2, "--rank", 0, status=2)
    assert f"is a stream, since {cause}, so ranks need --epoch-size" in line


@pytest.fixture
def packed():
    """Two gzipped RecordIO shards, with class names, keys and a field."""
    rows = (f"{write(f'{i}.png', png(i))},{'zy'[i % 2]},text {i}\n" for i in range(6))
    write("list.csv", ("path,label,txt\n" + "".join(rows)).encode())
    stoker("pack", "list.csv", "--output", "%d.rec", "--maxcount", 3)
    return [write(f"{i}.rec.gz", gzip.compress(Path(f"{i}.rec").read_bytes())) for i in range(2)]


def test_a_streamed_rec_keeps_what_pack_noted(packed):
    emit = "key,txt,bytes"
    assert read_all(*packed, emit=emit) == read_all("list.csv", emit=emit)
    assert report("info", *packed)["classes"] == ["y", "z"]
    share = ["--shuffle", "--world-size", 4, "--rank", 3, "--epoch-size", 4]
    (key,), (image,) = (read_all(*packed, *share, emit=emit)[name] for name in ("key", "bytes"))
    assert Path(key).read_bytes() == image
    assert "a pipe brings no .meta file" in stoker("info", "pipe:cat 0.rec", "--emit=key").stderr
    assert stoker("info", "pipe:cat 0.rec").stderr == ""


def test_a_streamed_rec_must_match_its_notes(packed):
    write_recordio(Path("1.rec"), [(0, 0, png(0))])
    write("1.rec.gz", gzip.compress(Path("1.rec").read_bytes()))
    assert "1.rec.gz: cut short or changed" in refusal(*packed)
    assert "1.rec: cut short or changed" in refusal("0.rec.gz", "1.rec")
    os.remove("1.meta")
    assert "1.rec.gz: has no .meta file with the fields" in refusal(*packed, "--emit", "txt")


@pytest.mark.parametrize("extension", ["rec", "tar"])
def test_shards_with_other_class_numbers_make_no_stream(packed, extension):
    stoker("pack", "list.csv", "--output", f"a.{extension}")
    stoker("pack", "list.csv", "--output", f"b.{extension}", "--classes", write("c", b"z\ny\n"))
    first = write(f"a.{extension}.gz", gzip.compress(Path(f"a.{extension}").read_bytes()))
    assert f"b.{extension}: was packed with other classes" in refusal(first, f"b.{extension}")
