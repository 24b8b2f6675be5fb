"""Tables that pyarrow, datasets, Polars and DuckDB write, against what they were made from."""

import datetime
import decimal
import json
import math
import pickle
import subprocess

import datasets
import duckdb
import numpy as np
import polars
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import stoker as package
import torch
from file_server import FileServer
from harness import BUILD, joined, make_picture, report, run, stoker
from PIL import Image
from torchvision import transforms


def is_same(cell, value):
    """`cell` is text, or what that holds as JSON."""
    if value is None or cell is None:
        return value is cell
    if isinstance(value, bytes | str):
        return cell == (value if isinstance(value, str) else value.decode(errors="surrogateescape"))
    if isinstance(value, np.datetime64):
        return np.datetime64(cell) == value
    if isinstance(value, datetime.date):
        text = value.replace(tzinfo=None) if isinstance(value, datetime.datetime) else value
        return np.datetime64(cell) == np.datetime64(text.isoformat())
    cell = json.loads(cell, parse_float=decimal.Decimal) if isinstance(cell, str) else cell
    if isinstance(value, float):
        near = float(cell) == value or float(np.float32(cell)) == value
        return near or (math.isnan(cell) and math.isnan(value))
    if isinstance(value, dict | tuple):
        return is_same(
            list(cell.values()), list(value.values() if isinstance(value, dict) else value)
        )
    if isinstance(value, list):
        return len(cell) == len(value) and all(map(is_same, cell, value))
    return cell == value


def read_column(path, number):
    words = [BUILD / "tests" / "table_column", path, str(number + 1)]
    return subprocess.run(words, capture_output=True, text=True)


def list_values(column):
    """One file has a struct of times beyond Python's last year."""
    try:
        return column.to_pylist()
    except OverflowError:
        return list(
            zip(
                *(
                    list(member.to_numpy())
                    if pa.types.is_timestamp(member.type)
                    else member.to_pylist()
                    for member in column.flatten()
                ),
                strict=True,
            )
        )


def check_columns(path, table):
    for number, column in enumerate(table.columns):
        result = read_column(path, number)
        assert result.returncode == 0, (path, result.stderr)
        cells = [json.loads(line) for line in result.stdout.split("\n")[:-1]]
        assert is_same(cells, list_values(column)), (path, table.column_names[number])


def test_the_formats_own_files_give_pyarrows_values(shared_data):
    paths = sorted((shared_data / "parquet").glob("*.parquet"))
    assert paths
    for path in paths:
        check_columns(path, pq.ParquetFile(path, coerce_int96_timestamp_unit="us").read())


def test_types(tmp_path):
    moment = datetime.datetime(1969, 12, 31, 1, 2, 3, 4000)
    table = pa.table(
        {
            "small": pa.array([-128, None, 127], pa.int8()),
            "large": pa.array([2**64 - 1, 0, None], pa.uint64()),
            "unsigned": pa.array([2**32 - 1, 0, None], pa.uint32()),
            "half": pa.array(np.array([0.5, -2, np.inf], np.float16)),
            "real": [0.1, 1e300, math.nan],
            "flag": [True, None, False],
            "price": [decimal.Decimal("-0.05"), decimal.Decimal("12345678901234567890.12"), None],
            "day": [moment.date(), None, datetime.date(2026, 1, 2)],
            "moment": [moment, None, moment.replace(year=2026)],
            "nothing": [None] * 3,
            "fixed": pa.array([b"ab", None, b"\xff\0"], pa.binary(2)),
            "view": pa.array([b"short", None, b"longer than twelve"], pa.binary_view()),
            "pair": pa.array([[1, 2], [3, None], [5, 6]], pa.list_(pa.int16(), 2)),
            "deep": pa.array([[["a"], [], None], None, []], pa.large_list(pa.list_(pa.string()))),
            "map": pa.array([[("a", 1)], [], None], pa.map_(pa.string(), pa.int32())),
            "kind": pa.array(["b", None, "b"]).dictionary_encode(),
        }
    )
    pq.write_table(table, tmp_path / "a")
    pyarrow.feather.write_feather(table, tmp_path / "b", compression="zstd", chunksize=2)
    pyarrow.feather.write_feather(table, tmp_path / "c", compression="uncompressed")
    for name in "abc":
        check_columns(tmp_path / name, table)
    pq.write_table(pa.table({"at": [datetime.time(1)]}), tmp_path / "d")
    assert "column 'at': has the type TIME" in read_column(tmp_path / "d", 0).stderr


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """60 files of some 40 KB, so that pages and Snappy's blocks each hold several."""
    root = tmp_path_factory.mktemp("photos")
    paths = [root / f"{i}.jpg" for i in range(60)]
    for i, path in enumerate(paths):
        make_picture(i, 220 + i, 200).save(path, quality=97)
    features = {"image": datasets.Image(), "label": datasets.ClassLabel(names=["z", "a", "m"])}
    images = [{"bytes": path.read_bytes(), "path": path.name} for path in paths]
    rows = {"image": images, "label": [i % 3 for i in range(60)]}
    return datasets.Dataset.from_dict(rows, features=datasets.Features(features))


