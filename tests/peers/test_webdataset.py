"""The webdataset library reads our shards, and we read its own."""

import pytest
import webdataset
from container_files import png
from harness import stoker
from samples import in_scratch, read_all  # noqa: F401


def peer_samples(pattern):
    return list(webdataset.WebDataset(pattern, shardshuffle=False))


@pytest.mark.parametrize("extension", ["tar", "tar.gz"])
def test_we_read_what_it_writes(extension):
    with webdataset.ShardWriter(f"s-%02d.{extension}", maxcount=4, verbose=0) as writer:
        for i in range(10):
            key = f"é.{'long' * 10 * i}/{i}"
            writer.write(
                {"__key__": key, "png": png(i), "cls": i % 3, "txt": f"猫 {i}", "json": {"n": i}}
            )
    pattern = f"s-{{00..02}}.{extension}"
    peer = peer_samples(pattern)
    assert len(peer) == 10
    assert read_all(pattern, emit="key,bytes,txt,json,n") == {
        "key": [sample["__key__"] for sample in peer],
        "bytes": [sample["png"] for sample in peer],
        "txt": [sample["txt"].decode() for sample in peer],
        "json": [sample["json"].decode() for sample in peer],
        "n": [str(i) for i in range(10)],
        "label": [int(sample["cls"]) for sample in peer],
    }


def test_it_reads_what_we_pack(folder):
    stoker("pack", folder, "--output", "s-%02d.tar", "--maxcount", 10)
    ours = read_all(folder, emit="key,bytes")
    peer = peer_samples("s-{00..02}.tar")
    assert [sample["__key__"] + ".jpg" for sample in peer] == ours["key"]
    assert [sample["jpg"] for sample in peer] == ours["bytes"]
    assert {name for sample in peer for name in sample if name[:2] != "__"} == {"jpg", "cls"}
    decoded = webdataset.WebDataset("s-{00..02}.tar", shardshuffle=False).decode("pil")
    assert [sample["cls"] for sample in decoded] == ours["label"]
