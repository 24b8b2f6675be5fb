"""`stoker.compile`: a transform that runs natively wherever it is called."""

import io
import os
import random
import sys
from collections import deque
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from ._errors import DataError, UsageError
from ._frameworks import DTYPE_BY_NUMBER
from ._images import Form, as_tensor, is_picture, is_torch, picture_of, pillow, take
from ._members import Member, members_of, name_of
from ._native import Array, NativeError, array_at, native, pixels_of

_FILES = (str, bytes, bytearray, memoryview, os.PathLike)
_MOST_RECYCLED, _MOST_RECYCLED_BYTES = 1024, 192 << 20  # a batch's worth
_SEED_STEP = 0x9E3779B97F4A7C15

Place = Callable[[tuple[int, ...], Any], Array]  # gives room of a shape and a type


class _Recycler:
    """Arrays that are used again once nothing refers to them. Under DataLoader, malloc returns each
    batch's samples to the kernel, and the next would fault them in again."""

    def __init__(self) -> None:
        self._lent: deque[Array] = deque([np.empty(0)])
        self._unused = sys.getrefcount(self._lent[0])
        self._lent.clear()

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Array:
        lent = self._lent
        is_free = lent and sys.getrefcount(lent[0]) == self._unused
        array = lent.popleft() if is_free else None
        if array is None or (array.shape, array.dtype) != (shape, dtype) or not array.flags.carray:
            array = np.empty(shape, dtype)
        lent.append(array)
        if len(lent) * array.nbytes > _MOST_RECYCLED_BYTES or len(lent) > _MOST_RECYCLED:
            lent.popleft()
        return array


class Plan:
    """Compiled operators, with their scratch memory. For one thread at a time."""

    def __init__(
        self, text: str, channels: int = 3, planar: bool = True, is_float: bool = False
    ) -> None:
        self._handle = None
        self._native, self._error, self._planar = native(), NativeError(), planar
        self._handle = self._native.stoker_python_compile(
            text.encode(), channels, is_float, planar, self._error
        )
        if not self._handle:
            raise self._error.exception()
        result = self._native.stoker_python_result(self._handle).contents
        self.has_views, self.only_rescales = result.has_views, result.only_rescales
        views = result.views[: result.view_count]
        self._views = [(view, _Recycler() if view.width else None) for view in views]

    def __del__(self) -> None:
        if self._handle:
            self._native.stoker_python_discard(self._handle)

    def _shape(self, view: Any) -> tuple[int, ...]:
        sides = view.height, view.width
        return (view.channels, *sides) if self._planar else (*sides, view.channels)

    def run(self, source: bytes | Array, seed: int) -> list[Array]:
        """Takes a file, or values by row, column and channel. Returns each view."""
        made = []
        for view, arrays in self._views:
            room = arrays.empty(self._shape(view), DTYPE_BY_NUMBER[view.dtype]) if arrays else None
            view.data = None if room is None else room.ctypes.data
            made.append(room)
        given = (
            (source, len(source), None)
            if isinstance(source, bytes)
            else (None, 0, pixels_of(source))
        )
        if not self._native.stoker_python_run(self._handle, *given, seed, self._error):
            raise self._error.exception()
        return [
            array_at(view.data, self._shape(view), DTYPE_BY_NUMBER[view.dtype]).copy()
            if room is None
            else room
            for room, (view, _) in zip(made, self._views, strict=True)
        ]

    def rescale(self, planes: Array, place: Place | None = None) -> Array:
        planes = np.ascontiguousarray(planes)
        out = (place or np.empty)(planes.shape, planes.dtype)
        arguments = planes.ctypes.data, out.ctypes.data, planes[0].size, place is not None
        self._native.stoker_python_rescale(self._handle, *arguments)
        return out


