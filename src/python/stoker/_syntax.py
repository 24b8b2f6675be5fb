"""Python values and calls as the text that the engine's transform parser reads."""

import enum
import json
from typing import Any

import numpy as np

from ._errors import UsageError


def class_path(thing: Any) -> str:
    return f"{type(thing).__module__}.{type(thing).__name__}"


def ancestor_paths(thing: Any) -> set[str]:
    return {f"{kind.__module__}.{kind.__name__}" for kind in type(thing).__mro__}


def literal(value: Any, where: str) -> str:
    """`where` names the value in an error."""
    if isinstance(value, enum.Enum):
        return literal(value.value, where)
    if isinstance(value, type) and value.__module__.startswith("torchvision.tv_tensors"):
        return f"tv_tensors.{value.__name__}"
    if hasattr(value, "__array__"):
        # By way of text, so that a float32 0.485 stays 0.485.
        array = np.asarray(value)
        return literal(
            (array.astype(str).astype(float) if array.dtype.kind == "f" else array).tolist(), where
        )
    if isinstance(value, str):
        return json.dumps(value)
    if isinstance(value, bool | int | float | None):
        return repr(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(literal(item, where) for item in value)}]"
    if isinstance(value, dict):
        pairs = (f"{literal(key, where)}: {literal(item, where)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if class_path(value) == "torch.dtype":
        return str(value)
    raise UsageError(f"transform: {where} is {value!r}, which the engine can't take: leave it out")


def call(name: str, arguments: dict[str, str]) -> str:
    return f"{name}({', '.join(f'{key}={text}' for key, text in arguments.items())})"


def call_with(name: str, /, **values: Any) -> str:
    return call(name, {key: literal(value, f"{name}'s {key}") for key, value in values.items()})
