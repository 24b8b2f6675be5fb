"""A loader's place among its epochs, and the engine that is kept there."""

import os
import threading
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from ._batch import Batch
from ._engine import Engine
from ._errors import EngineError, UsageError
from ._frameworks import Framework
from ._keywords import FileOption, command_words, group_words, write_files
from ._order import EpochOrder, GivenOrder

_STATE_VERSION = 1


class Place(NamedTuple):
    """In `epoch`: behind the batch that had `state`, or without one at the start."""

    epoch: int
    state: str | None = None


class _LastBatch(NamedTuple):
    epoch: int
    batch: int
    state: str
    ends_epoch: bool


class Cursor:
    """Holds `lock` around every use of the engine. It can go on with a new engine at any moment:
    after a fork, a pickling, a death or a change of ranks."""

    def __init__(self, sources: list[str], options: dict[str, Any], order: GivenOrder | None):
        self.sources = sources
        self.options = options
        self.order = order
        self.upcoming: Place | None = None  # of the next loop; None: where the engine starts
        self.running: Place | None = None  # of the loop under way
        self._loaded: Place | None = None  # from load_state, until a loop begins
        self._last: _LastBatch | None = None
        self._epoch_order: EpochOrder | None = None
        self._last_digest: int | None = None  # of the given order that `_last` came from
        self._content_hash: str | None = None  # of the source, where `state` may not tell it apart
        self._unreleased: int | None = None  # set by close
        self._forget_engine()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | dict.fromkeys(("_pid", "_lock", "_engine", "_files", "running"))

    def _forget_engine(self) -> None:
        self._pid: int | None = os.getpid()
        self._lock = threading.RLock()
        self._engine: Engine | None = None
        self._engine_at: Place | None = None
        self._group: list[str] = []
        self._files: TemporaryDirectory[str] | None = None

    @property
    def lock(self) -> threading.RLock:
        if self._pid != os.getpid():
            self._forget_engine()
        return self._lock

    def close(self) -> int:
        lock = self.lock
        if engine := self._engine:
            engine.cancelled = True
        with lock:
            if self._unreleased is None:
                self._unreleased = self._stop_engine()
            return self._unreleased

    def _options_with_files(self) -> dict[str, Any]:
        if not any(isinstance(value, FileOption) for value in self.options.values()):
            return self.options
        self._files = TemporaryDirectory(prefix="stoker-")
        return write_files(self.options, Path(self._files.name))

    def _remove_files(self) -> None:
        """The engine reads them only while it opens."""
        if self._files:
            self._files.cleanup()
            self._files = None

    def _stop_engine(self) -> int:
        self._remove_files()
        engine, self._engine = self._engine, None
        return engine.close() if engine else 0

    def _open_engine(self) -> Engine:
        if self._unreleased is not None:
            raise UsageError("the loader is closed: make a new one")
        if self._engine is None:
            self._group = group_words()
            words = self._group + command_words(self.sources, self._options_with_files())
            self._engine = Engine(words, self.order is not None)
        engine = self._engine
        if not engine.description:
            try:
                engine.wait_open()
            except Exception:
                self._stop_engine()
                raise
            self._remove_files()
            self._engine_at = None if self.order else Place(engine.description["start_epoch"])
        return engine

    def describe(self) -> dict[str, Any]:
        """Scripts ask for a length before they join their process group, so this looks again."""
        with self.lock:
            if group_words() not in ([], self._group):
                self._stop_engine()
            return self._open_engine().description

    def count_batches(self, epoch: int) -> int | None:
        with self.lock:
            description = self.describe()
            if self.order:
                return self.order.count_batches(epoch, description)
            return self._open_engine().epoch_batches(epoch)

    def upcoming_place(self) -> Place:
        return self.upcoming or Place(self.describe()["start_epoch"])

    def set_epoch(self, epoch: int) -> None:
        if self._loaded and self._loaded.epoch == epoch:
            self.upcoming = self._loaded
        elif not self.upcoming or self.upcoming.epoch != epoch:
            self.upcoming = Place(epoch)

    @staticmethod
    def _check_content(saved: str | None, description: dict[str, Any]) -> None:
        if saved and description.get("content_hash", saved) != saved:
            raise UsageError(
                "the state was saved with another source, or its samples have changed; restore"
                " that, or start afresh"
            )

    def begin_loop(self) -> None:
        description = self.describe()
        self._check_content(self._content_hash, description)
        self._content_hash = description.get("content_hash")
        place = self.upcoming_place()
        if 0 < float(self.options["epochs"]) <= place.epoch:
            _warn(f"this loop is empty, since epochs={self.options['epochs']}: leave that out")
        if self.order:
            self._epoch_order = self.order.read(place.epoch, description)
            last = self._last
            is_midway = place.state and last and last.epoch == place.epoch and not last.ends_epoch
            if is_midway and self._last_digest not in (None, self._epoch_order.digest):
                _warn(
                    f"{self.order.keyword} gave another order than before the checkpoint, so this"
                    " epoch repeats some samples and misses others: seed it by the epoch, or pass"
                    " a Subset with shuffle=True"
                )
            self._engine_at = None
            if self._epoch_order.longest_batch() > description["batch_size"]:
                self.options["batch_size"] = self._epoch_order.longest_batch() * 5 // 4
                self._stop_engine()
        self.running, self.upcoming, self._loaded = place, Place(place.epoch + 1), None

    def advance(self, framework: Framework) -> Batch | None:
        """The running loop's next batch. After an exception the loop is where it was."""
        place = self.running
        if place is None:
            return None
        try:
            taken = self._take(self._open_engine(), place, framework)
        except EngineError:
            self._stop_engine()
            raise
        if taken is None or taken[0].epoch != place.epoch:
            self.running = None
            # After a resume with larger batches, what is left of this epoch opens the next.
            rolls_over = taken and self.describe()["last_batch"] == "rollover"
            if rolls_over and self.upcoming == Place(place.epoch + 1):
                self.upcoming = Place(place.epoch + 1, place.state)
            return None
        batch, ends_epoch = taken
        self.running = None if ends_epoch else Place(place.epoch, batch.state)
        self._engine_at = self.running or Place(place.epoch + 1)
        self._last = _LastBatch(place.epoch, batch.number, batch.state, ends_epoch)
        if self._epoch_order:
            self._last_digest = self._epoch_order.digest
        return batch

    def _take(
        self, engine: Engine, place: Place, framework: Framework
    ) -> tuple[Batch, bool] | None:
        standing, self._engine_at = self._engine_at, None
        if standing != place:
            self._seek(engine, place)
        taken = engine.next(framework)
        # A tail that an epoch discarded may fill a batch after a resume with smaller ones.
        while taken and taken[0].epoch < place.epoch:
            taken = engine.next(framework)
        return taken

    def _seek(self, engine: Engine, place: Place) -> None:
        if self._epoch_order:
            engine.set_order(place.epoch, self._epoch_order.indices, self._epoch_order.batch_ends)
        elif place.state is None:
            engine.seek_epoch(place.epoch)
        if place.state is not None:
            engine.seek(place.state)

    def save_state(self) -> dict[str, Any]:
        saved: dict[str, Any] = {"version": _STATE_VERSION}
        if self._last is None:
            return saved | {"epoch": self.upcoming.epoch if self.upcoming else 0, "state": None}
        if self._content_hash:
            saved["content_hash"] = self._content_hash
        if self._last_digest is not None:
            saved["order_digest"] = self._last_digest
        if self.order and self.order.carried:
            saved["carried"] = [[epoch, one.tolist()] for epoch, one in self.order.carried.items()]
        return saved | self._last._asdict()

    def load_state(self, saved: Any) -> None:
        epoch, last = _parse_state(saved)
        place = Place(epoch, last.state if last else None)
        with self.lock:
            if last and not self.order:
                engine = self._open_engine()
                self._check_content(saved.get("content_hash"), engine.description)
                standing, self._engine_at = self._engine_at, None
                try:
                    engine.seek(last.state)
                except UsageError:
                    self._engine_at = standing
                    raise
                self._engine_at = place
            if self.order:
                self._last_digest = saved.get("order_digest")
                pairs = saved.get("carried", ())
                self.order.carried = {number: np.array(one, np.int64) for number, one in pairs}
            self._content_hash = saved.get("content_hash")
            self.running, self.upcoming, self._loaded, self._last = None, place, place, last
            if last and last.ends_epoch:
                self.upcoming = Place(epoch + 1, None if self.order else last.state)


def _warn(message: str) -> None:
    """From begin_loop, at the line of the caller's `for`."""
    warnings.warn(f"stoker: {message}", stacklevel=4)


def _parse_state(saved: Any) -> tuple[int, _LastBatch | None]:
    try:
        if saved["version"] == _STATE_VERSION:
            has_batch = saved["state"] is not None
            last = _LastBatch(*(saved[key] for key in _LastBatch._fields)) if has_batch else None
            return int(saved["epoch"]), last
    except (KeyError, TypeError):
        raise UsageError(
            "load_state_dict takes what state_dict returned; a batch's state goes in resume="
        ) from None
    raise UsageError(f"the saved state is version {saved['version']}: upgrade this package")
