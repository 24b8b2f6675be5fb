"""Writes small lists, annotation files and class files into the folder that is named."""

import gzip
import json
import sys
from pathlib import Path

DETAILS = [
    {"segmentation": [[1, 2, 9.5, 1, 4, 30], [-1, 0, 2, 2, 0, 3]], "keypoints": [1, 2, 2, 0, 0, 0]},
    {"segmentation": {"size": [6, 8], "counts": [3, 10, 35]}, "iscrowd": 1, "area": 10},
    {"segmentation": {"size": [6, 8], "counts": "3:2Im0"}, "difficult": True},
]
COCO = {
    "images": [{"id": 1, "file_name": "a.jpg"}, {"id": "b", "coco_url": "x/val/b.jpg"}],
    "annotations": [
        {"image_id": 1, "bbox": [1, 2.5, 3, 4], "category_id": 2, "segmentation": [[1, 2]]},
        *({"image_id": 1, "bbox": [0, 0, 2, 2], "category_id": 2} | more for more in DETAILS),
        {"image_id": "b", "caption": "a \U0001f600"},
    ],
    "categories": [{"id": 2, "name": "cat", "keypoints": ["LEar", "REar"], "flip_idx": [1, 0]}],
}
TEXTS = [
    'Title,,\n\npath,label,text\na.jpg,cat,"x, ""y""\r\nz"\nb.png,dog,\n',
    "sep=;\nfile;label\na.jpg;0,5\nb.jpg;1.000\n",
    "# path label\na b.jpg 1 2\n'c.jpg' 3 4\n",
    "0\t4\t5\t9\t9\t1\t0\t0\t1\t1\ta.jpg\n1\t2\t5\tb.jpg\n",
    '{"file_name": "a.jpg", "label": [1, 2]}\n{"file_name": "\\u00e9.jpg", "label": "3 4"}\n',
    json.dumps(COCO),
    '{"file_name": "a.jpg", "objects": {"bbox": [[1, 2, 3, 4]], "category": ["x"], "area": [2]}}',
    "id,name\n0,cat\n1,dog\n",
    '{"0": ["n1", "cat"], "dog": 1}',
]

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
seeds = [text.encode() for text in TEXTS]
seeds += [TEXTS[0].encode("utf-16"), gzip.compress(seeds[0])]
for number, data in enumerate(seeds):
    (folder / str(number)).write_bytes(data)
