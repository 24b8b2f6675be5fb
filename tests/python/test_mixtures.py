"""--weights, --emit source, and sources with options of their own."""

import gzip

import numpy as np
import pytest
import stoker as package
from container_files import png, tar_bytes
from harness import joined, report, run, stoker

SIZES = [7, 12, 5]
STARTS = np.cumsum([0, *SIZES])


def shard(numbers):
    members = (((f"{n}.png", png(n)), (f"{n}.cls", n), (f"{n}.txt", f"t{n}")) for n in numbers)
    return tar_bytes(member for sample in members for member in sample)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Every sample's label is its number, and its caption ends in that."""
    root = tmp_path_factory.mktemp("mixture")
    (root / "images").mkdir()
    for n in range(STARTS[1]):
        (root / f"images/{n}.png").write_bytes(png(n))
        (root / f"images/{n}.txt").write_text(f"f{n}")
    rows = [f"{n},{n},c{n},web" for n in range(STARTS[1])]
    (root / "odd.csv").write_text("\n".join(["id,kind,text,source", *rows]))
    (root / "a.csv").write_text("path,label\n" + "".join(f"images/{n}.png,{n}\n" for n in range(7)))
    for i in range(2):
        data = shard(range(7 + 6 * i, 13 + 6 * i))
        (root / f"b{i}.tar").write_bytes(data)
        (root / f"b{i}.tgz").write_bytes(gzip.compress(data))
    (root / "c.tar").write_bytes(shard(range(19, 24)))
    (root / "c.tgz").write_bytes(gzip.compress(shard(range(19, 24))))
    return root


@pytest.fixture(autouse=True)
def in_root(root, monkeypatch):
    monkeypatch.chdir(root)


def mix(*words, b="b?.tar", c="c.tar", weights="5,2,3"):
    return run("a.csv", b, c, f"--weights={weights}", "--emit=source", "--workers=0", *words)