def _unloaded_file(picture: Any) -> bytes | None:
    """Of a PIL image that was opened and no more."""
    if not getattr(picture, "tile", None) or picture.format not in ("JPEG", "MPO", "PNG"):
        return None
    if picture.mode not in ("RGB", "L") or picture.decoderconfig or picture.tell():
        return None
    if getattr(picture, "fp", None) is None:
        return None
    picture.fp.seek(0)
    return picture.fp.read()  # type: ignore[no-any-return]


def _read(file: Any) -> bytes:
    if not isinstance(file, str | os.PathLike):
        return bytes(file)
    with open(file, "rb", buffering=0) as opened:
        return opened.readall()


class _Run:
    """Translated members in a row. They are called on a value that the engine can't take."""

    def __init__(self, members: list[Member], form: Form) -> None:
        self._members, self._form = members, form
        self._text = ",\n".join(member.text or "" for member in members)
        self._makes_tuple = any(member.has("FiveCrop|TenCrop") for member in members)
        self._idle: dict[tuple[Form, int], tuple[list[Plan], Form] | None] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _Run, (self._members, self._form)

    def _apply(
        self,
        source: bytes | Array,
        form: Form,
        channels: int,
        seed: int,
        is_array: bool = False,
        place: Place | None = None,
    ) -> Any:
        """None where there is no plan for it."""
        if (form, channels) not in self._idle:
            self._idle[form, channels] = [], form.after(self._text)
        if (entry := self._idle[form, channels]) is None:
            return None
        idle, after = entry
        try:
            plan = idle.pop()
        except IndexError:
            try:
                plan = Plan(form.opening + self._text, channels, after.is_tensor, form.is_float)
            except UsageError:
                self._idle[form, channels] = None
                return None
        try:
            if form.is_float and plan.only_rescales and not isinstance(source, bytes):
                views = [plan.rescale(source.transpose(2, 0, 1), place)]
                if place:
                    return views[0]
            else:
                views = plan.run(source, seed)
        finally:
            idle.append(plan)
        if after.is_tensor:
            views = [as_tensor(view, after.is_marked) for view in views]
        elif is_array and "ToPILImage" not in self._text:
            views = [view[..., 0] if view.shape[2] == 1 else view for view in views]
        else:
            views = [picture_of(view) for view in views]
        return (tuple(views) if self._makes_tuple else views) if plan.has_views else views[0]

    def _decode(self, value: Any, seed: int) -> tuple[Any, Any]:
        """The result for a file; or None, and the image as Pillow reads it."""
        is_file = isinstance(value, _FILES)
        data = _read(value) if is_file else _unloaded_file(value) if is_picture(value) else None
        try:
            if data is not None:
                channels = 3 if is_file or value.mode == "RGB" else 1
                if (result := self._apply(data, Form(), channels, seed)) is not None:
                    return result, None
        except DataError as error:
            return None, _open(value, error) if is_file else value
        return None, _open(value) if is_file else value

    def __call__(self, value: Any, seed: int, place: Place | None = None) -> Any:
        result, value = (None, value) if is_torch(value) else self._decode(value, seed)
        if result is None and (taken := take(value, self._form)):
            pixels, form = taken
            is_array = isinstance(value, np.ndarray)
            result = self._apply(pixels, form, pixels.shape[2], seed, is_array, place)
        return self._call(value, seed) if result is None else result

    @cached_property
    def _each(self) -> list["_Run"]:
        texts = (member.text or "" for member in self._members)
        forms = accumulate(texts, Form.after, initial=self._form)
        return [_Run([member], form) for member, form in zip(self._members, forms, strict=False)]

    def _call(self, value: Any, seed: int) -> Any:
        if len(self._members) > 1:
            for alone in self._each:
                value = alone(value, seed := _next_seed(seed))
            return value
        given = self._members[0].given
        if callable(given):
            return given(value)
        if is_picture(value) and value.mode != "RGB":
            return self(value.convert("RGB"), seed)
        raise UsageError(
            f"transform: {self._text} can't take {_describe(value)}: it takes gray or RGB images of"
            " bytes, or tensors of float32; move it before the Python code"
        )


