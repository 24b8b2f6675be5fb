"""Programs that were written for the release: a plug-in, a C client and Python loops."""

import shlex
import subprocess

import cases
from interface import describe_batches
from observe import HERE, observe_stream

LOADER = {"batch_size": 4, "shuffle": True, "transform": "RandomCrop(20)", "emit": "key,caption"}


def compile_against_release(place, name, *flags):
    output = place.folder / name
    include = place.released / "include"
    subprocess.run(["cc", "-I", include, HERE / f"{name}.c", *flags, "-o", output], check=True)
    return output


def run_plugin(place):
    compile_against_release(place, "plugin", "-shared", "-fPIC")
    options = "--plugin ../plugin --batchify pad --on-error skip --transform"
    refusal = place.run(f"run {cases.MASKED} {options} 'Shift(2)'", statuses=(0, 2))
    return {
        "image": observe_stream(place, f"photos {options} 'Speckle(2), Shift(3, spread=9)'"),
        "mask": observe_stream(place, f"{cases.MASKED} {options} 'Speckle(1)'"),
        "status when it would move a mask": refusal.returncode,
    }


def run_client(place):
    libraries = place.executable.parents[1] / "lib"
    flags = (f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lstoker")
    client = compile_against_release(place, "client", *flags)
    words = shlex.split(f"coco.json --root . --mask 'masks/{{key}}.png' --epochs 2 {cases.CROP}")
    output = subprocess.check_output([client, *words], cwd=place.data, text=True, timeout=300)
    return output.splitlines()


def save_loader_state(place, package):
    with package.Loader(place.data / "list.csv", **LOADER) as loader:
        loader.set_epoch(2)
        next(iter(loader))
        return loader.state_dict()


def resume_loader(place, package, state):
    with package.Loader(place.data / "list.csv", **LOADER) as loader:
        loader.load_state_dict(state)
        return describe_batches(loader)
