"""Writes torchvision's and timm's transform objects as the text that the engine parses.

An object is read by its exact class, since a subclass may do anything. Its arguments are the
attributes named after its constructor's parameters; the engine refuses a value it can't honour.
"""

import enum
import inspect
import json
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ._errors import UsageError

_TORCHVISION = frozenset(
    """
    AugMix AutoAugment CenterCrop ClampBoundingBoxes ColorJitter Compose ConvertBoundingBoxFormat
    ConvertImageDtype CutMix FiveCrop GaussianBlur GaussianNoise Grayscale Identity JPEG MixUp
    Normalize PILToTensor Pad RGB RandAugment RandomAdjustSharpness RandomAffine RandomApply
    RandomAutocontrast RandomChannelPermutation RandomChoice RandomCrop RandomEqualize RandomErasing
    RandomGrayscale RandomHorizontalFlip RandomInvert RandomIoUCrop RandomOrder RandomPerspective
    RandomPhotometricDistort RandomPosterize RandomResize RandomResizedCrop RandomRotation
    RandomShortestSize RandomSolarize RandomVerticalFlip RandomZoomOut Resize SanitizeBoundingBoxes
    ScaleJitter TenCrop ToDtype ToImage ToPILImage ToPureTensor ToTensor TrivialAugmentWide
    """.split()  # noqa: SIM905
)

# The operators of timm's RandAugment, less the "Increasing" that some have in one of its policies.
_TIMM_POLICY = (
    "AutoContrast Equalize Invert Rotate Posterize Solarize SolarizeAdd Color Contrast Brightness"
    " Sharpness ShearX ShearY TranslateXRel TranslateYRel"
)


def transform_text(transform: Any) -> str:
    """Takes text, a transform object, or a list of either."""
    return ",\n".join(_steps(transform))


def _class_path(thing: Any) -> str:
    return f"{type(thing).__module__}.{type(thing).__name__}"


def _steps(transform: Any) -> list[str]:
    """Lists and containers that only chain their members are flattened."""
    path = _class_path(transform)
    if isinstance(transform, str):
        return [transform]
    if isinstance(transform, list | tuple) or path in _TORCH_CHAINS:
        return [step for member in transform for step in _steps(member)]
    if path == "torchvision.transforms._presets.ImageClassification":
        return _weights_steps(transform)
    if path in _TIMM:
        return [_TIMM[path](transform)]
    name = type(transform).__name__
    if not path.startswith("torchvision.transforms.") or name not in _TORCHVISION:
        what = getattr(transform, "__qualname__", path)
        raise UsageError(
            f"transform: {what} is Python code that the engine can't run: use the operators that"
            " `stoker env --operators` lists, apply it to the batch, or write it as a plug-in"
        )
    if name == "Compose":
        return _steps(transform.transforms)
    return [_call(name, _arguments(transform))]


def _weights_steps(preset: Any) -> list[str]:
    """What `transforms()` gives for the weights of a torchvision classifier."""
    return [
        _call_with("Resize", size=preset.resize_size, interpolation=preset.interpolation),
        _call_with("CenterCrop", size=preset.crop_size),
        "ToTensor()",
        _call_with("Normalize", mean=preset.mean, std=preset.std),
    ]


def _members(transforms: Any) -> str:
    """A container's list, in which a member that is a chain stays one member."""
    chains = (_steps(member) or ["Identity()"] for member in transforms)
    texts = (steps[0] if len(steps) == 1 else f"Compose([{', '.join(steps)}])" for steps in chains)
    return f"[{', '.join(texts)}]"


def _arguments(transform: Any) -> dict[str, str]:
    """Those that differ from their defaults."""
    arguments = {}
    for name, parameter in inspect.signature(type(transform)).parameters.items():
        if name == "transforms":
            arguments[name] = _members(transform.transforms)
            continue
        where = f"{type(transform).__name__}'s {name}"
        text = _literal(_attribute(transform, name, parameter.default), where)
        if parameter.default is parameter.empty or text != _literal(parameter.default, where):
            arguments[name] = text
    return arguments


