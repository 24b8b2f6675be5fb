"""Runs whose whole output, `state` included, is compared between a disk and a server."""

from harness import stoker

RECIPE = ["--shuffle", "--seed=3", "--epochs=2", "--batch-size=16", "--transform=RandomCrop(8)"]

# Below the `served` fixture's folder.
SOURCES = ["s{0..2}.tar", "a.rec", "a.tfrecord", "list.csv", "z{0..2}.tgz", "a.zip", "a.npy"]


def output(*words, **options):
    return stoker("run", *words, *RECIPE, **options).stdout


def failure(*words, **options):
    """The message of a run that fails, though it may skip any number of bad samples."""
    lenient = ["--on-error=skip", "--max-errors=-1", "--quiet"]
    result = stoker("run", *words, *RECIPE, *lenient, status=1, **options)
    assert b'"end"' not in result.stdout
    (line,) = result.stderr.splitlines()
    return line
