"""The forms in which torchvision hands an image from one transform to the next."""

import importlib
import re
import sys
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ._errors import UsageError
from ._frameworks import BFLOAT16_BITS, DTYPES, Framework, Torch
from ._native import Array

_MODES = {1: "L", 3: "RGB"}
_HELD_TYPES = frozenset(DTYPES.values())
_CASTS = re.compile(
    r"#.*|\b(ToTensor|ToImage|PILToTensor|ToPureTensor|ToPILImage|Normalize"
    r"|(?:ToDtype|ConvertImageDtype)(?=(\([^,)]*uint8)?))\b"
)


class Form(NamedTuple):
    is_tensor: bool = False  # or else a PIL image
    is_float: bool = False
    is_marked: bool = False  # as a tv_tensors.Image

    def after(self, text: str) -> "Form":
        """What those operators make of it."""
        form = self
        for name, to_bytes in _CASTS.findall(text):
            if name == "ToPILImage":
                form = Form()
            elif name in ("ToTensor", "PILToTensor"):
                form = form if form.is_tensor else Form(True, name == "ToTensor")
            elif name in ("ToImage", "ToPureTensor"):
                form = Form(form.is_tensor or name == "ToImage", form.is_float, name == "ToImage")
            elif name:
                form = Form(True, not to_bytes, form.is_marked)
        return form

    @property
    def opening(self) -> str:
        """Tells the planner, which starts from a PIL image, that the values have this form."""
        return "ToImage(), " * self.is_tensor


@cache
def pillow() -> Any:
    try:
        return importlib.import_module("PIL.Image")
    except ImportError:
        raise UsageError("Python code before ToTensor gets PIL images: install Pillow") from None


def is_picture(value: Any) -> bool:
    module = sys.modules.get("PIL.Image")
    return module is not None and isinstance(value, module.Image)


def is_torch(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_marked(value: Any) -> bool:
    """As one of torchvision's tv_tensors."""
    return type(value).__module__.startswith("torchvision.tv_tensors")


def as_numpy(value: Any) -> Array | None:
    """The memory of an array or a plain tensor on the host, in a type that a batch can hold."""
    if type(value) in (np.ndarray, np.memmap):
        return np.asarray(value) if value.dtype in _HELD_TYPES else None
    if not is_torch(value):
        return None
    torch = sys.modules["torch"]
    if type(value) is not torch.Tensor and not is_marked(value):
        return None
    try:
        if value.dtype is torch.bfloat16:
            return value.view(torch.int16).numpy().view(BFLOAT16_BITS)  # type: ignore[no-any-return]
        return as_numpy(value.numpy())
    except (TypeError, RuntimeError):  # on a GPU, sparse, or with a gradient
        return None


def as_tensor(array: Array, marked: bool = False) -> Any:
    """PyTorch's, if the script has imported it."""
    if "torch" not in sys.modules:
        return Framework().wrap(array)
    tensor = Torch().wrap(array)
    module = sys.modules.get("torchvision.tv_tensors")
    return tensor.as_subclass(module.Image) if marked and module else tensor


def picture_of(pixels: Array) -> Any:
    """A copy, from bytes by row, column and channel."""
    height, width, channels = pixels.shape
    if channels == 3 and pixels[..., 0].flags.c_contiguous:
        return pillow().merge("RGB", [pillow().fromarray(pixels[..., i]) for i in range(3)])
    return pillow().frombytes(_MODES[channels], (width, height), np.ascontiguousarray(pixels).data)


def give(pixels: Array, form: Form) -> Any:
    """A copy in that form, from values by row, column and channel. They stay an array where no
    PIL image can hold them."""
    if form.is_tensor:
        return as_tensor(pixels.transpose(2, 0, 1).copy(), form.is_marked)
    is_photo = pixels.dtype == np.uint8 and pixels.shape[2] in _MODES
    return picture_of(pixels) if is_photo else pixels.copy()


def take(value: Any, expected: Form) -> tuple[Array, Form] | None:
    """The values of a gray or RGB image by row, column and channel, and the form that it has. An
    array stands for a PIL image, unless it stands for an `expected` tensor for want of PyTorch."""
    if is_picture(value):
        if value.mode not in _MODES.values() or 0 in value.size:
            return None
        flat = np.frombuffer(value.tobytes(), np.uint8)
        return flat.reshape(value.height, value.width, -1), Form()
    array = as_numpy(value)
    if array is None or array.ndim not in (2, 3) or array.size == 0:
        return None
    is_tensor = is_torch(value) or (expected.is_tensor and "torch" not in sys.modules)
    if is_tensor and (array.ndim == 2 or (is_marked(value) and type(value).__name__ != "Image")):
        return None
    pixels = array.transpose(1, 2, 0) if is_tensor else np.atleast_3d(array)
    is_float = is_tensor and array.dtype == np.float32
    if pixels.shape[2] not in _MODES or not (is_float or array.dtype == np.uint8):
        return None
    return pixels, Form(is_tensor, is_float, is_marked(value))