def _attribute(transform: Any, name: str, default: Any) -> Any:
    """Undoes what the constructors do to some of their arguments."""
    if name == "labels_getter" and not hasattr(transform, name):
        getter = transform._labels_getter
        return default if getter.__name__ == "_find_labels_default_heuristic" else getter
    kind = type(transform).__name__
    stored_as = "options" if (kind, name) == ("RandomIoUCrop", "sampler_options") else name
    if not hasattr(transform, stored_as):
        raise UsageError(f"transform: this torchvision's {kind} hides its {name}: pass it as text")
    value = getattr(transform, stored_as)
    if kind == "ColorJitter" and value is None:
        return default
    is_v2 = ".v2." in _class_path(transform)
    if (kind, name, is_v2) == ("RandomCrop", "padding", True) and value is not None:
        left, right, top, bottom = value
        return left, top, right, bottom
    if (kind, name, is_v2) == ("RandomErasing", "value", True):
        return "random" if value is None else value[0] if len(value) == 1 else value
    if (kind, name) == ("Resize", "size") and isinstance(value, list | tuple) and len(value) == 1:
        return value[0]
    return value


def _literal(value: Any, where: str) -> str:
    if isinstance(value, enum.Enum):
        return _literal(value.value, where)
    if isinstance(value, type) and value.__module__.startswith("torchvision.tv_tensors"):
        return f"tv_tensors.{value.__name__}"
    if hasattr(value, "__array__"):
        # By way of text, so that a float32 0.485 stays 0.485.
        array = np.asarray(value)
        return _literal(
            (array.astype(str).astype(float) if array.dtype.kind == "f" else array).tolist(), where
        )
    if isinstance(value, str):
        return json.dumps(value)
    if isinstance(value, bool | int | float | None):
        return repr(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(_literal(item, where) for item in value)}]"
    if isinstance(value, dict):
        pairs = (f"{_literal(key, where)}: {_literal(item, where)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if _class_path(value) == "torch.dtype":
        return str(value)
    raise UsageError(f"transform: {where} is {value!r}, which the engine can't take: leave it out")


def _call(name: str, arguments: dict[str, str]) -> str:
    return f"{name}({', '.join(f'{key}={text}' for key, text in arguments.items())})"


def _call_with(name: str, **values: Any) -> str:
    return _call(name, {key: _literal(value, f"{name}'s {key}") for key, value in values.items()})


def _refuse_timm(transform: Any, what: str) -> UsageError:
    return UsageError(f"transform: timm's {type(transform).__name__} isn't supported with {what}")


def _timm_crop(crop: Any) -> str:
    if isinstance(crop.interpolation, list | tuple):
        raise _refuse_timm(crop, "interpolation='random': choose 'bicubic' or 'bilinear'")
    names = ("size", "scale", "ratio", "interpolation")
    return _call_with("RandomResizedCrop", **{name: getattr(crop, name) for name in names})


def _timm_erasing(erasing: Any) -> str:
    if (erasing.min_count, erasing.max_count) != (1, 1) or erasing.num_splits > 1:
        raise _refuse_timm(erasing, "several boxes or splits")
    min_aspect, max_aspect = map(math.exp, erasing.log_aspect_ratio)
    names = ("probability", "min_area", "max_area", "mode")
    values = {name: getattr(erasing, name) for name in names}
    return _call_with("RandomErasing", **values, min_aspect=min_aspect, max_aspect=max_aspect)


def _timm_rand_augment(augment: Any) -> str:
    names = " ".join(op.name for op in augment.ops)
    if names.replace("Increasing", "") != _TIMM_POLICY or augment.choice_weights is not None:
        raise _refuse_timm(augment, "weights or other operators than its usual fifteen")
    op = augment.ops[0]
    parts = {
        "m": op.magnitude,
        "n": augment.num_layers,
        "p": op.prob,
        "mstd": min(op.magnitude_std, 101),  # above 100 is timm's spelling of infinity
        "inc": int("Increasing" in names),
        "mmax": op.magnitude_max,
    }
    config = "rand" + "".join(f"-{key}{n}" for key, n in parts.items() if n is not None)
    used = ("img_mean", "interpolation", "translate_pct")
    hparams = {name: op.hparams[name] for name in used if name in op.hparams}
    return _call_with("rand_augment_transform", config_str=config, hparams=hparams)


_TORCH_CHAINS = ("torch.nn.modules.container.Sequential", "torch.nn.modules.container.ModuleList")

_TIMM: dict[str, Callable[[Any], str]] = {
    "timm.data.transforms.MaybeToTensor": lambda _: "ToTensor()",
    "timm.data.transforms.MaybePILToTensor": lambda _: "PILToTensor()",
    "timm.data.transforms.RandomResizedCropAndInterpolation": _timm_crop,
    "timm.data.random_erasing.RandomErasing": _timm_erasing,
    "timm.data.auto_augment.RandAugment": _timm_rand_augment,
}
