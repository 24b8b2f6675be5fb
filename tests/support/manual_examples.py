"""Runs the manual's examples as they stand, on small data under the names that they use."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

from bucket_data import write_kohya_folder
from coco_objects import write_blocks
from container_files import png, tar_bytes, write_recordio
from harness import BUILD, PROJECT, make_picture, stoker, write_class_folders
from manual import EXAMPLES
from paired_data import write_paired
from PIL import Image
from table_rows import STORED

# Every other example is run. Each entry is a page, a piece of the example, and the reason.
NOT_RUN = [
    ("README.md", "scripts/demo", "it builds the project, and runs these very tests"),
    ("install.md", "apt-get install", "scripts/test installs the same list"),
]

NEEDS_TORCH = re.compile(r'(import|from) torch|"torch"|torchrun')

TRAINER_ON_A_PIPE = """
import stoker
assert sum(len(batch["valid"]) for batch in stoker.read()) > 0
"""

C_PROGRAM = """
#include <stdio.h>
#include <stoker/stoker.h>
static int batches;
static void train_on(const stoker_tensor *image) { batches += image != NULL; }
int main(void) {
%s
return batches > 0 && status == STOKER_END ? 0 : 1;
}
"""


def is_listed(example, entry):
    page, piece, _ = entry
    return example.page.name == page and piece in example.code


def need_of(example):
    if any(is_listed(example, entry) for entry in NOT_RUN):
        return "not run"
    if "://" in example.code:
        return "server"
    return "torch" if NEEDS_TORCH.search(example.code) else "numpy"


def examples_that_need(need):
    found = [example for example in EXAMPLES if need_of(example) == need]
    assert found
    return found


def write_captioned_shards(folder, count):
    folder.mkdir(parents=True)
    for n in range(count):
        members = [(f"{n}.png", png(n)), (f"{n}.cls", n % 3), (f"{n}.txt", f"picture {n}")]
        (folder / f"{n:03}.tar").write_bytes(tar_bytes(members))


def write_voc(root):
    for name in ("JPEGImages", "SegmentationClass", "ImageSets/Segmentation"):
        (root / name).mkdir(parents=True)
    for n in range(2):
        make_picture(n, 40, 30).save(root / f"JPEGImages/{n}.jpg")
        Image.new("P", (40, 30), n).save(root / f"SegmentationClass/{n}.png")
    (root / "ImageSets/Segmentation/train.txt").write_text("0\n1\n")


def write_failed_downloads(root):
    write_class_folders(root, 23)
    cut = root / "ant/0001.jpg"
    cut.write_bytes(cut.read_bytes()[:-200])
    (root / "cat/0022.jpg").write_text("<!DOCTYPE html><html>Not found</html>")


def write_competition(root):
    (root / "images").mkdir(parents=True)
    for n in range(9):
        make_picture(n, 40, 30).save(root / f"images/{n:03}.jpg")
    (root / "train.csv").write_text("id,breed\n000,akita\n001,beagle\n002,collie\n003,akita\n")
    (root / "val.csv").write_text("id,breed\n004,beagle\n005,collie\n")
    (root / "test.csv").write_text("id\n006\n007\n008\n")


def write_data(root):
    """Whatever an example takes to be there."""
    for name in ("photos", "val", "years/2023", "years/2024"):
        write_class_folders(root / name, 6, (48, 40))
    write_class_folders(root / "train", 33)
    (root / "pets").symlink_to("train")
    write_competition(root / "kaggle")
    images = sorted(root.glob("photos/*/*"))
    rows = "".join(f"{path.relative_to(root)},{path.parent.name},1\n" for path in images)
    for name in ("train.csv", "extra.csv"):
        (root / name).write_text(f"file_name,label,weight\n{rows}")
    write_recordio(root / "train.rec", [(n, n % 3, png(n)) for n in range(33)], with_list=True)
    write_captioned_shards(root / "captioned", 2)
    write_voc(root / "VOC2012")
    write_blocks(root / "coco")
    write_paired(root / "scenes")
    write_failed_downloads(root / "downloads")
    write_kohya_folder(root / "my_lora")
    (root / "hub-set/data").mkdir(parents=True)
    for split in ("train", "validation"):
        shard = root / f"hub-set/data/{split}-00000-of-00001.parquet"
        shard.symlink_to(STORED / "small-snappy.parquet")
    (root / "train.py").write_text(TRAINER_ON_A_PIPE)
    for name in ("include", "examples"):
        (root / name).symlink_to(PROJECT / name)
    return root


def output_of(words, folder, stdin=b"", must_succeed=True):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = subprocess.run(
        words,
        cwd=folder,
        env=os.environ | {"PATH": path},
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    output = result.stdout.decode(errors="replace")
    assert result.returncode == 0 or not must_succeed, output
    return output


def run_shell(code, folder):
    output_of(["bash", "-euo", "pipefail", "-c", code], folder)


def run_session(code, folder):
    """Each command follows `$ `, and must print the lines below it. `...` stands for any text."""
    sessions = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", code, re.MULTILINE)
    assert sessions
    for command, shown in sessions:
        output = output_of(["bash", "-c", command], folder, must_succeed=False)
        assert doctest.OutputChecker().check_output(shown, output, doctest.ELLIPSIS), output


def run_python(code, folder):
    stream = b""
    if "stoker.read(" in code:
        stream = stoker("run", "train", "--transform", "CenterCrop(8)", cwd=folder).stdout
    output_of([sys.executable, "-c", code], folder, stream)


def run_patched_python(code, folder):
    run_python("\n".join(line[1:] for line in code.splitlines() if line[:1] != "-"), folder)


def run_c(code, folder):
    library = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lstoker"]
    program = (C_PROGRAM % code).encode()
    output_of(["cc", "-Wall", "-Werror", "-Iinclude", "-xc", "-", *library], folder, program)
    output_of(["./a.out"], folder)


RUNNERS = {
    "sh": run_shell,
    "console": run_session,
    "python": run_python,
    "diff": run_patched_python,
    "c": run_c,
}


def run_example(example, folder):
    assert example.language in RUNNERS, "mark a block that is no example as `text`"
    RUNNERS[example.language](example.code, folder)