def by_duckdb(options):
    def write(photos, path):
        duckdb.connect().register("t", photos.data.table).execute(f"COPY t TO '{path}' ({options})")

    return write


def by_pyarrow(**options):
    return lambda photos, path: pq.write_table(photos.data.table, path, **options)


def by_polars(method, **options):
    return lambda photos, path: getattr(polars.from_arrow(photos.data.table), method)(
        path, **options
    )


WRITERS = {
    "datasets": lambda photos, path: photos.to_parquet(path),
    "save_to_disk": lambda photos, path: photos.save_to_disk(path, num_shards=3),
    "datasets 4.0": by_pyarrow(row_group_size=25, data_page_version="1.0"),
    "datasets 4.4": by_pyarrow(use_content_defined_chunking=True, write_page_index=True),
    "pyarrow": by_pyarrow(),
    "polars": by_polars("write_parquet"),
    "polars, snappy": by_polars("write_parquet", compression="snappy"),
    "polars, arrow": by_polars("write_ipc"),
    "polars, stream": by_polars("write_ipc_stream", compression="lz4"),
    "duckdb": by_duckdb("FORMAT parquet"),
    "duckdb, version 2": by_duckdb("FORMAT parquet, PARQUET_VERSION v2"),
}


def check_photos(source, photos):
    batches = run(source, "--emit=bytes", "--shuffle", "--transform=CenterCrop(8)")
    order = joined(batches, "index")
    assert sorted(order) == list(range(len(photos)))
    rows = photos.data.table.take(order).to_pydict()
    given = [row.tobytes() for batch in batches for row in batch.ragged("bytes")]
    assert given == [image["bytes"] for image in rows["image"]]
    assert joined(batches, "label").tolist() == rows["label"]


@pytest.mark.parametrize("writer", WRITERS)
def test_every_writers_images_are_their_files(photos, tmp_path, writer):
    WRITERS[writer](photos, str(tmp_path / "set"))
    check_photos(tmp_path / "set", photos)
    if (tmp_path / "set").is_file():
        with FileServer(tmp_path) as server:
            check_photos(f"{server.url}/set", photos)


@pytest.mark.parametrize("writer", ["datasets 4.0", "datasets 4.4"])
def test_a_remote_table_is_read_as_far_as_it_is_needed(photos, tmp_path, writer):
    many = datasets.concatenate_datasets([photos] * 5)
    WRITERS[writer](many, tmp_path / "set") if writer == "datasets 4.0" else many.to_parquet(
        tmp_path / "set"
    )
    size = (tmp_path / "set").stat().st_size

    def count_asked():
        ranges = [request.headers["range"].split("=")[1].split("-") for request in server.requests]
        server.requests.clear()
        return sum(int(last) - int(first) + 1 for first, last in ranges)

    with FileServer(tmp_path) as server:
        words = [f"{server.url}/set", "--transform=CenterCrop(8)", "--workers=1"]
        assert report("info", *words)["classes"] == ["z", "a", "m"]
        assert count_asked() < 150_000
        run(*words, "--epoch-size=8")
        assert count_asked() < size / 4
        run(*words)
        assert count_asked() < size * 1.2


def test_img2datasets_output(photos, tmp_path):
    files = [image["bytes"] for image in photos.data["image"][:2].to_pylist()]
    rows = {"caption": ["a", "b", "c"], "url": ["u"] * 3, "key": ["000", "001", "002"]}
    pq.write_table(pa.table(rows | {"jpg": [files[0], None, files[1]]}), tmp_path / "00000.parquet")
    (tmp_path / "00000_stats.json").write_text("{}")
    (batch,) = run(tmp_path, "--emit=bytes,key,txt", "--on-error=skip", "--batchify=pad")
    assert [row.tobytes() for row in batch.ragged("bytes")] == files
    assert (batch.texts("key"), batch.texts("txt")) == (["000", "002"], ["a", "c"])
    assert "row 1: its image is null" in stoker("run", tmp_path, "--batchify=pad", status=1).stderr


