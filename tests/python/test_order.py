"""The Order contract, end to end."""

from collections import Counter

import numpy as np
import pytest
from harness import joined, run, stoker, write_class_folders
from loaders import indices
from xxhash import xxh3_64_intdigest

SMALL = ("--transform", "RandomResizedCrop(8), RandomHorizontalFlip()")


def places(batches):
    return [(int(batch.metadata["epoch"]), int(batch.metadata["batch"])) for batch in batches]


def on_ranks(world, *words):
    return [run(*words, "--rank", rank, "--world-size", world) for rank in range(world)]


def test_in_order_with_a_short_last_batch(folder):
    batches = run(folder, *SMALL, "--batch-size", 10, "--epochs", 2)
    assert indices(batches) == 2 * [[*range(10)], [*range(10, 20)], [20, 21, 22]]
    assert places(batches) == [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2)]
    assert joined(batches, "label")[:23].tolist() == [i * 3 // 23 for i in range(23)]


def test_shuffle_is_a_new_permutation_for_each_epoch_and_seed(folder):
    orders = [
        *indices(run(folder, *SMALL, "--shuffle", "--epochs", 2)),
        *indices(run(folder, *SMALL, "--shuffle", "--seed", 1)),
    ]
    assert all(sorted(order) == [*range(23)] != order for order in orders)
    assert len({tuple(order) for order in orders}) == 3


def test_discard_pad_and_rollover(folder):
    def under(rule):
        return run(folder, *SMALL, "--batch-size", 10, "--epochs", 4, "--last-batch", rule)

    assert indices(under("discard")) == 4 * [[*range(10)], [*range(10, 20)]]
    last = under("pad")[2]
    assert last["index"].tolist() == [20, 21, 22, *range(7)]
    assert last["valid"].tolist() == 3 * [True] + 7 * [False]
    rolled = under("rollover")
    assert joined(rolled, "index").tolist() == (4 * [*range(23)])[:90]
    assert [epoch for epoch, _ in places(rolled)] == [0, 0, 1, 1, 2, 2, 3, 3, 3]


@pytest.mark.parametrize("rule", ["discard", "rollover"])
def test_an_epoch_without_a_batch_is_an_error(folder, rule):
    assert "no batch" in stoker("run", folder, "--last-batch", rule, status=2).stderr


def test_ranks_slice_one_order_and_draw_the_same_pixels(folder):
    (whole,) = run(folder, *SMALL, "--shuffle")
    ranks = on_ranks(3, folder, *SMALL, "--shuffle", "--batch-size", 5)
    for rank, batches in enumerate(ranks):
        valid = joined(batches, "valid")
        assert [len(batch["index"]) for batch in batches] == [5, 3]
        assert np.array_equal(joined(batches, "image")[valid], whole["image"][rank::3])
        assert [batch.metadata for batch in batches] == [batch.metadata for batch in ranks[0]]
    assert ranks[2][-1]["index"][-1] == whole["index"][0]


@pytest.mark.parametrize("rule", ["keep", "discard", "rollover", "pad"])
def test_resuming_gives_the_same_bytes(folder, rule):
    words = (folder, *SMALL, "--shuffle", "--batch-size", 9, "--epochs", 3, "--last-batch", rule)
    whole = stoker("run", *words).stdout
    batches = run(*words)
    for done, batch in enumerate(batches, 1):
        rest = stoker("run", *words, "--resume", batch.metadata["state"]).stdout
        assert whole.endswith(rest)
        assert rest.count(b'"state"') == len(batches) - done


def test_resuming_on_other_ranks_takes_what_was_left(folder, tmp_path):
    words = (folder, *SMALL, "--shuffle")
    first = [batches[0] for batches in on_ranks(2, *words, "--batch-size", 4)]
    (tmp_path / "state").write_text(first[0].metadata["state"] + "\r\n")
    ranks = on_ranks(4, *words, "--batch-size", 3, "--resume", f"@{tmp_path}/state")
    rest = [batch for batches in ranks for batch in batches]
    seen = [*joined(first, "index"), *joined(rest, "index")[joined(rest, "valid")]]
    assert sorted(seen) == [*range(23)]


def test_a_file_of_states_must_hold_just_one(folder, tmp_path):
    first, second, _ = (batch.metadata["state"] for batch in run(folder, *SMALL, "--batch-size", 8))
    words = (folder, *SMALL, "--resume", f"@{tmp_path}/state")
    (tmp_path / "state").write_text(f"\n {second}\n\n")
    assert indices(run(*words)) == [[*range(16, 23)]]
    for text, cause in [(f"{first}\n{second}\n", "line 2 is a second"), ("\n", "holds no state")]:
        (tmp_path / "state").write_text(text)
        assert cause in stoker("run", *words, status=2).stderr


def test_a_state_is_refused_where_it_would_mean_something_else(folder, tmp_path):
    state = run(folder, *SMALL, "--batch-size", 4)[0].metadata["state"]
    other = write_class_folders(tmp_path, 5)
    for words, cause in [
        ((folder, "--seed", 1), "--seed"),
        ((folder, "--shuffle"), "--shuffle"),
        ((folder, "--repeats", 2), "--repeats"),
        ((other,), "another source"),
    ]:
        assert cause in stoker("run", *words, "--resume", state, status=2).stderr
    damaged = state.replace("-4-", "-5-", 1)
    assert "damaged" in stoker("run", folder, "--resume", damaged, status=2).stderr


def test_a_state_of_version_1_keeps_its_meaning(tmp_path):
    np.save(tmp_path / "rows.npy", np.arange(10, dtype=np.int64))
    words = (tmp_path / "rows.npy", "--shuffle", "--seed", 7, "--batch-size", 4)
    assert indices(run(*words, "--resume", "s1-0-4-1-1-7b17df14-980f527-5159d7f4-f274")) == [
        [0, 7, 1, 6],
        [8, 4],
    ]


def test_interval_repeats_and_epoch_size(folder):
    def order(*words):
        return joined(run(folder, *SMALL, *words), "index").tolist()

    assert order("--sampler", "interval:5") == [i for k in range(5) for i in range(k, 23, 5)]
    assert order("--repeats", 3) == [i // 3 for i in range(23)]
    assert order("--epoch-size", 30) == [*range(23), *range(7)]
    assert len(set(order("--epoch-size", 9, "--shuffle"))) == 9


def test_a_split_keeps_each_sample_on_its_side(tmp_path):
    def keys(ranges, *words):
        batches = run(photos, *SMALL, "--emit", "key", "--sampler", f"split:{ranges}", *words)
        return [key for batch in batches for key in batch.texts("key")]

    photos = write_class_folders(tmp_path, 200, (8, 8))
    names = [str(path.relative_to(photos)) for path in sorted(photos.glob("*/*"))]
    points = {name: xxh3_64_intdigest(name.encode()) / 2**64 * 100 for name in names}
    train, held_out = keys("0-80"), keys("80-100")
    assert held_out == [name for name in names if points[name] >= 80]
    assert sorted(train + held_out) == names
    assert sorted(keys("0-20,40-100") + keys("20-40")) == names
    shuffled = keys("0-80", "--shuffle", "--seed", 5)
    assert sorted(shuffled) == train != shuffled
    (photos / names[0]).unlink()
    assert keys("80-100") == [name for name in held_out if name != names[0]]


def test_a_split_of_shards_goes_by_number(folder, tmp_path):
    stoker("pack", folder, "--output", tmp_path / "%d.tar", "--maxcount", 10)
    batches = run(tmp_path, *SMALL, "--sampler", "split:0-50")
    expected = [i for i in range(23) if xxh3_64_intdigest(b"%d" % i) < 2**63]
    assert joined(batches, "index").tolist() == expected


@pytest.mark.parametrize("ranges", ["80", "0.8", "0-0.8", "0.8-1", "80-20", "0-101", "0-5,", "a-b"])
def test_a_doubtful_split_is_refused(folder, ranges):
    refusal = stoker("info", folder, "--sampler", f"split:{ranges}", status=2)
    assert "a range of percent" in refusal.stderr


def test_a_sampler_that_gives_nothing_or_lacks_its_mark(folder, tmp_path):
    assert "none of the 23" in stoker("info", folder, "--sampler", "split:5-5.01", status=2).stderr
    listed = tmp_path / "val.idx"
    listed.write_text("1")
    assert f"write @{listed}" in stoker("info", folder, "--sampler", listed, status=2).stderr


def test_balanced_and_weighted(folder, tmp_path):
    rows = [f"{path},{int(i > 2)},{i % 3}" for i, path in enumerate(sorted(folder.glob("*/*")))]
    (tmp_path / "list.csv").write_text("\n".join(["path,label,weight", *rows]))
    words = (tmp_path / "list.csv", *SMALL, "--epoch-size", 600)
    balanced = Counter(joined(run(*words, "--sampler", "balanced"), "index").tolist())
    assert balanced == {i: 100 if i < 3 else 15 for i in range(23)}
    weighted = Counter(joined(run(*words, "--sampler", "weighted:weight"), "index") % 3)
    assert weighted[0] == 0
    assert weighted[2] == pytest.approx(600 * 14 / 22, abs=45)


def test_index_and_batch_files(folder, tmp_path):
    listed = tmp_path / "indices"
    listed.write_bytes("index\r\n3, 1;4\r\n\r\n[1 5]  # more\r\n9\r\n".encode("utf-16"))
    assert indices(run(folder, *SMALL, "--sampler", f"@{listed}")) == [[3, 1, 4, 1, 5, 9]]
    ranks = on_ranks(2, folder, *SMALL, "--batch-sampler", f"@{listed}")
    assert [indices(batches) for batches in ranks] == [[[3, 1, 4], [9]], [[1, 5], [3, 1, 4]]]
    assert not ranks[1][1]["valid"].any()
    refusal = stoker("run", folder, "--batch-sampler", f"@{listed}", "--shuffle", status=2)
    assert "--shuffle" in refusal.stderr
    listed.write_text("1\n23\n")
    refusal = stoker("run", folder, "--sampler", f"@{listed}", status=2)
    assert f"{listed}:2: there is no sample 23" in refusal.stderr


@pytest.mark.parametrize(
    ("env", "first"),
    [
        ({"RANK": 1, "WORLD_SIZE": 3}, [1, 4]),
        ({"OMPI_COMM_WORLD_RANK": 2, "OMPI_COMM_WORLD_SIZE": 4}, [2, 6]),
        ({"PMI_RANK": 1, "PMI_SIZE": 2}, [1, 3]),
        ({"SLURM_PROCID": 1, "SLURM_NTASKS": 5, "SLURM_STEP_ID": 0}, [1, 6]),
        ({"SLURM_PROCID": 0, "SLURM_NTASKS": 5}, [0, 1]),
        ({"RANK": 1, "WORLD_SIZE": 3, "PMI_RANK": 0, "PMI_SIZE": 2}, [1, 4]),
        ({"RANK": 1, "WORLD_SIZE": 3, "STOKER_WORLD_SIZE": 1}, [0, 1]),
    ],
)
def test_launchers_are_detected(folder, env, first):
    assert indices(run(folder, *SMALL, "--batch-size", 2, env=env))[0] == first
    assert stoker("run", folder, *SMALL, env=env).stderr.count("rank") == (first != [0, 1])


def test_half_a_pair_is_an_error(folder):
    assert "WORLD_SIZE" in stoker("run", folder, env={"RANK": 1}, status=2).stderr
    assert "--rank" in stoker("run", folder, "--world-size", 2, status=2).stderr
    assert "no rank 2" in stoker("run", folder, "--rank", 2, "--world-size", 2, status=2).stderr


def test_index_files_that_could_be_misread(folder, tmp_path):
    listed = tmp_path / "indices"
    listed.write_text("[[0, 1], [2, 3, 4]]")
    assert indices(run(folder, *SMALL, "--batch-sampler", f"@{listed}")) == [[0, 1], [2, 3, 4]]
    for text, cause in [(",idx\n0,7\n1,9\n", "several columns"), ("3\n#N/A,1\n", "'#N/A'")]:
        listed.write_text(text)
        assert cause in stoker("run", folder, "--sampler", f"@{listed}", status=2).stderr


def test_ranks_share_a_stream_as_they_would_a_folder(folder, tmp_path):
    def keys(source, world, *words):
        ranks = on_ranks(world, source, *SMALL, "--emit", "key", "--epoch-size", 23, *words)
        return [[key[4:8] for batch in rank for key in batch.texts("key")] for rank in ranks]

    def resumed(source):
        first = run(source, *SMALL, "--batch-size", 4, "--epoch-size", 23)[0]
        return keys(
            source,
            3,
            "--last-batch",
            "discard",
            "--batch-size",
            2,
            "--resume",
            first.metadata["state"],
        )

    stoker("pack", folder, "--output", tmp_path / "set.tar")
    stream = f"pipe:cat {tmp_path}/set.tar"
    rolling = ("--batch-size", 1, "--last-batch", "rollover", "--epochs", 3)
    assert keys(stream, 2, *rolling) == keys(folder, 2, *rolling)
    assert resumed(stream) == resumed(folder)


def test_a_file_given_as_the_state_gets_the_at_sign_suggested(folder, tmp_path):
    (tmp_path / "state").touch()
    result = stoker("run", folder, "--resume", "state", status=2, cwd=tmp_path)
    assert "write @state" in result.stderr


def test_info_shows_an_epochs_samples_beside_the_sources(folder):
    def samples(*words):
        return stoker("info", folder, *words).stdout.decode().splitlines()[1]

    assert samples() == "samples   23"
    assert samples("--epoch-size", 100) == "samples   23 in the source, 100 an epoch"
    assert samples("--sampler", "balanced") == "samples   23 in the source, 23 an epoch"
