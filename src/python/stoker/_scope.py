"""Releases batches at the end of a `with` block."""

from weakref import WeakSet

from ._batch import Batch
from ._errors import UsageError


class Scope:
    """Releases, at its end, the batches that its loader yielded inside it. Scopes nest."""

    def __init__(self, open_scopes: list["Scope"]) -> None:
        self._open_scopes = open_scopes
        self._enclosing: Scope | None = None
        self._batches: WeakSet[Batch] = WeakSet()

    def __enter__(self) -> "Scope":
        self._enclosing = self._open_scopes[-1] if self._open_scopes else None
        self._open_scopes.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._open_scopes.remove(self)
        while self._batches:
            self._batches.pop().release()

    def add(self, batch: Batch) -> Batch:
        """Has one more batch released at the end, such as the result of `batch.to`."""
        self._batches.add(batch)
        return batch

    def keep(self, batch: Batch) -> Batch:
        """Passes a batch to the enclosing scope, or from the outermost to the caller."""
        if batch not in self._batches:
            raise UsageError(f"{batch!r} wasn't taken in this scope")
        self._batches.remove(batch)
        return self._enclosing.add(batch) if self._enclosing else batch
