"""One running engine: libstoker's loader, with errors as exceptions."""

import ctypes
import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._batch import Batch
from ._errors import Error, UsageError
from ._frameworks import Framework
from ._lease import take_batch
from ._library import AGAIN, OPEN_GIVEN_ORDER, OPEN_IDLE, OPEN_NO_WAIT, CError, COrder, library
from ._pinning import Pinner

# Python runs signal handlers only between calls, and a signal may go to another thread.
_WAIT_MS = 100

Indices = NDArray[np.int64]


class EpochOrder(NamedTuple):
    """As stoker_order."""

    indices: Indices
    carried: int = 0
    batch_ends: Indices | None = None


# A batch, whether it ends its epoch, and what waits for its copy into pinned memory.
_Taken = tuple[Batch, bool, Callable[[], None] | None]


class Engine:
    """For one thread at a time, but any thread may set `cancelled` to end a wait."""

    def __init__(self, words: Sequence[str], given_order: bool, is_idle: bool = False) -> None:
        self._handle: int | None = None
        self._taken = ctypes.c_void_p()
        self._is_taking = False
        self._pinner: Pinner | None = None
        self._ahead: _Taken | None = None  # being pinned during the trainer's step
        self._has_sought = False
        self._roles: dict[str, str | None] = {}
        self._library = library()
        self._error = CError()
        self._lengths: dict[int, int | None] = {}
        self._question: tuple[Any, ...] | None = None
        self.cancelled = False
        self.description: dict[str, Any] = {}
        arguments = (ctypes.c_char_p * (len(words) + 1))(*map(os.fsencode, words))
        flags = OPEN_NO_WAIT | (OPEN_GIVEN_ORDER if given_order else 0)
        flags |= OPEN_IDLE if is_idle else 0
        self._handle = self._open(arguments, flags)

    def _open(self, words: Any, flags: int) -> int:
        handle: int | None = self._library.stoker_open(words, flags, self._error)
        if not handle:
            raise self._error.exception()
        return handle

    def __del__(self) -> None:
        self.close()

    def close(self) -> int:
        """Returns how many batches are still referred to."""
        self.cancelled = True
        self._drop_taken()
        if self._pinner:
            self._pinner.close()
        self._ahead = None
        handle, self._handle = self._handle, None
        return int(self._library.stoker_close(handle)) if handle else 0

    def wait_open(self) -> None:
        self._wait(self._library.stoker_wait_open)
        description = json.loads(self._library.stoker_describe(self._handle))
        self._roles = {name: field.get("role") for name, field in description["fields"].items()}
        self.description = description

    def has_moved(self) -> bool:
        """From where it started."""
        return self._has_sought or bool(self._library.stoker_state(self._handle))

    def next(self, framework: Framework) -> tuple[Batch, bool] | None:
        """The next batch and whether it ends its epoch, or None at the end. Seek after an
        exception, which may have lost a batch."""
        if self._question or self._taken:
            self._settle()
        taken, self._ahead = self._ahead or self._take(framework, wait=True), None
        if taken is None:
            return None
        batch, ends_epoch, finish_pinning = taken
        if finish_pinning:
            self._ahead = self._take(framework, wait=False)
            finish_pinning()
        return batch, ends_epoch

    def _take(self, framework: Framework, wait: bool) -> _Taken | None:
        """Without `wait` a failure is passed over, since libstoker repeats it."""
        stoker_next, release = self._library.stoker_next, self._library.stoker_batch_release
        try:
            self._is_taking = True
            if wait:
                self._wait(stoker_next, self._taken)
            elif not self.cancelled:
                stoker_next(self._handle, 0, self._taken, None)
            if not self._taken:
                return None
            batch, ends_epoch, is_pinned = take_batch(self._taken, release, framework, self._roles)
        finally:
            self._is_taking = False
        if is_pinned and not self._pinner and framework.can_pin():
            self._pinner = Pinner(framework)
        return batch, ends_epoch, self._pinner.start(batch) if self._pinner else None

    def epoch_batches(self, epoch: int) -> int | None:
        if self.description["batches"] is None:
            return None
        if epoch not in self._lengths:
            self._lengths = {epoch: self.count_epoch(epoch)}
        return self._lengths[epoch]

    def count_epoch(self, epoch: int) -> int | None:
        """It asks each time, so it serves an order that was just given too."""
        count = ctypes.c_int64()
        self._ask(self._library.stoker_epoch_batches, epoch, count)
        return None if count.value < 0 else count.value

    def order_batches(self, length: int, carried: int, is_batched: bool) -> int:
        """For a sampler or batch sampler of that length."""
        order = COrder(count=carried + length, carried=carried, batch_count=length * is_batched)
        count = ctypes.c_int64()
        self._ask(self._library.stoker_order_batches, order, count)
        return count.value

    def read_classes(self) -> Indices:
        classes, count = ctypes.POINTER(ctypes.c_int64)(), ctypes.c_size_t()
        self._ask(self._library.stoker_classes, classes, count)
        return np.ctypeslib.as_array(classes, (count.value,)).copy()

    def seek(self, state: str) -> None:
        self._move(self._library.stoker_seek, state.encode())

    def seek_epoch(self, epoch: int) -> None:
        self._move(self._library.stoker_seek_epoch, epoch)

    def follow_order(self, epoch: int, order: EpochOrder, state: str | None) -> Indices:
        """Returns what rollover carries into the next epoch."""
        given = COrder(np.ctypeslib.as_ctypes(order.indices), order.indices.size, order.carried)
        if order.batch_ends is not None:
            given.batch_ends = np.ctypeslib.as_ctypes(order.batch_ends)
            given.batch_count = order.batch_ends.size
        leftover = COrder()
        text = state.encode() if state else None
        self._move(self._library.stoker_follow_order, epoch, given, text, leftover)
        return np.array(leftover.indices[: leftover.count], np.int64)

    def _move(self, *call: Any) -> None:
        self._has_sought, self._ahead = True, None
        self._ask(*call)

    def _ask(self, *call: Any) -> None:
        self._settle()
        self._question = call
        try:
            self._wait(*call)
        except Error:
            self._question = None
            raise
        self._question = None

    def _drop_taken(self) -> None:
        """A signal handler that uses the loader runs inside `next`, which still needs the batch."""
        if self._taken and not self._is_taking:
            taken, self._taken.value = self._taken.value, None
            self._library.stoker_batch_release(taken)

    def _settle(self) -> None:
        """An interrupt may have left a batch behind, or a question that the engine will answer."""
        self._drop_taken()
        if self._question:
            with suppress(Error):
                self._wait(*self._question)
            self._question = None

    def _wait(self, function: Any, *arguments: Any) -> None:
        status = AGAIN
        while status == AGAIN:
            if self.cancelled:
                raise UsageError("the loader is closed: make a new one")
            status = function(self._handle, _WAIT_MS, *arguments, self._error)
        if status < 0:
            raise self._error.exception()
