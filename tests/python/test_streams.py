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
from harness import STOKER, joined, run, stoker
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
