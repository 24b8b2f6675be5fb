"""Lists the names that a build offers. Sets are dicts, so that without_additions applies."""

import inspect
import json
import re
import subprocess

import numpy as np
from observe import digest

POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
# env shows what it chose for the machine, and the flag that it was given.
NOT_DEFAULTS = ("workers", "prefetch", "simd", "json")


def as_set(names):
    return dict.fromkeys(sorted(names), True)


def list_options(place):
    def completions(words):
        text = place.run(f"complete {words}", statuses=(0, 1)).stdout.decode()
        return as_set(line.partition("\t")[0] for line in text.splitlines())

    settings = json.loads(place.run("env --json", pinned={}).stdout)["settings"]
    switches = completions("run --no-")
    return {"(commands)": completions("''")} | {
        f"--{name}": {
            "variable": setting["variable"],
            "default": setting["value"] if name not in NOT_DEFAULTS else None,
            "switch": f"--no-{name}" in switches,
            "choices": completions(f"run --{name} ''"),
        }
        for name, setting in settings.items()
    }


def list_operators(place):
    return {
        operator["name"]: {
            argument["name"]: [position, argument.get("default")]
            for position, argument in enumerate(operator["arguments"])
        }
        for operator in json.loads(place.run("env --operators --json").stdout)
    }


def list_symbols(place):
    library = place.executable.parents[1] / "lib" / "libstoker.so.0"
    names = subprocess.check_output(["nm", "-Dj", "--defined-only", library], text=True)
    return as_set(names.split())


def describe_function(function):
    parameters = inspect.signature(function).parameters.values()
    return {
        re.match(r"\*+|\w+", str(parameter))[0]: [
            position if parameter.kind in POSITIONAL else None,
            "required" if parameter.default is parameter.empty else repr(parameter.default),
        ]
        for position, parameter in enumerate(parameters)
    }


def list_python_names(package):
    """Users construct only Loader, and never name the parameters of other special methods."""
    names = {}
    for name in package.__all__:
        value = getattr(package, name)
        names[name] = describe_function(value) if inspect.isfunction(value) else {}
        if not inspect.isclass(value):
            continue
        names[name] = as_set(b.__name__ for b in value.__mro__ if not b.__name__.startswith("_"))
        for member, item in inspect.getmembers(value):
            if (name, member) == ("Loader", "__init__") or member[0] != "_":
                is_function = inspect.isfunction(item)
                names[f"{name}.{member}"] = describe_function(item) if is_function else {}
            elif member.endswith("__") and member != "__init__" and inspect.isfunction(item):
                names[f"{name}.{member}"] = {}
    return {name: value for name, value in names.items() if "Error." not in name}


def describe_field(field):
    if isinstance(field, np.ndarray):
        return f"{field.dtype}{list(field.shape)} {digest(field.tobytes())}"
    return [describe_field(row) for row in field] if isinstance(field, list) else field


def describe_batches(batches):
    """What a Python program sees of them."""
    return [
        {"(place)": [batch.epoch, batch.number, batch.state]}
        | {name: describe_field(field) for name, field in batch.items()}
        for batch in batches
    ]
