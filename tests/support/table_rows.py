"""The rows of the tables in tests/python/tables. Run under pyarrow 16, it writes those files."""

import json
from pathlib import Path

STORED = Path(__file__).parents[1] / "python" / "tables"
NAMES = ["zebra", "ant", "mole"]
FEATURES = {
    "image": {"_type": "Image"},
    "label": {"names": NAMES, "_type": "ClassLabel"},
    "seg": {"_type": "Image"},
}


def gray_image(number, side):
    """A PGM file that compresses well, and is like no other number's anywhere."""
    line = bytes((number * 7 + i * (number + 1)) % 251 for i in range(side + 3))
    return b"P5 %d %d 255\n" % (side, side) + (line * side)[: side * side]


def make_rows(count, side):
    """Rows 2 and 7 have one image, which a dictionary holds once."""
    return [
        {
            "image": {"bytes": gray_image(2 if i == 7 else i, side), "path": f"{i}.pgm"},
            "label": i * i % 3 if i % 4 else 2,
            "caption": f"猫 {i}",
            "score": i / 4,
            "vector": [i, -i, 2**40],
            "tags": NAMES[: i % 4],
            "seg": {"bytes": gray_image(100 + i, side), "path": None},
            "objects": {"bbox": [[i, 0.5, j, 2.0] for j in range(i % 3)], "hard": [True] * (i % 3)},
            "odd": None if i % 2 else [{"a": None, "b": []}, None, {"a": "x", "b": [i]}],
        }
        for i in range(count)
    ]


SMALL, LARGE = make_rows(10, 6), make_rows(24, 100)


OBJECT_NAMES = ["zebra", "ant", "unused"]
OBJECTS = [
    {"bbox": [[1, 2, 3, 0.5], [0, 0, 2, 2]], "category": [1, 0], "area": [7, 9], "iscrowd": [0, 1]},
    {"bbox": [], "category": [], "area": [], "iscrowd": []},
    {"bbox": [[1, 2, 3]], "category": [0], "area": [1], "iscrowd": [0]},
]


def list_of_structs(lists):
    lists = lists | {"category": [OBJECT_NAMES[number] for number in lists["category"]]}
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]


def make_table(rows):
    import pyarrow as pa

    metadata = {"huggingface": json.dumps({"info": {"features": FEATURES}})}
    table = pa.Table.from_pylist(rows)
    image = table.schema.field("image").type
    table = table.set_column(6, "seg", pa.array([row["seg"] for row in rows], image))
    return table.replace_schema_metadata(metadata)


def write_all():
    import pyarrow as pa
    import pyarrow.parquet as pq

    small, large = make_table(SMALL), make_table(LARGE)
    lean = {"store_schema": True, "write_statistics": ["label"]}
    pages = {"data_page_size": 1, "write_batch_size": 3, **lean}
    deltas = {
        "image.bytes": "DELTA_BYTE_ARRAY",
        "seg.bytes": "DELTA_LENGTH_BYTE_ARRAY",
        "label": "DELTA_BINARY_PACKED",
        "score": "BYTE_STREAM_SPLIT",
    }
    plain = {"use_dictionary": False, "data_page_version": "2.0", **pages}
    for name, table, options in [
        ("large-snappy", large, {"row_group_size": 16, **lean}),
        ("large-zstd", large, {"compression": "zstd", **plain}),
        ("small-plain", small, {"compression": "none", "write_page_index": True, **plain}),
        ("small-gzip", small, {"compression": "gzip", "dictionary_pagesize_limit": 1, **pages}),
        ("small-brotli", small, {"compression": "brotli", "write_page_checksum": True, **lean}),
        ("small-deltas", small, {"compression": "lz4", "column_encoding": deltas, **plain}),
        ("small-snappy", small, lean),
    ]:
        pq.write_table(table, STORED / f"{name}.parquet", **options)
    with pa.ipc.new_stream(STORED / "small-stream.arrow", small.schema) as writer:
        writer.write_table(small, max_chunksize=6)
    small = small.set_column(2, "caption", small["caption"].dictionary_encode())
    options = pa.ipc.IpcWriteOptions(compression="lz4")
    with pa.ipc.new_file(STORED / "small-file.arrow", small.schema, options=options) as writer:
        writer.write_table(small)
    nulls = [{"image": {"bytes": None, "path": "a.pgm"}}, {"image": None}, SMALL[0]]
    pq.write_table(pa.table({"image": [row["image"] for row in nulls]}), STORED / "nulls.parquet")
    listed = {"file_name": ["b.pgm", "a.pgm"], "label": ["dog", "cat"], "id": [7, 8]}
    pq.write_table(pa.table(listed), STORED / "metadata.parquet")
    write_objects()


def write_objects():
    """OBJECTS as a struct of lists with named numbers, and as a list of structs with names."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    images = [row["image"] for row in SMALL[: len(OBJECTS)]]
    named = {"feature": {"names": OBJECT_NAMES, "_type": "ClassLabel"}, "_type": "List"}
    features = json.dumps({"info": {"features": {"objects": {"category": named}}}})
    table = pa.table({"image": images, "objects": OBJECTS}, metadata={"huggingface": features})
    pq.write_table(table, STORED / "objects.parquet", row_group_size=2)
    table = pa.table({"image": images, "objects": [list_of_structs(row) for row in OBJECTS]})
    with pa.ipc.new_stream(STORED / "objects.arrow", table.schema) as writer:
        writer.write_table(table)


if __name__ == "__main__":
    write_all()
