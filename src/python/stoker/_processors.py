"""Writes Hugging Face's image processors as text, with the rounding of each one's backend."""

import sys
from typing import Any

from ._errors import UsageError
from ._syntax import call_with

_BACKENDS = "transformers.image_processing_backends"
_CONVNEXT = ("ConvNextImageProcessor", "ConvNextImageProcessorPil")
_CONVNEXT_CROPS_BELOW = 384

# By Pillow's code for the filter.
_FILTERS = {
    "pil": {0: "nearest", 1: "lanczos", 2: "bilinear", 3: "bicubic", 4: "box", 5: "hamming"},
    "torchvision": {1: "torch-lanczos", 2: "torch-bilinear", 3: "torch-bicubic"},
}
_CROP_ROUNDING = {"pil": "floor", "torchvision": "trunc"}


def is_image_processor(thing: Any) -> bool:
    utilities = sys.modules.get("transformers.image_processing_utils")
    return utilities is not None and isinstance(thing, utilities.BaseImageProcessor)


def processor_steps(processor: Any) -> list[str]:
    """What gives its `pixel_values`."""
    _refuse_own_code(processor)
    if getattr(processor, "do_pad", None) or getattr(processor, "device", None):
        raise _refusal(processor, "do_pad or a device")
    settings = processor._merge_and_standardize_kwargs()
    steps = ["RGB()"] if settings["do_convert_rgb"] else []
    if settings["do_resize"]:
        steps += _resizing_steps(processor, settings)
    if settings["do_center_crop"]:
        steps.append(_crop(processor, settings["crop_size"].height, settings["crop_size"].width))
    return steps + _value_steps(settings)


def _refusal(processor: Any, what: str) -> UsageError:
    return UsageError(f"transform: {type(processor).__name__} isn't supported with {what}")


def _refuse_own_code(processor: Any) -> None:
    """Most processors only set the defaults of a backend, which does the work."""
    kind = type(processor)
    is_stock = kind.__module__.startswith("transformers.models.")
    if not is_stock or [base.__module__ for base in kind.__bases__] != [_BACKENDS]:
        raise _refusal(processor, "code of its own")
    members = vars(processor) if kind.__name__ in _CONVNEXT else {**vars(kind), **vars(processor)}
    for name, member in members.items():
        is_method = callable(member) or hasattr(member, "__get__")
        if is_method and name not in ("__init__", "valid_kwargs"):
            raise _refusal(processor, f"its own {name}")


def _resizing_steps(processor: Any, settings: dict[str, Any]) -> list[str]:
    resample = 2 if settings["resample"] is None else settings["resample"]
    interpolation = _FILTERS[processor.backend].get(resample)
    if interpolation is None:
        raise _refusal(processor, f"resample={resample!r}")

    def resize(size: Any) -> str:
        return call_with("Resize", size=size, interpolation=interpolation)

    size, is_convnext = dict(settings["size"]), type(processor).__name__ in _CONVNEXT
    if size.keys() == {"height", "width"} and not is_convnext:
        return [resize((size["height"], size["width"]))]
    if size.keys() != {"shortest_edge"}:
        raise _refusal(processor, f"size={size}")
    side = size["shortest_edge"]
    if not is_convnext:
        return [resize(side)]
    if side >= _CONVNEXT_CROPS_BELOW:
        return [resize((side, side))]
    return [resize(int(side / settings["crop_pct"])), _crop(processor, side, side)]


def _crop(processor: Any, height: int, width: int) -> str:
    rounding = _CROP_ROUNDING[processor.backend]
    return call_with("CenterCropOrPad", size=(height, width), rounding=rounding)


def _value_steps(settings: dict[str, Any]) -> list[str]:
    factor = settings["rescale_factor"] if settings["do_rescale"] else 1
    if factor == 1 / 255:
        steps = ["ToTensor()"]
    elif settings["do_rescale"] or settings["do_normalize"]:
        steps = [
            "PILToTensor()",
            "ToDtype(float32)",
            call_with("Normalize", mean=0, std=1 / factor),
        ]
    else:
        steps = ["PILToTensor()"]
    if settings["do_normalize"]:
        steps.append(call_with("Normalize", mean=settings["image_mean"], std=settings["image_std"]))
    return steps
