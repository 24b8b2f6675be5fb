"""Writes transform objects as the text that the engine parses.

An object is read by its exact class, since a subclass may do anything. Its arguments are the
attributes named after its constructor's parameters; the engine refuses a value it can't honour.
"""

import inspect
from typing import Any

from ._errors import UsageError
from ._processors import is_image_processor, processor_steps
from ._syntax import call, call_with, class_path, literal
from ._timm import OPEN_CLIP_CHANCES, TIMM_WRITERS, is_open_clips_rgb

_TORCHVISION = frozenset(
    """
    AugMix AutoAugment CenterCrop ClampBoundingBoxes ClampKeyPoints ColorJitter Compose
    ConvertBoundingBoxFormat ConvertImageDtype CutMix FiveCrop GaussianBlur GaussianNoise Grayscale
    Identity JPEG MixUp Normalize PILToTensor Pad RGB RandAugment RandomAdjustSharpness RandomAffine
    RandomApply RandomAutocontrast RandomChannelPermutation RandomChoice RandomCrop RandomEqualize
    RandomErasing RandomGrayscale RandomHorizontalFlip RandomInvert RandomIoUCrop RandomOrder
    RandomPerspective RandomPhotometricDistort RandomPosterize RandomResize RandomResizedCrop
    RandomRotation RandomShortestSize RandomSolarize RandomVerticalFlip RandomZoomOut Resize
    SanitizeBoundingBoxes SanitizeKeyPoints ScaleJitter TenCrop ToDtype ToImage ToPILImage
    ToPureTensor ToTensor TrivialAugmentWide
    """.split()  # noqa: SIM905
)

TORCH_CHAINS = ("torch.nn.modules.container.Sequential", "torch.nn.modules.container.ModuleList")


def transform_text(transform: Any) -> str:
    """Takes text, a transform object, or a list of either."""
    return ",\n".join(_steps(transform))


def _steps(transform: Any) -> list[str]:
    """Lists and containers that only chain their members are flattened."""
    path = class_path(transform)
    if isinstance(transform, str):
        return [transform]
    if isinstance(transform, list | tuple) or path in TORCH_CHAINS:
        return [step for member in transform for step in _steps(member)]
    if path == "torchvision.transforms._presets.ImageClassification":
        return _weights_steps(transform)
    if path == "stoker._compiled.Compiled" and not transform.called:
        return list(transform.texts)
    if path in TIMM_WRITERS:
        return [TIMM_WRITERS[path](transform)]
    if path in OPEN_CLIP_CHANCES:
        return [f"RandomApply({_members([transform.transf])}, p={float(transform.p)})"]
    if is_open_clips_rgb(transform):
        return ["RGB()"]
    if is_image_processor(transform):
        return processor_steps(transform)
    name = type(transform).__name__
    if not path.startswith("torchvision.transforms.") or name not in _TORCHVISION:
        what = getattr(transform, "__qualname__", path)
        raise UsageError(f"transform: {what} is neither text, nor a list, nor callable")
    if name == "Compose":
        return _steps(transform.transforms)
    return [call(name, _arguments(transform))]


def _weights_steps(preset: Any) -> list[str]:
    """What `transforms()` gives for the weights of a torchvision classifier."""
    return [
        call_with("Resize", size=preset.resize_size, interpolation=preset.interpolation),
        call_with("CenterCrop", size=preset.crop_size),
        "ToTensor()",
        call_with("Normalize", mean=preset.mean, std=preset.std),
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
        text = literal(_attribute(transform, name, parameter.default), where)
        if parameter.default is parameter.empty or text != literal(parameter.default, where):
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
    is_v2 = ".v2." in class_path(transform)
    if (kind, name, is_v2) == ("RandomCrop", "padding", True) and value is not None:
        left, right, top, bottom = value
        return left, top, right, bottom
    if (kind, name, is_v2) == ("RandomErasing", "value", True):
        return "random" if value is None else value[0] if len(value) == 1 else value
    if (kind, name) == ("Resize", "size") and isinstance(value, list | tuple) and len(value) == 1:
        return value[0]
    return value
