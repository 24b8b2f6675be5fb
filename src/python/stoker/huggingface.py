"""accelerate's Accelerator and transformers' Trainer, which here also take a stoker.Loader.

Each imports its library when it is first asked for.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._accelerate import Accelerator
    from ._trainer import Trainer

__all__ = ["Accelerator", "Trainer"]

_MODULES = {"Accelerator": "._accelerate", "Trainer": "._trainer"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name], __package__), name)