@pytest.fixture(scope="module")
def saved(photos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    texts = photos.add_column("caption", [f"photo {i}" for i in range(60)])
    texts.add_column("pair", [[i, 0.5] for i in range(60)]).save_to_disk(folder, num_shards=2)
    return datasets.load_from_disk(folder)


VIEWS = {
    "whole": lambda saved: saved,
    "a range": lambda saved: saved.select(range(25, 40)),
    "shuffled and split": lambda saved: saved.shuffle(1).train_test_split(0.3, seed=2)["test"],
    "filtered": lambda saved: saved.filter(lambda label: label == 1, input_columns="label"),
    "renamed": lambda saved: saved.rename_columns({"image": "photo", "label": "kind"}),
    "partly in memory": lambda saved: datasets.concatenate_datasets(
        [saved.select([3, 3]), saved.select([50, 9]).flatten_indices(keep_in_memory=True)]
    ),
}
CROP = transforms.Compose([transforms.CenterCrop(32), transforms.ToTensor()])


@pytest.mark.parametrize("view", VIEWS)
def test_a_dataset_gives_its_own_rows_natively(saved, view):
    dataset = VIEWS[view](saved)
    image, label = dataset.column_names[:2]
    with package.Loader(dataset, batch_size=60, shuffle=True, transform=CROP) as loader:
        assert (loader.info()["format"], loader.classes) == ("arrow", ["z", "a", "m"])
        (batch,) = loader
    assert sorted(batch["index"].tolist()) == list(range(len(dataset)))
    rows = dataset[batch["index"].tolist()]
    assert torch.equal(batch["image"], torch.stack(list(map(CROP, rows[image]))))
    assert batch["label"].tolist() == rows[label]
    assert (list(batch["caption"]), batch["pair"].tolist()) == (rows["caption"], rows["pair"])


def test_a_dataset_of_paths_is_rotated_and_may_be_a_subset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exif = Image.Exif()
    exif[0x112] = 6
    for i in range(3):
        make_picture(i, 40, 50).save(f"{i}.jpg", exif=exif)
    dataset = datasets.Dataset.from_dict({"image": ["0.jpg", "1.jpg", "2.jpg"]})
    dataset = dataset.cast_column("image", datasets.Image())
    with package.Loader(torch.utils.data.Subset(dataset, [2, 0]), transform=CROP) as loader:
        ((images, _),) = loader
        assert loader.info()["format"] == "arrow"
        assert torch.equal(images, torch.stack([CROP(dataset[i]["image"]) for i in (2, 0)]))
        dataset.set_transform(dict)
        with pytest.raises(package.UsageError, match="has changed"):
            next(iter(loader))


@pytest.mark.parametrize(
    ("column", "is_native"),
    [
        ([True, False], True),
        ([b"\xff", b""], True),
        ([1.0, math.inf], False),
        (["a", None], False),
        ([[1], [2, 3]], False),
    ],
)
def test_a_dataset_is_called_where_the_engine_would_lose_a_value(photos, column, is_native):
    dataset = photos.select([0, 1]).add_column("more", column)
    with package.Loader(dataset, transform=CROP, workers=0) as loader:
        (batch,) = loader
        assert (loader.info()["python"] == []) == is_native
        assert (loader.dataset, loader.classes) == (dataset, ["z", "a", "m"])
    assert [np.asarray(cell, object).tolist() for cell in batch["more"]] == column


def test_a_datasets_real_labels_stay_real_and_errors_name_its_row(photos):
    images = [*photos.data["image"][:1].to_pylist(), None]
    dataset = datasets.Dataset.from_dict({"image": images, "label": [1.0, 2.0]})
    with package.Loader(dataset.cast_column("image", datasets.Image()), 1, workers=0) as loader:
        batches = iter(loader)
        assert next(batches)["label"].dtype == torch.float32
        with pytest.raises(package.DataError, match="the Dataset: row 1: its image is null"):
            next(batches)


def test_a_datasets_objects_are_boxes(photos):
    objects = [{"bbox": [[i, 2.0, 30.0, 40.0]] * i, "category": [7] * i} for i in range(3)]
    dataset = photos.select(range(3)).add_column("objects", objects).select([2, 0])
    flip = transforms.RandomHorizontalFlip(1)
    with package.Loader(dataset, transform=flip, batchify="pad", workers=0) as loader:
        (batch,) = loader
    assert [boxes.tolist() for boxes in batch["boxes"]] == [[[190, 2, 220, 42]] * 2, []]


def test_datasets_join_a_mixture(saved, photos):
    sources = [saved.select(range(4)), {"source": photos.rename_column("label", "kind")}]
    options = {"weights": [3, 1], "epoch_size": 16, "emit": "source", "transform": CROP}
    with package.Loader(sources, **options) as loader:
        (batch,) = loader
    assert sorted(batch["index"].tolist()) == sorted([*range(4)] * 3 + [*range(4, 8)])
    rows = photos[(batch["index"] - 4 * batch["source"]).tolist()]
    assert torch.equal(batch["image"], torch.stack(list(map(CROP, rows["image"]))))
    assert batch["label"].tolist() == rows["label"]
    with pytest.raises(package.UsageError, match="read natively"):
        package.Loader([saved, saved.remove_columns("image")])


def test_a_datasets_state_is_for_its_rows(saved):
    def open_view(seed):
        return package.Loader(saved.shuffle(seed), batch_size=40, transform=CROP)

    with open_view(1) as first, pickle.loads(pickle.dumps(first)) as again, open_view(2) as other:
        next(iter(first))
        again.load_state_dict(first.state_dict())
        assert [batch["index"].tolist() for batch in again] == [list(range(40, 60))]
        with pytest.raises(package.Error, match="source"):
            other.load_state_dict(first.state_dict()), next(iter(other))
