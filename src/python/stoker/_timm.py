"""Writes timm's transforms, its Mixup, and open_clip's transforms as text."""

import math
import sys
from collections.abc import Callable, Iterable
from typing import Any

from ._errors import UsageError
from ._syntax import call, call_with, class_path, literal

# The operators of RandAugment, less the "Increasing" that some have in one of its policies.
_USUAL_CHANGES = (
    "AutoContrast Equalize Invert Rotate Posterize* Solarize* SolarizeAdd Color* Contrast*"
    " Brightness* Sharpness* ShearX ShearY TranslateXRel TranslateYRel"
)
_OTHER_CHANGES = "PosterizeOriginal TranslateX TranslateY Desaturate GaussianBlur GaussianBlurRand"
_PLAIN, _INCREASING = (_USUAL_CHANGES.replace("*", word).split() for word in ("", "Increasing"))
_CHANGES = frozenset((*_PLAIN, *_INCREASING, *_OTHER_CHANGES.split()))

_POLICIES = "timm.data.auto_augment"
_BILINEAR_OR_BICUBIC = [2, 3]  # Pillow's codes
_UNIFORM = 101  # as magnitude_std: above 100 is timm's spelling of infinity
_MOST_ERASED_BOXES = 8


def _refusal(transform: Any, what: str) -> UsageError:
    return UsageError(f"transform: timm's {type(transform).__name__} isn't supported with {what}")


def _attributes(thing: Any, names: str) -> dict[str, Any]:
    return {name: getattr(thing, name) for name in names.split()}


def _listed(texts: Iterable[str]) -> str:
    return f"[{', '.join(texts)}]"


def _with_filter(name: str, interpolation: Any, **values: Any) -> str:
    """Several filters are a choice among them, as interpolation="random" is."""
    if not isinstance(interpolation, list | tuple):
        return call_with(name, **values, interpolation=interpolation)
    return f"RandomChoice({_listed(_with_filter(name, one, **values) for one in interpolation)})"


def _write_crop(crop: Any) -> str:
    ranges = {"scale": sorted(crop.scale), "ratio": sorted(crop.ratio)}
    return _with_filter("RandomResizedCrop", crop.interpolation, size=crop.size, **ranges)


def _write_keep_ratio(resize: Any) -> str:
    values = _attributes(resize, "size longest random_scale_prob random_aspect_prob")
    if hasattr(resize, "random_scale_area"):
        values["random_scale_area"] = resize.random_scale_area
    elif resize.random_aspect_prob > 0:
        raise UsageError("transform: open_clip's ResizeKeepRatio has a random aspect of its own")
    for name in ("random_scale_range", "random_aspect_range"):
        values[name] = sorted(getattr(resize, name))
    return _with_filter("ResizeKeepRatio", resize.interpolation, **values)


def _write_crop_or_pad(crop: Any) -> str:
    mode = getattr(crop, "padding_mode", "constant")
    return call_with(type(crop).__name__, size=crop.size, fill=crop.fill, padding_mode=mode)


def _write_erasing(erasing: Any) -> str:
    if erasing.num_splits > 1 and erasing.probability > 0:
        raise _refusal(erasing, "splits")
    if not 1 <= erasing.min_count <= erasing.max_count <= _MOST_ERASED_BOXES:
        raise _refusal(erasing, f"other counts than 1 to {_MOST_ERASED_BOXES}")
    min_aspect, max_aspect = map(math.exp, erasing.log_aspect_ratio)
    values = _attributes(erasing, "probability min_area max_area min_count max_count")
    values["mode"] = "pixel" if erasing.per_pixel else "rand" if erasing.rand_color else "const"
    return call_with("RandomErasing", **values, min_aspect=min_aspect, max_aspect=max_aspect)


def _write_mixup(mixup: Any) -> str:
    if mixup.mode in ("elem", "pair"):
        raise _refusal(mixup, f"mode={mixup.mode!r}: apply it to each batch in the loop")
    names = "mixup_alpha cutmix_alpha cutmix_minmax switch_prob correct_lam label_smoothing"
    return call_with(
        "Mixup",
        **_attributes(mixup, names + " num_classes"),
        prob=mixup.mix_prob if mixup.mixup_enabled else 0,
        multi_label=getattr(mixup, "multi_label", False),
    )


def _read_change(op: Any) -> dict[str, Any]:
    """The arguments of an AugmentOp, from the attributes that it goes by when it is called."""
    timm = sys.modules[_POLICIES]
    is_stock = class_path(op) == f"{_POLICIES}.AugmentOp" and op.name in _CHANGES
    if not is_stock or op.aug_fn is not timm.NAME_TO_OP[op.name] or not _has_own_levels(op):
        raise UsageError(f"transform: {op!r} in timm's policy is none of its usual changes")
    hparams = {name: op.hparams[name] for name in op.hparams if name.startswith("translate_")}
    hparams |= {"img_mean": op.kwargs["fillcolor"], "interpolation": op.kwargs["resample"]}
    draws_filter = isinstance(hparams["interpolation"], list | tuple)
    if draws_filter and sorted(hparams.pop("interpolation")) != _BILINEAR_OR_BICUBIC:
        raise _refusal(op, "a choice of other filters than bilinear and bicubic")
    if _UNIFORM - 1 < op.magnitude_std < math.inf:
        raise _refusal(op, "a magnitude_std above 100")
    hparams["magnitude_std"] = max(min(op.magnitude_std, _UNIFORM), 0)
    hparams["magnitude_max"] = op.magnitude_max
    return {"name": op.name, "prob": op.prob, "magnitude": op.magnitude, "hparams": hparams}


