"""Answers the calls of the engine's worker loop, in whichever process and thread that runs."""

import ctypes
import json
import mmap
import os
import pickle
import sys
import threading
import time
import traceback
from collections.abc import Generator
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import count
from multiprocessing import util
from typing import Any

import numpy as np

from . import _native
from ._batch import Batch
from ._collate import Mismatch
from ._errors import DataError, Lesson, UsageError
from ._frameworks import Framework
from ._generators import seed_generators
from ._images import as_numpy, give, take
from ._job import Job, Maker, Misuse
from ._lease import TENSOR_SIZE, Unbounded, read_layout
from ._native import Call, Piece, Pixels, native, pixels_of
from ._packing import MOST_TENSORS, Reported, Room, dump, load_sample
from ._pictures import make_picture, take_picture
from ._stages import RESIZES, STARTS_TAIL

_LONGEST_NAME = 60
_LONGEST_SUMMARY = 400
_MOST_WORKERS = 1 << 16
_PACKAGE = os.path.dirname(__file__)


class Kept(int):
    """Stands for a value that can't be pickled, and needn't be within one process."""


class _Stored(Framework):
    def wrap(self, tensor: Any) -> Any:
        return tensor


class Worker:
    """Reports of failures go to the file `reports`, as lines of JSON that the message names."""

    def __init__(self, job: Job, reports: int) -> None:
        self._job, self._reports = job, reports
        self._native = native()
        self._turn: AbstractContextManager[Any] = nullcontext()
        self._starting = threading.Lock()
        self._maker: Maker | None = None
        self._notes: dict[str, Any] = {}
        self._start_failure: BaseException | None = None
        self._started = mmap.mmap(-1, _MOST_WORKERS) if job.worker_init_fn else None
        self._numbers = count()
        self.kept: dict[int, Any] = {}
        self.threads: set[int] = set()  # of this process, that have started and not stopped
        self.interrupt: BaseException | None = None
        self.before_fork: Any = None

    def answer(self, address: int) -> None:
        call = Call.from_address(address)
        try:
            if call.verb <= _native.STOP:
                (self._fork, self._start, self._stop)[call.verb](call)
            else:
                with self._turn:
                    (self._paint, self._sample, self._collate)[call.verb - _native.PAINT](call)
            call.is_done = True
        except Reported:
            pass
        except BaseException as error:
            if self.is_on_callers_thread and not isinstance(error, Exception):
                raise
            self._report(call, error)

    def answers(self) -> Generator[None, int, None]:
        """For the calling thread. Signal handlers run as soon as Python is entered, and what they
        raise there would be lost in a function, which isn't inside its `try` yet."""
        address = 0
        while True:
            try:
                while True:
                    address = yield
                    self.answer(address)
            except GeneratorExit:
                return
            except BaseException as error:
                traceback.clear_frames(error.__traceback__)  # they borrow the engine's memory
                self.interrupt = error

    @property
    def is_on_callers_thread(self) -> bool:
        return bool(self._notes) and self._notes["run"]["workers"] == 0

    def _fork(self, call: Call) -> None:
        if self.before_fork:
            self.before_fork()
        try:
            call.number = os.fork()
        except OSError as error:
            call.number = -(error.errno or 1)

    def _start(self, call: Call) -> None:
        with self._starting:
            is_first = not self._notes
            self._notes = notes = json.loads(ctypes.string_at(call.input))
            if not self.is_on_callers_thread:
                ctypes.pythonapi.PyGILState_Ensure()  # so that the thread's state outlasts a call
                self.threads.add(call.number)
            try:
                if is_first:
                    seeds = notes["is_forked"] or self.is_on_callers_thread
                    self._maker = Maker(self._job, notes, seeds)
                if notes["is_forked"] and is_first:
                    self._start_process(call.number // notes["threads_each"], call.seed)
                elif not notes["is_forked"] and not self.is_on_callers_thread:
                    self._run_init(call.number)
            except BaseException as error:
                self._start_failure = error
            if self._start_failure:  # for each thread
                raise self._start_failure

    def _start_process(self, number: int, seed: int) -> None:
        job, count = self._job, self._notes["run"]["workers"]
        self._turn = threading.Lock()  # its threads share the generators
        util._finalizer_registry.clear()  # type: ignore[attr-defined]
        util._run_after_forkers()  # type: ignore[attr-defined]
        seed = hash((seed, job.epoch or 0)) % 2**63
        seed_generators(seed)
        _hold_threads(self._notes["opencv_threads"])
        if module := sys.modules.get("torch.utils.data._utils.worker"):
            dataset = job.source.given if job.source else None
            facts = {"id": number, "num_workers": count, "seed": seed, "dataset": dataset}
            module._worker_info = module.WorkerInfo(**facts)  # type: ignore[attr-defined]
        try:
            self._run_init(number)
        finally:
            if self._started and job.epoch is not None:
                self._started[number] = 1
                while self._started.find(b"\0", 0, count) >= 0:  # a short loop waits for all too
                    time.sleep(0.001)

    def _run_init(self, number: int) -> None:
        if self._job.worker_init_fn and self._job.epoch is not None:
            self._job.worker_init_fn(number)

    def _stop(self, call: Call) -> None:
        if call.number in self.threads:
            self.threads.remove(call.number)
            ctypes.pythonapi.PyGILState_Release(0)

    def _paint(self, call: Call) -> None:
        assert self._maker is not None
        painter, given = self._job.stages.painters[call.number], Pixels.from_address(call.input)
        height, width, channels = shape = tuple(given.shape[:])
        is_rgb_picture = channels == 3 and not painter.form.is_tensor
        value = make_picture(call, (width, height)) if is_rgb_picture else None
        if value is None:
            memory = Unbounded.from_address(given.pixels)
            value = give(np.ndarray(shape, np.uint8, memory, 0, given.strides[:]), painter.form)
        self._maker.seed(call.seed)
        for code in painter.code:
            value = code(value)
        if is_rgb_picture and take_picture(call, value, (width, height)):
            self._maker.check_followers(is_resized=False)
            return
        result, form = take(value, painter.form) or (None, None)
        is_alike = form and form[:2] == painter.form[:2] and not isinstance(value, np.ndarray)
        is_alike = is_alike or (form and form == painter.form and form.is_tensor)
        if result is None or not is_alike or result.shape[2] != channels:
            raise painter.teach(STARTS_TAIL)
        self._maker.check_followers(result.shape != shape)
        if result.shape != shape and not painter.may_resize:
            raise painter.teach(RESIZES)
        if not self._native.stoker_python_take_pixels(call, pixels_of(result)):
            raise Reported

    def _fields(self, call: Call) -> dict[str, Any]:
        """Of the engine's batch of one row. They borrow its memory."""
        assert self._maker is not None
        start, table, *_ = read_layout(ctypes.string_at(call.input, call.count * TENSOR_SIZE))
        memory = Unbounded.from_address(start)
        tensors = {
            name: np.ndarray(shape, dtype, memory, offset)
            for name, shape, dtype, offset, _ in table
            if name not in ("index", "valid")
        }
        if not any("." in name for name in tensors):  # none is ragged, or a view
            return {name: _first_of(rows) for name, rows in tensors.items()}
        batch = Batch(tensors, _Stored(), 0, 0, "", self._maker.roles)
        fields: dict[str, Any] = {}
        for name, rows in batch.items():
            stem, _, view = name.rpartition(".")
            if view.isdigit() and f"{stem}.0" in batch:
                fields.setdefault(stem, []).append(_first_of(rows))
            else:
                fields[name] = _first_of(rows)
        return fields

    def _dump(self, value: Any, most: int, what: str) -> tuple[bytes, list[Any]]:
        try:
            return dump(value, most)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            if self._notes["is_forked"]:
                raise Misuse(
                    f"{what} can't be pickled, so it can't leave its worker ({error}): make it of"
                    " tensors, arrays and plain values, or use thread_pool=True"
                ) from None
        self.kept[number := next(self._numbers)] = value
        return dump(Kept(number), 0)

    def _sample(self, call: Call) -> None:
        assert self._maker is not None
        fields = self._fields(call) if call.input else None
        room = Room(call)
        sample = self._maker.sample(call.number, fields, call.seed, room)
        room.put_sample(*self._dump(sample, sys.maxsize, "the sample"))

    def _collate(self, call: Call) -> None:
        assert self._maker is not None
        # The user's code may change its input or keep it, and a dead worker's batch is done again.
        copies, room = self._job.collate_fn is not None, Room(call)
        pieces = (Piece * max(call.number, 1)).from_address(call.input)
        loaded = (load_sample(call.ring + piece.offset, piece.size, copies) for piece in pieces)
        samples = [self.kept.pop(one) if type(one) is Kept else one for one in loaded]
        batch = self._maker.batch(samples, room, call.seed, is_empty=call.number == 0)
        if self._job.yields_batch:
            batch = {name: self._add_field(name, value, room) for name, value in batch.items()}
        room.put_batch(*self._dump(batch, MOST_TENSORS - room.tensor_count, "the batch"))

    def _add_field(self, name: Any, value: Any, room: Room) -> Any:
        """Leaves None in the place of one that became a tensor of the engine's batch."""
        if not isinstance(name, str):
            raise Misuse(f"a field's name must be text, not {name!r}")
        array = as_numpy(value)
        is_taken = name in ("index", "valid") or name.startswith("python.")
        is_too_much = len(name.encode()) > _LONGEST_NAME or room.tensor_count == MOST_TENSORS
        if array is None or is_taken or is_too_much:
            return value
        room.add_tensor(name, array)
        return None

    def _report(self, call: Call, error: BaseException) -> None:
        kind = _native.SYSTEM_ERROR if call.verb == _native.START else _native.DATA_ERROR
        report: dict[str, Any] = {}
        summary = str(error)
        if isinstance(error, Lesson):
            kind, report = _native.USAGE_ERROR, {"lesson": (error.place, error.kind)}
        elif isinstance(error, Misuse | Mismatch):
            kind = _native.USAGE_ERROR if isinstance(error, Misuse) else kind
        else:
            summary, report = self._describe(call, error)
            if "CUDA in forked subprocess" in str(error):
                kind = _native.USAGE_ERROR
                summary += "; keep CUDA out of this code, or pass multiprocessing_context='spawn'"
            elif isinstance(error, UsageError):
                kind = _native.USAGE_ERROR
            report["is_bad_sample"] = kind == _native.DATA_ERROR and call.verb != _native.COLLATE
            if report["is_bad_sample"] and not self._notes.get("fails_on_error", True):
                report = {}
        if report:
            report["name"] = os.urandom(8).hex()
            with suppress(OSError):
                os.write(self._reports, f"\n{json.dumps(report)}\n".encode())
                summary += f" [report {report['name']}]"
        self._native.stoker_python_fail(call, kind, summary.encode(errors="backslashreplace"))

    def _describe(self, call: Call, error: BaseException) -> tuple[str, dict[str, Any]]:
        trace = error.__traceback__
        while trace and trace.tb_next and trace.tb_frame.f_code.co_filename.startswith(_PACKAGE):
            trace = trace.tb_next
        lines = traceback.format_exception(type(error), error, trace)
        text = " ".join("".join(traceback.format_exception_only(type(error), error)).split())
        is_own = isinstance(error, DataError) and trace and not trace.tb_next  # it names its cause
        summary = str(error) if is_own else text[:_LONGEST_SUMMARY]
        if not is_own and (frames := traceback.extract_tb(trace)):
            last = frames[-1]
            summary += f" (in {last.name}, {os.path.basename(last.filename)}:{last.lineno})"
        if call.verb == _native.START:
            summary = f"its worker failed to start: {summary}"
        elif call.verb == _native.COLLATE:
            summary = f"making its batch failed: {summary}"
        elif self._job.source and (name := self._job.source.name_sample(call.number)):
            summary = f"{name}: {summary.removeprefix(f'{name}: ')}"
        return summary, {"traceback": "".join(lines)}


def _first_of(rows: Any) -> Any:
    first = rows[0]
    return int(first) if isinstance(first, np.integer) else first


def _hold_threads(opencv_threads: int) -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    if opencv := sys.modules.get("cv2"):
        # 1 would join the threads of the trainer's pool, which a fork doesn't have.
        opencv.setNumThreads(opencv_threads if opencv_threads > 1 else 0)
    else:
        os.environ["OPENCV_FOR_THREADS_NUM"] = str(max(opencv_threads, 1))
