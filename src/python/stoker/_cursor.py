"""A loader's place among its epochs, and the engine that is kept there."""

import os
import threading
import warnings
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from . import _pytorch
from ._batch import Batch
from ._engine import Engine, EpochOrder, Indices
from ._errors import DataError, EngineError, Lesson, UsageError
from ._frameworks import Framework
from ._keywords import FileOption, SourceWord, command_words, write_files, write_sources
from ._order import GivenOrder
from ._program import Program
from ._samples import Samples

_STATE_VERSION = 1
_NO_INDICES = np.empty(0, np.int64)


class Place(NamedTuple):
    """In `epoch`: behind the batch that had `state`, or without one at the start."""

    epoch: int
    state: str | None = None


class _OrderNotes(NamedTuple):
    """What a checkpoint needs of an order that Python gave."""

    digest: int | None
    carried: dict[int, Indices]  # by rollover, into its epoch and into the next


class _LastBatch(NamedTuple):
    epoch: int  # its loop's
    batch: int
    state: str
    ends_epoch: bool
    notes: _OrderNotes | None
    content_hash: str | None  # of the source, where `state` may not tell it from another


class Cursor:
    """Holds `lock` around every use of the engine. It can go on with a new engine at any moment:
    after a fork, a pickling, a death or a change of ranks.

    An interrupt may come at any call, so what must change together does so in one assignment.
    """

    def __init__(
        self,
        sources: list[SourceWord],
        options: dict[str, Any],
        order: GivenOrder | None,
        program: Program,
    ):
        self.sources = sources
        self.options = options
        self.order = order
        self.program = program
        self.opens_idle = False  # for a caller that may yet skip the first batches
        self.upcoming: Place | None = None  # of the next loop; None: where the engine starts
        self.running: Place | None = None  # of the loop under way; `upcoming` until it yields
        self._loaded: Place | None = None  # from load_state, until a loop yields
        self._last: _LastBatch | None = None
        self._epoch_order: EpochOrder | None = None
        self._notes: _OrderNotes | None = None  # of the latest order that the engine got
        self._unreleased: int | None = None  # set by close
        self._forget_engine()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | dict.fromkeys(("_pid", "_lock", "_engine", "_files", "running"))

    def _forget_engine(self) -> None:
        self._pid: int | None = os.getpid()
        self._lock = threading.RLock()
        self._engine: Engine | None = None
        self._engine_at: Place | None = None
        self._group: tuple[int, int] | None = None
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
                self.program.close()
            return self._unreleased

    def _words_with_files(self) -> list[str]:
        values = (*self.sources, *self.options.values())
        if any(isinstance(value, FileOption | Samples | dict) for value in values):
            self._files = TemporaryDirectory(prefix="stoker-")
        folder = Path(self._files.name if self._files else "")
        return command_words(write_sources(self.sources, folder), write_files(self.options, folder))

    def _remove_files(self) -> None:
        """The engine reads them only while it opens."""
        if self._files:
            self._files.cleanup()
            self._files = None

    def _stop_engine(self) -> int:
        self._remove_files()
        engine, self._engine, self._engine_at = self._engine, None, None
        return engine.close() if engine else 0

    def _open_as_planned(self) -> Engine:
        if self._unreleased is not None:
            raise UsageError("the loader is closed: make a new one")
        if self._engine is None:
            self._group = _pytorch.process_group()
            words = _pytorch.leading_words() + self._words_with_files()
            self._engine = self.program.open_engine(
                self.options, words, self.order is not None, self.opens_idle
            )
        engine = self._engine
        if not engine.description:
            try:
                engine.wait_open()
            except Exception:
                self._stop_engine()
                raise
            self._remove_files()
        return engine

    def _open_engine(self) -> Engine:
        while True:
            try:
                return self._open_as_planned()
            except UsageError as error:
                self._plan_again(error)

    def _plan_again(self, error: UsageError) -> None:
        """Raises the error, unless calling more of the transform in Python meets it."""
        if not self.program.learn(error):
            raise error
        self._stop_engine()
        self.change_option("transform", self.program.job.stages.text)

    def follow_code(self, transform: Any) -> None:
        """For the loop that begins."""
        program, count = self.program, self.program.job.sample_count
        self.change_option(
            "transform", program.follow(transform, (self.upcoming or Place(0)).epoch)
        )
        if program.job.sample_count != count:
            self._stop_engine()
            self.upcoming = self.upcoming and Place(self.upcoming.epoch)
        if self._engine and program.needs_new(self._engine):
            self._stop_engine()

    def describe(self) -> dict[str, Any]:
        """Scripts ask for a length before they join their process group, so this looks again."""
        with self.lock:
            if _pytorch.process_group() not in (None, self._group):
                self._stop_engine()
            return self._open_engine().description

    def change_option(self, name: str, value: Any) -> None:
        """None unsets it. A new engine follows it."""
        if self.options.get(name) != value:
            self._stop_engine()
            changed = self.options | {name: value}
            self.options = {name: value for name, value in changed.items() if value is not None}

    def follow_current_gpu(self) -> None:
        """Scripts also ask for a length before they choose their GPU."""
        gpu = _pytorch.current_gpu()
        chosen = None if gpu is None else self.describe()["default_gpu"]
        if chosen is not None and chosen % _pytorch.gpu_count() != gpu:
            self._stop_engine()

    def _carried_into(self, epoch: int) -> Indices:
        return self._notes.carried.get(epoch, _NO_INDICES) if self._notes else _NO_INDICES

    def count_batches(self, epoch: int) -> int | None:
        with self.lock:
            epoch_size = self.describe()["epoch_size"]
            engine = self._open_engine()
            if not self.order:
                return engine.epoch_batches(epoch)
            length, carried = self.order.length(epoch_size), len(self._carried_into(epoch))
            if engine.description["buckets"]:
                return self._count_bucket_batches(engine, self.order, epoch)
            return engine.order_batches(length, carried, self.order.is_batched)

    def _count_bucket_batches(self, engine: Engine, order: GivenOrder, epoch: int) -> int | None:
        """Their number depends on the samples, so between loops the sampler is read for it."""
        is_running = self.running is not None and self.running.epoch == epoch
        if not is_running or self._engine_at != self.running:
            read = self._epoch_order if is_running else None
            read = read or order.read(self._carried_into(epoch), engine.description["epoch_size"])
            self._engine_at = None
            engine.follow_order(epoch, read, None)
        return engine.count_epoch(epoch)

    def read_classes(self) -> Indices:
        with self.lock:
            return self._open_engine().read_classes()

    def skip_to(self, batch: int) -> None:
        """Makes the next loop start at that batch of its epoch."""
        epoch = self.upcoming_place().epoch
        self.upcoming, self._loaded = Place(epoch, f"{epoch}:{batch}"), None

    def upcoming_place(self) -> Place:
        return self.upcoming or Place(self.describe()["start_epoch"])

    def set_epoch(self, epoch: int) -> None:
        if self._loaded and self._loaded.epoch == epoch:
            self.upcoming = self._loaded
        elif not self.upcoming or self.upcoming.epoch != epoch:
            self.upcoming = Place(epoch)

    def _check_content(self, last: _LastBatch | None) -> None:
        saved = last.content_hash if last else None
        if saved and self._open_engine().description.get("content_hash", saved) != saved:
            raise UsageError(
                "the state was saved with another source, or its samples have changed; restore"
                " that, or start afresh"
            )

    def mark(self) -> tuple[Any, ...]:
        """For `rewind`."""
        return self.running, self.upcoming, self._loaded, self._last

    def rewind(self, mark: tuple[Any, ...]) -> None:
        """Takes back a batch that never reached the caller."""
        if self._last is not mark[-1]:
            self.running, self.upcoming, self._loaded, self._last = mark

    def begin_loop(self) -> None:
        """A loop that was interrupted before its first batch is taken over."""
        place = self.upcoming_place()
        if self.running is place:
            return
        if 0 < float(self.options["epochs"]) <= place.epoch:
            _warn(f"this loop is empty, since epochs={self.options['epochs']}: leave that out")
        self.running = None
        if self.order:
            self._read_order(self.order, place)
        last = self._last
        self._check_content(last)
        if last and last.ends_epoch and place == (last.epoch, last.state):
            self.upcoming, self._loaded = self._place_after(last.epoch, last.state), None
        else:
            self.running = self.upcoming = place

    def _read_order(self, order: GivenOrder, place: Place) -> None:
        description = self.describe()
        read = order.read(self._carried_into(place.epoch), description["epoch_size"])
        self._epoch_order, self._engine_at = read, None
        last = self._last
        saved = last.notes if place.state and last and not last.ends_epoch else None
        if saved and saved.digest not in (None, _digest(read)):
            _warn(
                f"{order.keyword} gave another order than before the checkpoint, so this epoch"
                " repeats some samples and misses others: seed it by the epoch, or pass a Subset"
                " with shuffle=True",
                depth=1,
            )
        longest = 0 if read.batch_ends is None else int(np.diff(read.batch_ends, prepend=0).max())
        if longest > description["batch_size"]:
            self.change_option("batch_size", longest * 5 // 4)

    def _place_after(self, epoch: int, state: str | None) -> Place:
        """With rollover, the state tells the engine which of its own order's samples are left."""
        return Place(epoch + 1, None if self.order else state)

    def advance(self, framework: Framework) -> Batch | None:
        """The running loop's next batch. After an exception the loop is where it was."""
        place = self.running
        if place is None:
            return None
        try:
            # First, since a signal handler may close the loader while the batch arrives.
            content = self._open_engine().description.get("content_hash")
            taken = self._take(place, framework)
        except EngineError:
            self._stop_engine()
            raise
        except DataError:
            self._move_on(place, place, self._last)
            raise
        if taken is None or taken[0].epoch > place.epoch:
            self._move_on(place, None, self._last, place.state)
            return None
        # After a resume with smaller batches, what the last epoch left may fill some of its own.
        batch, ends_epoch = taken[0], taken[1] and taken[0].epoch == place.epoch
        last = _LastBatch(place.epoch, batch.number, batch.state, ends_epoch, self._notes, content)
        if ends_epoch:
            self._move_on(place, None, last, batch.state)
        else:
            self._move_on(place, Place(place.epoch, batch.state), last)
        self._engine_at = self.running or self._place_after(place.epoch, batch.state)
        return batch

    def _move_on(
        self, place: Place, running: Place | None, last: _LastBatch | None, end: str | None = None
    ) -> None:
        """From `place` to `running`. A loop that ends gives the state there as `end`."""
        upcoming = self.upcoming
        if upcoming is place or (end and upcoming == (place.epoch + 1, None)):
            upcoming = self._place_after(place.epoch, end)
        self.running, self.upcoming, self._loaded, self._last = running, upcoming, None, last

    def _take(self, place: Place, framework: Framework) -> tuple[Batch, bool] | None:
        engine = self._open_engine()
        standing, self._engine_at = self._engine_at, None
        if standing != place:
            self._seek(engine, place)
            engine = self._open_engine()
        try:
            taken = engine.next(framework)
        except Lesson as lesson:
            self._plan_again(lesson)
            return self._take(place, framework)
        self.program.tell(engine)
        return taken

    def _seek(self, engine: Engine, place: Place) -> None:
        if order := self._epoch_order:
            leftover = engine.follow_order(place.epoch, order, place.state)
            head = order.indices[: order.carried].copy()
            self._notes = _OrderNotes(
                _digest(order), {place.epoch: head, place.epoch + 1: leftover}
            )
        elif place.state is not None:
            engine.seek(place.state)
        elif self._last or place.epoch != engine.description["start_epoch"]:
            engine.seek_epoch(place.epoch)
        elif engine.has_moved():  # only a new one finds the place of the `resume` option again
            self._stop_engine()

    def save_state(self) -> dict[str, Any]:
        saved: dict[str, Any] = {"version": _STATE_VERSION}
        if self._last is None:
            return saved | {"epoch": self.upcoming.epoch if self.upcoming else 0, "state": None}
        saved |= self._last._asdict()
        if not self._last.content_hash:
            del saved["content_hash"]
        if notes := saved.pop("notes"):
            saved["sampler_digest"] = notes.digest
            if carried := [
                [epoch, one.tolist()] for epoch, one in notes.carried.items() if one.size
            ]:
                saved["carried"] = carried
        return saved

    def load_state(self, saved: Any) -> None:
        epoch, last = _parse_state(saved)
        place = upcoming = Place(epoch, last.state if last else None)
        notes = self._parse_notes(saved) if self.order else None
        if last:
            last = last._replace(notes=notes)
            upcoming = self._place_after(epoch, last.state) if last.ends_epoch else place
        with self.lock:
            if last and not self.order:
                self._check_content(last)
                engine, self._engine_at = self._open_engine(), None
                engine.seek(last.state)
                self._engine_at = upcoming
            self.running, self.upcoming, self._loaded, self._last = None, upcoming, place, last
            self._notes = notes

    def _parse_notes(self, saved: dict[str, Any]) -> _OrderNotes:
        digest = saved.get("sampler_digest")
        # Version 0.1 saved a digest of the order after these two had changed it.
        if digest is None and self.options.keys().isdisjoint(("repeats", "epoch_size")):
            digest = saved.get("order_digest")
        carried = {epoch: np.array(one, np.int64) for epoch, one in saved.get("carried", ())}
        return _OrderNotes(digest, carried)


def _digest(order: EpochOrder) -> int:
    return zlib.crc32(order.indices.data)


def _warn(message: str, depth: int = 0) -> None:
    """At the line of the caller's `for`, from `depth` calls below begin_loop."""
    warnings.warn(f"stoker: {message}", stacklevel=5 + depth)


def _parse_state(saved: Any) -> tuple[int, _LastBatch | None]:
    try:
        if saved["version"] == _STATE_VERSION:
            epoch, state = int(saved["epoch"]), saved["state"]
            if state is None:
                return epoch, None
            batch, ends_epoch = saved["batch"], saved["ends_epoch"]
            return epoch, _LastBatch(
                epoch, batch, state, ends_epoch, None, saved.get("content_hash")
            )
    except (KeyError, TypeError):
        raise UsageError(
            "load_state_dict takes what state_dict returned; a batch's state goes in resume="
        ) from None
    raise UsageError(f"the saved state is version {saved['version']}: upgrade this package")
