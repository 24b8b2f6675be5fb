"""Writes the objects of timm's `create_transform` as text."""

import math
from collections.abc import Callable
from typing import Any

from ._errors import UsageError
from ._syntax import call_with

# The operators of RandAugment, less the "Increasing" that some have in one of its policies.
_POLICY = (
    "AutoContrast Equalize Invert Rotate Posterize Solarize SolarizeAdd Color Contrast Brightness"
    " Sharpness ShearX ShearY TranslateXRel TranslateYRel"
)


def _refusal(transform: Any, what: str) -> UsageError:
    return UsageError(f"transform: timm's {type(transform).__name__} isn't supported with {what}")


def _write_crop(crop: Any) -> str:
    if isinstance(crop.interpolation, list | tuple):
        raise _refusal(crop, "interpolation='random': choose 'bicubic' or 'bilinear'")
    names = ("size", "scale", "ratio", "interpolation")
    return call_with("RandomResizedCrop", **{name: getattr(crop, name) for name in names})


def _write_erasing(erasing: Any) -> str:
    if (erasing.min_count, erasing.max_count) != (1, 1) or erasing.num_splits > 1:
        raise _refusal(erasing, "several boxes or splits")
    min_aspect, max_aspect = map(math.exp, erasing.log_aspect_ratio)
    names = ("probability", "min_area", "max_area", "mode")
    values = {name: getattr(erasing, name) for name in names}
    return call_with("RandomErasing", **values, min_aspect=min_aspect, max_aspect=max_aspect)


def _write_rand_augment(augment: Any) -> str:
    names = " ".join(op.name for op in augment.ops)
    if names.replace("Increasing", "") != _POLICY or augment.choice_weights is not None:
        raise _refusal(augment, "weights or other operators than its usual fifteen")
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
    return call_with("rand_augment_transform", config_str=config, hparams=hparams)


# By the object's class.
TIMM_WRITERS: dict[str, Callable[[Any], str]] = {
    "timm.data.transforms.MaybeToTensor": lambda _: "ToTensor()",
    "timm.data.transforms.MaybePILToTensor": lambda _: "PILToTensor()",
    "timm.data.transforms.RandomResizedCropAndInterpolation": _write_crop,
    "timm.data.random_erasing.RandomErasing": _write_erasing,
    "timm.data.auto_augment.RandAugment": _write_rand_augment,
}