def over_ranks(count, *words, **sources):
    """The labels of all valid rows, in the order of their positions."""
    ranks = [mix(f"--rank={r}", f"--world-size={count}", *words, **sources) for r in range(count)]
    labels, valid = (np.stack([joined(r, name) for r in ranks], 1) for name in ("label", "valid"))
    return labels[valid].tolist()


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("streams", [{}, {"b": "b?.tgz", "c": "c.tgz"}])
def test_shares_are_met_and_each_source_goes_on_over_the_epochs(shuffle, streams):
    epochs = mix("--epoch-size=33", "--epochs=10", f"--shuffle={shuffle}", **streams)
    for batch in epochs:
        assert np.abs(np.bincount(batch["source"]) - [16.5, 6.6, 9.9]).max() < 2
    sources, labels = joined(epochs, "source"), joined(epochs, "label")
    assert np.bincount(sources).tolist() == [165, 66, 99] and sources.dtype == np.int64
    assert (joined(epochs, "index") == np.where(bool(streams) & (sources > 0), -1, labels)).all()
    for number, size in enumerate(SIZES):
        own = labels[sources == number] - STARTS[number]
        passes = own[: len(own) // size * size].reshape(-1, size)
        assert (np.sort(passes) == np.arange(size)).all()
        assert (len(np.unique(passes, axis=0)) > 1) == shuffle
        assert shuffle or (passes == np.arange(size)).all()


def test_an_epoch_is_the_sum_and_small_weights_add_up():
    sources = joined(mix("--epochs=50", weights="0.99,0.01,0"), "source")
    assert np.bincount(sources).tolist() == [1188, 12]


def test_no_rank_is_tied_to_a_source():
    rank = mix("--rank=0", "--world-size=2", "--epoch-size=800", weights="1,1,0")
    assert 150 < joined(rank, "source").sum() < 250


@pytest.mark.parametrize("c", ["c.tar", "c.tgz"])
def test_it_resumes_exactly_on_another_number_of_ranks(c):
    words = ["--shuffle", "--epochs=4", "--epoch-size=25"]
    whole = joined(mix(*words, c=c), "label").tolist()
    state = mix(*words, "--batch-size=4", "--rank=1", "--world-size=2", c=c)[8].metadata["state"]
    assert over_ranks(3, *words, "--batch-size=2", f"--resume={state}", c=c) == whole[58:]
    assert mix(*words, f"--resume={state}", c=c, weights="0.5,0.2,0.3")
    other = ["a.csv", "b?.tar", c, "--weights=1,1,1", *words, f"--resume={state}"]
    assert "--weights" in stoker("run", *other, status=2).stderr


@pytest.mark.parametrize("last", ["keep", "discard", "rollover"])
def test_ranks_split_a_stream_s_shards_and_resume(last):
    words = ["--shuffle", "--epochs=5", "--epoch-size=25", "--batch-size=3", "--world-size=2"]
    words += [f"--last-batch={last}"]
    ranks = [mix(*words, f"--rank={r}", b="b?.tgz", weights="1,3,0") for r in (0, 1)]
    own = [set(joined(r, "label")[(joined(r, "source") == 1) & joined(r, "valid")]) for r in ranks]
    assert len(own[0]) == len(own[1]) == 6 and not own[0] & own[1]
    state = ranks[0][12].metadata["state"]
    rest = mix(*words, "--rank=1", f"--resume={state}", b="b?.tgz", weights="1,3,0")
    assert (joined(rest, "label") == joined(ranks[1][13:], "label")).all()


def test_buckets_sort_a_mixture_s_epochs():
    plain, bucketed = (mix("--shuffle", "--epochs=3", *more) for more in ([], ["--buckets=8x8"]))
    assert [sorted(b["index"]) for b in plain] == [sorted(b["index"]) for b in bucketed]


def test_a_loader_goes_back_in_streams_and_standard_input_joins(root):
    epochs = mix("--shuffle", "--epochs=4", "--epoch-size=30", b="b?.tgz")
    options = {"weights": [5, 2, 3], "shuffle": True, "epoch_size": 30, "workers": 1}
    with package.Loader(["a.csv", "b?.tgz", "c.tar"], **options) as loader:
        for epoch in (3, 0, 2):
            loader.set_epoch(epoch)
            assert [b["label"].tolist() for b in loader] == [epochs[epoch]["label"].tolist()]
    words = ["a.csv", "-", "--weights=7,5", "--epoch-size=12"]
    (batch,) = run(*words, input=(root / "c.tgz").read_bytes())
    assert sorted(batch["label"]) == [*range(7), *range(19, 24)]


def test_a_split_chooses_within_each_source():
    chosen = joined(run("a.csv", "b?.tar", "c.tar", "--sampler=split:0-70"), "index")
    assert set(joined(mix("--sampler=split:0-70", "--epochs=9"), "index")) == set(chosen)


@pytest.mark.parametrize("name", ["bad.tar", "bad.tgz"])
def test_a_bad_sample_is_replaced_from_its_own_source(root, name):
    data = tar_bytes([("0.png", b"none"), ("0.cls", 0), ("1.png", png(1)), ("1.cls", 99)])
    (root / name).write_bytes(gzip.compress(data) if name == "bad.tgz" else data)
    batches = mix("--on-error=replace", "--epoch-size=20", "--batch-size=2", c=name)
    assert (joined(batches, "label") == 99).sum() == 6


def test_source_counts_arguments_without_weights():
    for words, expected in [
        (["b?.tar", "c.tar"], [0] * 12 + [1] * 5),
        (["b?.tgz", "c.tgz"], [0] * 12 + [1] * 5),
        (["images/0.png", "images/[12].png", "images/3.png"], [0, 1, 1, 2]),
    ]:
        assert joined(run(*words, "--emit=set=source"), "set").tolist() == expected


ODD = {"source": "odd.csv", "path": "{id}.png", "root": "images", "label": "kind"}


def test_a_column_named_source_keeps_its_name():
    (batch,) = run(*[f"--{name}={value}" for name, value in ODD.items()], "--emit=source")
    assert batch.texts("source") == ["web"] * 7


@pytest.mark.parametrize(("where", "start"), [("text", "c"), ("{id}.txt", "f")])
@pytest.mark.parametrize("shards", ["b?.tar", "b?.tgz"])
def test_each_source_has_its_own_options(where, start, shards):
    sources = [shards, ODD | {"fields": {"caption": f"text:{where}"}}]
    options = {"weights": [12, 7], "epoch_size": 19, "fields": "caption=text:txt", "workers": 0}
    with package.Loader(sources, emit="source", **options) as loader:
        (batch,) = loader
        expected = [f"{start if n < 7 else 't'}{n}" for n in batch["label"]]
        assert list(batch["caption"]) == expected and len(set(expected)) == 19
        assert (batch["source"] == (batch["label"] < 7)).all()


def test_files_of_settings(tmp_path):
    lines = [f"STOKER_{name.upper()}='{value}'" for name, value in ODD.items()]
    (odd := tmp_path / "odd.env").write_text("\n".join(lines))
    (both := tmp_path / "both.env").write_text("STOKER_SOURCE=b0.tar::b1.tar")
    (batch,) = run(f"@{odd}", f"@{both}", "c.tar", "--emit=source")
    assert (batch["label"] == batch["index"]).all()
    assert np.bincount(batch["source"]).tolist() == SIZES
    assert report("check", f"@{odd}", "b?.tgz", "c.tar", "--weights=1,1,1")["samples"] == 24


@pytest.mark.parametrize(
    ("words", "lines", "cause"),
    [
        ("a.csv c.tar --weights=1", "", "1 weight for 2 sources"),
        ("a.csv c.tar --weights=1,-1", "", "'-1' is not a number of 0 or more"),
        ("a.csv c.tar --weights=0,0", "", "add up to 0"),
        ("a.csv c.tgz --weights=1,1", "", "c.tgz is a stream"),
        ("a.csv c.tgz --weights=1,1 --epoch-size=9 --cache=decoded", "", "c.tgz is a stream"),
        ("a.csv c.tar --weights=1,1 --sampler=balanced", "", "--weights decides the order"),
        ("@none.env", "", "none.env"),
        ("@own.env", "STOKER_ROOT=x", "@own.env: names no data"),
        ("@own.env", "STOKER_SOURCE=@own.env", "is such a file too"),
        (
            "@own.env",
            "STOKER_SOURCE=a.csv\nSTOKER_SEED=1",
            "own.env:2: STOKER_SEED is for the whole",
        ),
        ("@own.env a.csv", "STOKER_SOURCE=c.tar\nSTOKER_FIELDS=t=text:txt", "the same fields"),
        ("@own.env a.csv", "STOKER_SOURCE=c.tgz", "give --weights"),
    ],
)
def test_refusals(root, words, lines, cause):
    (root / "own.env").write_text(lines)
    assert cause in stoker("run", *words.split(), status=2).stderr


def test_refusals_in_python():
    with pytest.raises(package.UsageError, match="'lable', which is no option"):
        package.Loader({"source": "a.csv", "lable": "x"})
    with pytest.raises(package.UsageError, match="needs the key 'source'"):
        package.Loader({"root": "images"})
    with pytest.raises(package.UsageError, match="excludes a sampler"):
        package.Loader(["a.csv", "c.tar"], weights=[1, 1], sampler=[0, 1]).info()
