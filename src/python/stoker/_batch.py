"""One batch, and the fields that its tensors make."""

from collections.abc import Callable, Iterator
from itertools import count, pairwise, takewhile
from typing import Any

import numpy as np

from ._errors import UsageError
from ._frameworks import Framework
from ._targets import targets_of

PAIR = ("image", "label")


def is_worth_copying(size: int, batch_size: int) -> bool:
    """A tensor that shares its batch's memory keeps all of it. Loops keep labels for a whole epoch,
    so a tensor that is a small part of the batch's bytes gets memory of its own."""
    return size * 64 <= batch_size


class Batch:
    """Fields by name, as in `batch["image"]`. It unpacks as `(image, label)`.

    A ragged field is a list with an item for each row, and with several views `image` is the list
    of them. The label is None where the source has none. An array keeps its memory for as long as
    it lives, whatever becomes of the batch and the loader.
    """

    __slots__ = (
        "__weakref__",
        "_fields",
        "_framework",
        "_roles",
        "_tensors",
        "epoch",
        "number",
        "state",
    )

    def __init__(
        self,
        tensors: dict[str, Any],
        framework: Framework,
        epoch: int,
        number: int,
        state: str,
        roles: dict[str, str | None] | None = None,
    ) -> None:
        self._roles = roles or {}
        self._tensors: dict[str, Any] | None = tensors
        self._fields: dict[str, Any] = {}
        self._framework = framework
        self.epoch = epoch
        self.number = number
        self.state = state

    def __getitem__(self, key: str | int | slice) -> Any:
        if not isinstance(key, str):
            return tuple(self)[key]
        field = self.get(key)
        if field is None:
            raise KeyError(f"the batch has no {key!r}, only {', '.join(self.keys())}; see emit=")
        return field

    def get(self, name: str, default: Any = None) -> Any:
        field = self._fields.get(name)
        if field is None:
            field = self._make_field(name)
            if field is None:
                return default
            self._fields[name] = field
        return field

    @property
    def targets(self) -> list[Any]:
        """A dict of each row's objects, for torchvision; with views, such a list for each."""
        return targets_of(self.get)

    def __contains__(self, name: object) -> bool:
        tensors = self._live()
        return any(f"{name}{suffix}" in tensors for suffix in ("", ".values", ".0", ".0.values"))

    def keys(self) -> list[str]:
        """The fields. A ragged one's tensors, `X.values` and `X.offsets`, may be asked for too."""
        return [name.removesuffix(".values") for name in self._live() if not _cuts_rows(name)]

    def items(self) -> list[tuple[str, Any]]:
        names = self.keys()
        return [(name, self[name]) for name in names]

    def __iter__(self) -> Iterator[Any]:
        return iter((self.get("image"), self.get("label")))

    def __len__(self) -> int:
        return len(PAIR)

    def to(self, device: Any, non_blocking: bool = False) -> "Batch":
        """The same batch on `device`. Text and the offsets of ragged fields stay on the host."""
        framework = self._framework
        target = framework.find_device(device)
        tensors = {
            name: tensor.copy() if self._stays_on_host(name) else self[name]
            for name, tensor in self._live().items()
        }
        moved = Batch(tensors, framework, self.epoch, self.number, self.state, self._roles)
        moved._replace_arrays(lambda array: framework.move(array, target, non_blocking))
        return moved

    def release(self) -> None:
        """Lets go of the memory now, from any thread. Using the batch afterwards raises."""
        self._tensors = None
        self._fields = {}

    def __enter__(self) -> "Batch":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def __reduce__(self) -> tuple[Any, ...]:
        place = self.epoch, self.number, self.state
        return Batch, (self._live(), self._framework, *place, self._roles)

    def __repr__(self) -> str:
        contents = "released" if self._tensors is None else ", ".join(self.keys())
        return f"<stoker.Batch {self.number} of epoch {self.epoch}: {contents}>"

    def _live(self) -> dict[str, Any]:
        tensors = self._tensors
        if tensors is None:
            raise UsageError(
                f"batch {self.number} of epoch {self.epoch} was released: take its arrays before"
                " that, or pass it out of its scope with scope.keep(batch)"
            )
        return tensors

    def _make_field(self, name: str) -> Any:
        tensors = self._live()
        if name in tensors:
            field = tensors[name]
            return field if isinstance(field, list | dict) else self._framework.wrap(field)
        if f"{name}.values" in tensors:
            return self._split_rows(name)
        views = takewhile(self.__contains__, (f"{name}.{view}" for view in count()))
        return [self[view] for view in views] or None

    def _replace_arrays(self, replace: Callable[[Any], Any]) -> None:
        """Before any field is made. Text and the offsets of ragged fields stay."""
        self._tensors = {
            name: tensor if self._stays_on_host(name) else self._replace_in(tensor, replace)
            for name, tensor in self._live().items()
        }

    def _replace_in(self, field: Any, replace: Callable[[Any], Any]) -> Any:
        """What Python code has listed may be anything."""
        if type(field) in (list, tuple):
            return type(field)(self._replace_in(part, replace) for part in field)
        if isinstance(field, dict):
            return {key: self._replace_in(part, replace) for key, part in field.items()}
        return replace(self._framework.wrap(field)) if hasattr(field, "__dlpack__") else field

    def _stays_on_host(self, name: str) -> bool:
        return _cuts_rows(name) or self._is_text(name)

    def _is_text(self, name: str) -> bool:
        tensors = self._live()
        values = tensors[name]
        return (
            name.endswith(".values")
            and isinstance(values, np.ndarray)
            and (values.dtype, values.ndim) == (np.uint8, 1)
            and name.removesuffix("values") + "shapes" not in tensors
        )

    def _split_rows(self, name: str) -> list[Any]:
        tensors = self._live()
        bounds = list(pairwise(tensors[f"{name}.offsets"].tolist()))
        if self._is_text(f"{name}.values"):
            data = tensors[f"{name}.values"].data
            return _decode(name, self._roles.get(name), [bytes(data[a:b]) for a, b in bounds])
        values = self[f"{name}.values"]
        rows = [values[start:end] for start, end in bounds]
        if f"{name}.shapes" not in tensors:
            return rows
        shapes = tensors[f"{name}.shapes"].tolist()
        return [row.reshape(shape) for row, shape in zip(rows, shapes, strict=True)]


class Collated(Batch):
    """Holds the place of a batch that is no Batch: the loop yields its `value`."""

    __slots__ = ("value",)

    def __init__(self, value: Any, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.value = value


def _cuts_rows(name: str) -> bool:
    return name.endswith((".offsets", ".shapes"))


def _decode(name: str, role: str | None, rows: list[bytes]) -> list[Any]:
    """A field without a role is text if it is UTF-8. A key may be any file name."""
    if role == "text":
        return [row.decode() for row in rows]
    if role == "bytes" or name == "bytes":
        return rows
    try:
        return [row.decode(errors="surrogateescape" if name == "key" else "strict") for row in rows]
    except UnicodeDecodeError:
        return rows