def _describe(value: Any) -> str:
    shaped = f" of {value.dtype} {tuple(value.shape)}" if hasattr(value, "shape") else ""
    return f"a {type(value).__name__}{shaped}"


def _open(file: Any, first_error: DataError | None = None) -> Any:
    """As an ImageFolder does."""
    is_path = isinstance(file, str | os.PathLike)
    try:
        with pillow().open(file if is_path else io.BytesIO(file)) as picture:
            return picture.convert("RGB")
    except Exception as error:
        name = os.fspath(file) if is_path else "the image's bytes"
        raise DataError(f"{name}: {first_error or error}") from error


def _next_seed(seed: int) -> int:
    return (seed + _SEED_STEP) % 2**64


def _draw_seed() -> int:
    torch = sys.modules.get("torch")
    if torch is None:
        return random.getrandbits(64)
    return int(torch.empty((), dtype=torch.int64, device="cpu").random_())


class Compiled:
    """Takes a path, a file's bytes, a PIL image, an array or a tensor. `called` names the members
    that stay in Python. With targets beside the image, all of them are called."""

    def __init__(self, members: list[Member], form: Form) -> None:
        self.members = [member.given for member in members]
        self.texts = [member.text for member in members]
        self.called: list[str] = []
        self._stages: list[Any] = []
        run: list[Member] = []
        start = form
        for member in members:
            if run and not self._fits([*run, member], start):
                self._stages.append(_Run(run, start))
                run, start = [], form
            if not run and self.called and member.has("^Normalize"):  # the code made floats
                start = form = Form(True, True, form.is_marked)
            if run or self._fits([member], start, must=not callable(member.given)):
                run.append(member)
                form = form.after(member.text or "")
            else:
                self._stages.append(member.given)
                self.called.append(name_of(member.given))
                start = form = form.after(member.text or "")
        if run:
            self._stages.append(_Run(run, start))
        self.form = form  # of its result, as far as its operators tell

    @staticmethod
    def _fits(run: list[Member], form: Form, must: bool = False) -> bool:
        if run[-1].text is None:
            return False
        text = form.opening + ",\n".join(member.text or "" for member in run)
        try:
            Plan(text, is_float=form.is_float)
        except UsageError as error:
            if must and form.is_float:
                raise UsageError(
                    f"transform: {run[-1].text} can't follow Python code that works on floats: move"
                    " it before that code, or pass torchvision's object, which is then called"
                ) from error
            if must:
                raise
            return False
        return True

    def __call__(self, image: Any, *targets: Any) -> Any:
        if not targets:
            return self.run(image, None)
        values = _open(image) if isinstance(image, _FILES) else image, *targets
        for code in self.members:
            if not callable(code):
                raise UsageError(f"compile: as text, {code} takes an image alone: pass its object")
            values = code(*values)
        return values

    def run(
        self, value: Any, seed: int | None, opens_files: bool = True, place: Place | None = None
    ) -> Any:
        """Without `opens_files`, a first member that is called gets a path or bytes as they are.
        A last stage that only rescales writes to `place`, and returns that array as it is."""
        is_native = self._stages and isinstance(self._stages[0], _Run)
        if opens_files and isinstance(value, _FILES) and not is_native:
            value = _open(value)
        for stage in self._stages:
            if isinstance(stage, _Run):
                seed = _draw_seed() if seed is None else _next_seed(seed)
                value = stage(value, seed, place if stage is self._stages[-1] else None)
            else:
                value = stage(value)
        return value


def compile(transform: Any) -> Compiled:
    """A picklable callable that returns what `transform` would, from a path, a file's bytes, a PIL
    image or an array. It decodes only the crop, and releases the GIL. Its draws are seeded from
    PyTorch's generator, or from `random` where PyTorch isn't imported."""
    return Compiled(list(members_of(transform)), Form())
