"""One running engine: libstoker's loader, with errors as exceptions."""

import ctypes
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._batch import Batch
from ._errors import Error, UsageError
from ._frameworks import Framework
from ._lease import take_batch
from ._library import AGAIN, END, OPEN_GIVEN_ORDER, OPEN_NO_WAIT, CError, library

# Python runs signal handlers only between calls, and a signal may go to another thread.
_WAIT_MS = 100

Indices = NDArray[np.int64]


class Engine:
    """For one thread at a time, but any thread may set `cancelled` to end a wait."""

    def __init__(self, words: Sequence[str], given_order: bool) -> None:
        self._handle: int | None = None
        self._taken = ctypes.c_void_p()
        self._is_taking = False
        self._library = library()
        self._error = CError()
        self._lengths: dict[int, int] = {}
        self._question: tuple[Any, ...] | None = None
        self.cancelled = False
        self.description: dict[str, Any] = {}
        arguments = (ctypes.c_char_p * (len(words) + 1))(*map(os.fsencode, words))
        flags = OPEN_NO_WAIT | (OPEN_GIVEN_ORDER if given_order else 0)
        self._handle = self._library.stoker_open(arguments, flags, self._error)
        if not self._handle:
            raise self._error.exception()

    def __del__(self) -> None:
        self.close()

    def close(self) -> int:
        """Returns how many batches are still referred to."""
        self.cancelled = True
        self._drop_taken()
        handle, self._handle = self._handle, None
        return int(self._library.stoker_close(handle)) if handle else 0

    def wait_open(self) -> None:
        self._wait(self._library.stoker_wait_open)
        self.description = json.loads(self._library.stoker_describe(self._handle))

    def next(self, framework: Framework) -> tuple[Batch, bool] | None:
        """The next batch and whether it ends its epoch, or None at the end."""
        if self._question or self._taken:
            self._settle()
        try:
            self._is_taking = True
            if self._wait(self._library.stoker_next, self._taken) == END:
                return None
            return take_batch(self._taken, self._library.stoker_batch_release, framework)
        finally:
            self._is_taking = False

    def epoch_batches(self, epoch: int) -> int | None:
        if self.description["batches"] is None:
            return None
        if epoch not in self._lengths:
            count = ctypes.c_int64()
            self._ask(self._library.stoker_epoch_batches, epoch, count)
            self._lengths = {epoch: count.value}
        return self._lengths[epoch]

    def seek(self, state: str) -> None:
        self._ask(self._library.stoker_seek, state.encode())

    def seek_epoch(self, epoch: int) -> None:
        self._ask(self._library.stoker_seek_epoch, epoch)

    def set_order(self, epoch: int, indices: Indices, batch_ends: Indices | None) -> None:
        ends = (None, 0) if batch_ends is None else (batch_ends.ctypes, batch_ends.size)
        self._ask(self._library.stoker_set_order, epoch, indices.ctypes, indices.size, *ends)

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

    def _wait(self, function: Any, *arguments: Any) -> int:
        status = AGAIN
        while status == AGAIN:
            if self.cancelled:
                raise UsageError("the loader is closed: make a new one")
            status = function(self._handle, _WAIT_MS, *arguments, self._error)
        if status < 0:
            raise self._error.exception()
        return status
