"""Flags, variables, files and presets, and the messages for wrong ones."""

import pytest
from harness import report, stoker


def setting(name, *words, **options):
    entry = report("env", *words, **options)["settings"][name]
    return entry["value"], entry["from"]


def test_flag_beats_variable_beats_config_beats_preset(tmp_path):
    config = tmp_path / "job.env"
    config.write_text("STOKER_SHUFFLE=no\n")
    words = ["--preset", "imagenet-train"]
    assert setting("shuffle") == ("off", "default")
    assert setting("shuffle", *words) == ("on", "preset imagenet-train")
    words += ["--config", config]
    assert setting("shuffle", *words) == ("off", f"{config}:1: STOKER_SHUFFLE")
    assert setting("shuffle", *words, env={"STOKER_SHUFFLE": ""})[0] == "off"
    env = {"STOKER_SHUFFLE": "1"}
    assert setting("shuffle", *words, env=env) == ("on", "STOKER_SHUFFLE")
    assert setting("shuffle", *words, "--no-shuffle", env=env) == ("off", "--shuffle")


def test_a_named_loader_takes_only_the_machines_bare_variables():
    env = {"STOKER_SHUFFLE": 1, "STOKER_WORKERS": 7, "STOKER_SEED": 1, "STOKER_VAL__SEED": 2}
    for words, more in [(("--name", "val"), {}), ((), {"STOKER_NAME": "val"})]:
        values = report("env", *words, env=env | more)["settings"]
        found = [values[name]["value"] for name in ("name", "shuffle", "workers", "seed")]
        assert found == ["val", "off", "7", "2"]
    assert setting("seed", env=env)[0] == "1"


def test_a_config_file_serves_one_loader_or_several(tmp_path):
    config = tmp_path / "job.env"
    config.write_text("STOKER_SEED=1\n")
    assert setting("seed", "--name", "val", "--config", config)[0] == "1"
    config.write_text("STOKER_SEED=1\nSTOKER_VAL__EPOCHS=3\n")
    assert setting("seed", "--name", "val", "--config", config)[0] == "0"
    assert setting("epochs", "--name", "val", "--config", config)[0] == "3"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_config_files_as_people_save_them(tmp_path, encoding):
    text = (
        "# caf\u00e9\r\n\r\nexport STOKER_SEED = 5  # why\r\nstoker_batch_size=\u201c32\u201d\r\n"
        'HOME=/x\r\nSTOKER_TRANSFORM="Resize(8, "bicubic"),\r\n  ToTensor()" \r\n'
        "STOKER_SOURCE='a b::c'\r\nSTOKER_CACHE_SIZE=1.5 GiB"
    )
    (tmp_path / "job.env").write_bytes(text.encode(encoding))
    values = report("env", "--config", tmp_path / "job.env")["settings"]
    assert {name: entry["value"] for name, entry in values.items() if "job" in entry["from"]} == {
        "seed": "5",
        "batch-size": "32",
        "transform": 'Resize(8, "bicubic"),\n  ToTensor()',
        "source": "a b::c",
        "cache-size": str(3 << 29),
    }


