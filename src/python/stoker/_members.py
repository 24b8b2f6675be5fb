"""A transform as a list of members, each of which is translated or else called."""

import copy
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from ._compose import TORCH_CHAINS, transform_text
from ._errors import UsageError
from ._processors import is_image_processor
from ._syntax import class_path

_CHAIN = re.compile(r"torchvision\.transforms\..*\.Compose")
_MIXERS = "MixUp|CutMix|Mixup"
_CHOICE = re.compile(r"torchvision\.transforms\..*\.Random(Apply|Choice|Order)")


class Member(NamedTuple):
    given: Any
    text: str | None  # None: it is called

    def has(self, operators: str) -> bool:
        """Whether its text names an operator that matches."""
        return bool(self.text and re.search(rf"\b({operators})\(", self.text))

    @property
    def mixes(self) -> bool:
        """It takes a batch and its labels."""
        names = (kind.__name__ for kind in type(self.given).__mro__)
        return self.has(_MIXERS) or any(re.fullmatch(_MIXERS, name) for name in names)


def name_of(code: Any) -> str:
    if isinstance(code, partial):
        return name_of(code.func)
    if isinstance(code, _PixelValues):
        return name_of(code.processor)
    return getattr(code, "__qualname__", None) or type(code).__qualname__


@dataclass(frozen=True)
class _PixelValues:
    """Calls a Hugging Face processor for what its translation would give."""

    processor: Any

    def __call__(self, image: Any) -> Any:
        return self.processor(image, return_tensors="pt")["pixel_values"][0]


def _is_altered(thing: Any) -> bool:
    """By a hook, or a method that was replaced on the object itself."""
    own = getattr(thing, "__dict__", {})
    has_hook = own.get("_forward_hooks") or own.get("_forward_pre_hooks")
    methods = ("forward", "transform", "get_params", "make_params")
    return bool(has_hook) or any(callable(own.get(name)) for name in methods)


def _parts(transform: Any) -> list[Any] | None:
    """Of one that only chains them."""
    path = class_path(transform)
    if _is_altered(transform):
        return None
    if isinstance(transform, list | tuple) or path in TORCH_CHAINS:
        return list(transform)
    return list(transform.transforms) if _CHAIN.fullmatch(path) else None


def _holds_altered(transform: Any) -> bool:
    is_choice = _CHOICE.fullmatch(class_path(transform))
    inner = transform.transforms if is_choice else _parts(transform) or ()
    return _is_altered(transform) or any(map(_holds_altered, inner))


def translate(transform: Any) -> str | None:
    """None where only calling it gives its result."""
    try:
        return None if _holds_altered(transform) else transform_text(transform)
    except UsageError:
        if not callable(transform) and _parts(transform) is None:
            raise
        return None


def members_of(transform: Any) -> Iterator[Member]:
    if transform is None:
        return
    parts = _parts(transform)
    if parts is None:
        if class_path(transform).startswith("albumentations."):
            raise UsageError(
                "transform: Albumentations takes named arrays: pass layout='nhwc' and"
                " map_sample=lambda sample: sample | pipeline(image=sample['image'])"
            )
        code = _PixelValues(transform) if is_image_processor(transform) else transform
        yield Member(code, translate(transform))
    for part in parts or ():
        if part is None:
            raise UsageError("transform: its list holds None: leave that out")
        yield from members_of(part)


def text_around(transform: Any, stand_in: Callable[[Any], str]) -> str:
    """Its text, with what `stand_in` gives for each callable, inside random choices too."""
    text = translate(transform)
    if text is not None:
        return text
    if (parts := _parts(transform)) is not None:
        return f"Compose([{', '.join(text_around(part, stand_in) for part in parts)}])"
    if not _CHOICE.fullmatch(class_path(transform)) or _is_altered(transform):
        return stand_in(transform)
    shell = copy.copy(transform)
    vars(shell)["transforms"] = [text_around(part, stand_in) for part in transform.transforms]
    return transform_text(shell)