def _has_own_levels(op: Any) -> bool:
    """Some are partial functions, which a copy of the policy holds copies of."""
    given, usual = op.level_fn, sys.modules[_POLICIES].LEVEL_TO_ARG[op.name]
    return all(
        getattr(given, part, given) == getattr(usual, part, usual) for part in ("func", "keywords")
    )


def _write_change(op: Any) -> str:
    return call_with("AugmentOp", **_read_change(op))


def _write_rand_augment(augment: Any) -> str:
    changes = [_read_change(op) for op in augment.ops]
    ops, count = _listed(map(_write_change, augment.ops)), augment.num_layers
    if augment.choice_weights is not None:
        weights = literal(list(augment.choice_weights), "RandAugment's choice_weights")
        return call("RandomSubset", {"transforms": ops, "count": str(count), "p": weights})
    names, first = [change.pop("name") for change in changes], changes[0]
    if names not in (_PLAIN, _INCREASING) or any(change != first for change in changes):
        return f"Compose([RandomChoice({ops})] * {count})"
    parts = {"m": first["magnitude"], "n": count, "p": first["prob"], "inc": int(names != _PLAIN)}
    config = "rand" + "".join(f"-{key}{number}" for key, number in parts.items())
    return call_with("rand_augment_transform", config_str=config, hparams=first["hparams"])


def _write_auto_augment(augment: Any) -> str:
    chains = (f"Compose({_listed(map(_write_change, chain))})" for chain in augment.policy)
    return f"RandomChoice({_listed(chains)})"


def _write_aug_mix(mix: Any) -> str:
    values = _attributes(mix, "alpha width blended") | {"depth": mix.depth if mix.depth > 0 else -1}
    texts = {name: literal(value, f"AugMixAugment's {name}") for name, value in values.items()}
    return call("AugMixAugment", {"ops": _listed(map(_write_change, mix.ops))} | texts)


def _write_mode(convert: Any) -> str:
    if convert.mode != "RGB":
        raise UsageError(f"transform: open_clip's MaybeConvertMode has the mode {convert.mode!r}")
    return "RGB()"


def _write_cast(dtype: Any, scale: bool) -> str:
    if str(dtype) not in ("torch.uint8", "torch.float32", "torch.float16", "torch.bfloat16"):
        raise UsageError(f"transform: the engine makes no {dtype}")
    return f"Compose([PILToTensor(), ToDtype({dtype}, scale={scale})])"


# By the object's class.
TIMM_WRITERS: dict[str, Callable[[Any], str]] = {
    "timm.data.transforms.MaybeToTensor": lambda _: "ToTensor()",
    "timm.data.transforms.MaybePILToTensor": lambda _: "PILToTensor()",
    "timm.data.transforms.ToTensor": lambda cast: _write_cast(cast.dtype, scale=False),
    "timm.data.transforms.RandomResizedCropAndInterpolation": _write_crop,
    "timm.data.transforms.ResizeKeepRatio": _write_keep_ratio,
    "timm.data.transforms.CenterCropOrPad": _write_crop_or_pad,
    "timm.data.transforms.RandomCropOrPad": _write_crop_or_pad,
    "timm.data.transforms.TrimBorder": lambda trim: call_with("Pad", padding=-trim.border_size),
    "timm.data.random_erasing.RandomErasing": _write_erasing,
    "timm.data.mixup.Mixup": _write_mixup,
    f"{_POLICIES}.AugmentOp": _write_change,
    f"{_POLICIES}.RandAugment": _write_rand_augment,
    f"{_POLICIES}.AutoAugment": _write_auto_augment,
    f"{_POLICIES}.AugMixAugment": _write_aug_mix,
    "open_clip.transform.ResizeKeepRatio": _write_keep_ratio,
    "open_clip.transform.CenterCropOrPad": _write_crop_or_pad,
    "open_clip.transform.MaybeConvertMode": _write_mode,
    "open_clip.transform.MaybeToTensor": lambda _: _write_cast("torch.float32", scale=True),
}

# These apply their `transf` with the chance `p`.
OPEN_CLIP_CHANCES = ("open_clip.transform.color_jitter", "open_clip.transform.gray_scale")


def is_open_clips_rgb(function: Any) -> bool:
    name = getattr(function, "__module__", None), getattr(function, "__qualname__", None)
    return name == ("open_clip.transform", "_convert_to_rgb")