@pytest.mark.parametrize(
    ("words", "env", "expected"),
    [
        ("run . --bach-size 3", {}, "did you mean --batch-size?"),
        ("run . --batch-size", {}, "--batch-size needs a value"),
        ("run . --batch-size 0", {}, "--batch-size: 0 is out of range; give at least 1"),
        ("run . --seed 99999999999999999999", {}, "--seed: 99999999999999999999 is out of range"),
        ("run . --seed abc", {}, "--seed: 'abc' is not a whole number"),
        ("run . --epoch-size 12.000", {}, "--epoch-size: '12.000' could mean 12 or 12000"),
        ("run . --timeout nan", {}, "--timeout: 'nan' is not a number"),
        ("run . --layout chw", {}, "give one of nchw|nhwc"),
        ("run . --cache-size 4X", {}, "'4X' is not a size"),
        ("run . --preset imagenet-trian", {}, "did you mean imagenet-train?"),
        ("run . --config missing.env", {}, "missing.env: No such file"),
        ("run . --emit image=key", {}, "the name 'image' is in use"),
        ("run .", {"STOKER_WORKERS": "two"}, "STOKER_WORKERS: 'two' is not a whole number"),
        ("run .", {"MXNET_MP_WORKER_NTHREADS": "0"}, "MXNET_MP_WORKER_NTHREADS: 0 is out of"),
        ("run", {}, "no source is given"),
        ("rnu .", {}, "did you mean run?"),
        ("-v", {}, "did you mean --version?"),
        ("--shuffle run .", {}, "a command comes before --shuffle"),
        ("run --name val", {"STOKER_SOURCE": "."}, "or set STOKER_VAL__SOURCE"),
        ("preview . -o p.png", {}, "unknown option -o; did you mean --output?"),
        ("run . -j8", {}, "unknown option -j8; did you mean --workers?"),
        ("run . -x", {}, "unknown option -x; stoker --help lists them"),
        ("run . -shuffle", {}, "did you mean --shuffle?"),
        ("run . --batch 3", {}, "did you mean --batch-size?"),
        ("run . --num_workers 3", {}, "did you mean --workers?"),
        ("run . --drop-last", {}, "did you mean --last-batch discard?"),
        ("run . --val_split=0.2", {}, "did you mean --sampler split:0-80?"),
        ("run . --shuffle False", {}, "write --shuffle or --no-shuffle"),
        ("run . batch_size=32", {}, "did you mean --batch-size=32?"),
        ("run . \u2014seed 3", {}, "starts with a long dash"),
        ("run . --emit label", {}, "by a built-in field"),
        ("run . --preset my.env", {}, "--config reads a file of your own"),
        ("run . --limit 9", {}, "did you mean --epoch-size N?"),
    ],
)
def test_a_wrong_setting_gets_one_line(words, env, expected):
    result = stoker(*words.split(), env=env, status=2)
    assert expected in result.stderr
    assert result.stderr.count("\n") == 1
    assert result.stdout == b""


def test_a_bad_config_line_is_named(tmp_path):
    (tmp_path / "job.env").write_text("STOKER_SEED=1\nbatch size 3\n")
    assert "job.env:2: expected" in stoker("env", "--config", tmp_path / "job.env", status=2).stderr


def test_an_open_quote_does_not_swallow_the_next_settings(tmp_path):
    config = tmp_path / "job.env"
    config.write_text('STOKER_EMIT="key\nSTOKER_SHUFFLE=1\nSTOKER_TRANSFORM="ToTensor()"\n')
    message = stoker("env", "--config", config, status=2).stderr
    assert "job.env:1: STOKER_EMIT: the quote is never closed" in message


def test_auto_is_the_default_also_when_it_is_written(folder):
    words = ("info", folder, "--transform", "Resize((8, 8))", "--workers", 1)
    assert report(*words, "--prefetch", "auto")["prefetch"] == report(*words)["prefetch"] == 16


def test_edge_values():
    assert setting("seed", "--seed", 2**64 - 1)[0] == str(2**64 - 1)
    assert setting("source", "photos", "")[0] == "photos"
    env = {"STOKER_RANK": 1, "STOKER_WORLD_SIZE": 2}
    assert setting("rank", "--world-size", 1, env=env)[0] == "0"


def test_an_unknown_variable_warns():
    warning = stoker("env", env={"STOKER_VAL__BATCHSIZE": 3}).stderr
    assert "did you mean STOKER_VAL__BATCH_SIZE?" in warning


def test_other_programs_variables_are_left_alone():
    assert stoker("env", env={"OUTPUT": "/opt/MXNET_1", "MXNET_HOME": "/opt"}).stderr == ""


@pytest.mark.parametrize("name", ["0", "seed=1"])
def test_a_source_may_look_like_a_mistake(name, tmp_path):
    (tmp_path / name).mkdir()
    assert setting("source", "--shuffle", name, cwd=tmp_path)[0] == name
