"""Arrays of NumPy, PyTorch and JAX that share a batch's memory."""

import importlib
import importlib.util
import sys
from functools import cached_property
from typing import Any

import numpy as np

from ._errors import UsageError

# NumPy has no bfloat16, so inside the package its bits travel under a marked type.
BFLOAT16_BITS = np.dtype("<u2", metadata={"bfloat16": True})

# By their names in the stream, in the order of stoker_dtype.
DTYPES: dict[str, np.dtype[Any]] = {
    "U8": np.dtype("u1"),
    "F32": np.dtype("<f4"),
    "F16": np.dtype("<f2"),
    "BF16": BFLOAT16_BITS,
    "BOOL": np.dtype("?"),
    "I8": np.dtype("i1"),
    "I16": np.dtype("<i2"),
    "I32": np.dtype("<i4"),
    "I64": np.dtype("<i8"),
    "U16": np.dtype("<u2"),
    "U32": np.dtype("<u4"),
    "U64": np.dtype("<u8"),
    "F64": np.dtype("<f8"),
}
DTYPE_BY_NUMBER = list(DTYPES.values())


def _require(module: str, framework: str) -> Any:
    try:
        return sys.modules.get(module) or importlib.import_module(module)
    except ImportError as error:
        raise UsageError(f"framework={framework!r} needs {module}: {error}") from error


class Framework:
    """NumPy's. It has no devices, so what lies on one stays a DLPack object."""

    name = "numpy"

    def __reduce__(self) -> tuple[Any, ...]:
        return framework_named, (self.name,)

    def wrap(self, tensor: Any) -> Any:
        """Takes an ndarray, a DLPack object, or an array of this framework."""
        if not isinstance(tensor, np.ndarray) or not tensor.dtype.metadata:
            return tensor
        if importlib.util.find_spec("ml_dtypes"):
            return tensor.view(importlib.import_module("ml_dtypes").bfloat16)
        return (tensor.astype("<u4") << 16).view("<f4")

    def find_device(self, device: Any) -> Any:
        """The framework's own object for "cpu", "cuda", "cuda:N" or "auto"."""
        if str(device) not in ("cpu", "auto"):
            raise UsageError(f"NumPy arrays can't go to {device}: pass framework='torch' or 'jax'")
        return "cpu"

    def move(self, array: Any, device: Any, non_blocking: bool) -> Any:
        return array

    def receive(self, lent: Any) -> Any:
        """What a batch keeps of a DLPack object in GPU memory, on arrival."""
        return lent

    def can_pin(self) -> bool:
        """Whether it has pinned memory of its own, which `empty_pinned` gives."""
        return False

    def empty_pinned(self, like: Any) -> Any:
        raise NotImplementedError


class Torch(Framework):
    name = "torch"

    def __init__(self) -> None:
        self._torch = _require("torch", self.name)

    def wrap(self, tensor: Any) -> Any:
        if isinstance(tensor, np.ndarray):
            if tensor.dtype.metadata:
                return self._torch.from_numpy(tensor.view("<i2")).view(self._torch.bfloat16)
            return self._torch.from_numpy(tensor)
        return tensor

    def find_device(self, device: Any) -> Any:
        if device == "auto":
            device = "cuda" if self._torch.cuda.is_available() else "cpu"
        found = self._torch.device("cuda", device) if isinstance(device, int) else device
        found = self._torch.device(found)
        if found.type == "cuda" and not self._torch.cuda.is_available():
            raise UsageError(f"device={device!r}: PyTorch sees no GPU; use 'cpu' or 'auto'")
        return found

    def move(self, array: Any, device: Any, non_blocking: bool) -> Any:
        return array.to(device, non_blocking=non_blocking)

    def receive(self, lent: Any) -> Any:
        """`record_stream` guards only PyTorch's own memory, so the batch is copied into that.
        from_dlpack tells libstoker of the current stream, which is the one that copies."""
        return self._torch.from_dlpack(lent).clone()

    def can_pin(self) -> bool:
        return bool(self._torch.cuda.is_available())

    def empty_pinned(self, like: Any) -> Any:
        with self._torch.inference_mode(False):  # the tensor is for a later step
            return self._torch.empty(like.shape, dtype=like.dtype, device="cpu", pin_memory=True)


class Jax(Framework):
    name = "jax"

    def __init__(self) -> None:
        self._jax = _require("jax", self.name)

    @cached_property
    def _host(self) -> Any:
        """Not asked for sooner: that would start JAX before the script has configured it."""
        return self.find_device("cpu")

    def wrap(self, tensor: Any) -> Any:
        if isinstance(tensor, np.ndarray):
            return self._jax.device_put(super().wrap(tensor), self._host, may_alias=True)
        if isinstance(tensor, self._jax.Array):
            return tensor
        # On a GPU, XLA lets go of borrowed memory once the work that reads it is queued, on a
        # stream that it doesn't name. So it gets a copy, which is done before the batch can end.
        borrowed = self._jax.dlpack.from_dlpack(tensor)
        return self._jax.numpy.array(borrowed, copy=True).block_until_ready()

    def find_device(self, device: Any) -> Any:
        if not isinstance(device, str):
            return device
        kind, _, number = device.partition(":")
        try:
            return self._jax.local_devices(backend=None if kind == "auto" else kind)[
                int(number or 0)
            ]
        except (RuntimeError, IndexError, ValueError) as error:
            raise UsageError(f"device={device!r}: JAX has none; use 'cpu' or 'auto'") from error

    def move(self, array: Any, device: Any, non_blocking: bool) -> Any:
        return self._jax.device_put(array, device)


_FRAMEWORKS = {kind.name: kind for kind in (Framework, Torch, Jax)}


def framework_named(name: str) -> Framework:
    if name not in _FRAMEWORKS:
        raise UsageError(f"framework={name!r} is none of {', '.join(_FRAMEWORKS)}")
    return _FRAMEWORKS[name]()
