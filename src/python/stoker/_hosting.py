"""An engine that calls Python: in this process, or in a copy of it that forks the workers."""

import ctypes
import fcntl
import gc
import json
import mmap
import multiprocessing
import os
import re
import resource
import signal
import socket
import sys
import weakref
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing import util
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from ._batch import Batch, Collated
from ._collate import map_arrays
from ._engine import Engine
from ._errors import Error, Lesson, UsageError
from ._frameworks import Framework
from ._generators import find_pipelines, generators_kept, join_pipelines
from ._job import Job
from ._memory_file import memory_file
from ._native import Callback, Host, NativeError, native
from ._packing import load_batch
from ._worker import Kept, Worker

_TRAINER_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2}
_GRACE_SECONDS = 2
_MAP_NORESERVE = 0x4000
_WORKER_LOST = re.compile("timeout: (stuck|no worker)|crashed (its worker )?twice|keep dying")
_REPORT = re.compile(r" \[report (\w+)\]")


class Hosting(NamedTuple):
    start_method: str
    is_persistent: bool
    may_be_here: bool  # the settings may ask for the thread pool, or for no worker
    is_repeat: bool  # an engine before it has given the notices
    keepsake: mmap.mmap | None  # for engines that are forked one after another


def _host_for(job: Job, hosting: Hosting, answer: Any) -> Host:
    return Host(
        Callback(answer),
        sample_count=job.sample_count,
        makes_batches=job.makes_batches,
        collates_slowly=job.collate_fn is not None or job.may_fetch_batches,
        casts=job.stages.tail is not None,
        waits_for_epochs=not hosting.is_persistent,
    )


def make_keepsake() -> mmap.mmap | None:
    """Address space, of which only the filled part costs anything."""
    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        return None
    size = os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE
    try:
        memory = mmap.mmap(-1, size, mmap.MAP_SHARED | _MAP_NORESERVE)
    except OSError:
        return None
    memory.madvise(mmap.MADV_DONTDUMP)
    return memory


def _leave_trainer(environment: dict[str, str]) -> None:
    """Undoes what would act on the trainer's behalf."""
    signal.set_wakeup_fd(-1)
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_IGN if number in _TRAINER_SIGNALS else signal.SIG_DFL)
    if os.environ != environment:  # a fork server's is as old as that is
        os.environ.clear()
        os.environ.update(environment)
    with suppress(AttributeError, ValueError):  # workers are killed, and flush nothing then
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    join_pipelines(find_pipelines())
    gc.freeze()  # a collection would touch, and so copy, every page of objects


def _serve(
    job: Job,
    hosting: Hosting,
    ends: Sequence[socket.socket],
    reports: Connection,
    environment: dict[str, str],
) -> None:
    for trainers_end in ends[1:]:
        trainers_end.close()
    _leave_trainer(environment)
    worker = Worker(job, reports.fileno())
    if hosting.is_repeat:
        with suppress(OSError):
            standard_error = os.dup(2)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            worker.before_fork = lambda: os.dup2(standard_error, 2)
    host = _host_for(job, hosting, worker.answer)
    host.waits_for_epochs |= job.epoch is None
    if hosting.keepsake is not None:
        host.keepsake = ctypes.addressof(ctypes.c_char.from_buffer(hosting.keepsake))
        host.keepsake_size = len(hosting.keepsake)
    os._exit(native().stoker_python_serve(ends[0].fileno(), os.getppid(), host))


def _end_process(process: Any, line: socket.socket, grace: list[float]) -> None:
    with line, suppress(OSError):
        line.shutdown(socket.SHUT_WR)
    process.join(grace[0])
    process.kill()
    process.join()


def _close_engine(engine: "weakref.ref[HostedEngine]") -> None:
    if alive := engine():
        alive.close()


class HostedEngine(Engine):
    def __init__(self, job: Job, hosting: Hosting, *arguments: Any) -> None:
        self.job, self._hosting = job, hosting
        self.worker: Worker | None = None  # where it runs in this process
        self._pipelines: list[Any] = []
        self._end: Any = None  # runs before the interpreter ends, and never in a forked child
        self._grace = [0.0]  # an engine that is still opening doesn't listen
        self._reports = Connection(memory_file("stoker-reports"))
        fcntl.fcntl(self._reports, fcntl.F_SETFL, os.O_APPEND)
        super().__init__(*arguments)

    def _open(self, words: Any, flags: int) -> int:
        error = NativeError()
        handle = self._open_here(words, flags, error) if self._hosting.may_be_here else None
        if not handle and not error.kind:
            handle = native().stoker_python_connect(self._start_process(), words, flags, error)
        if not handle:
            raise error.exception()
        return int(handle)

    def _open_here(self, words: Any, flags: int, error: NativeError) -> int | None:
        worker = Worker(self.job, self._reports.fileno())
        answers = worker.answers()
        next(answers)
        self._hosts = [_host_for(self.job, self._hosting, f) for f in (worker.answer, answers.send)]
        handle = native().stoker_python_open_here(words, flags, *self._hosts, error)
        if handle:
            self.worker = worker
            self._pipelines = find_pipelines() if worker.is_on_callers_thread else []
            self._end = util.Finalize(None, _close_engine, (weakref.ref(self),), exitpriority=1)
        return handle  # type: ignore[no-any-return]

    def _start_process(self) -> int:
        """Returns the socket to it."""
        native()
        context: Any = multiprocessing.get_context(self._hosting.start_method)
        forks = self._hosting.start_method == "fork"
        line, far_end = socket.socketpair()
        ends = (far_end, line) if forks else (far_end,)
        sent = self.job, self._hosting, ends, self._reports, dict(os.environ)
        process = context.Process(target=_serve, args=sent, name="stoker", daemon=True)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _TRAINER_SIGNALS if forks else ())
        try:
            with far_end:
                process.start()
            self._end = util.Finalize(None, _end_process, (process, line, self._grace), None, 1)
        except Exception as error:
            line.close()
            way_out = "pass workers=0 or thread_pool=True" if forks else "or let workers be forked"
            what = "forked" if forks else "started: all the code must be picklable,"
            raise UsageError(f"the workers can't be {what} ({error}); {way_out}") from error
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        line.setblocking(True)
        return os.dup(line.fileno())

    def wait_open(self) -> None:
        super().wait_open()
        self._grace[0] = _GRACE_SECONDS

    def close(self) -> int:
        unreleased = super().close()
        end, self._end = self._end, None
        if end:
            end()
        if end and self.worker and self.worker.threads:  # one is stuck, and may yet call back
            ctypes.pythonapi.Py_IncRef(
                ctypes.py_object((self._hosts, self._reports, self._hosting))
            )
        return unreleased

    def next(self, framework: Framework) -> tuple[Batch, bool] | None:
        try:
            if self.worker and self.worker.is_on_callers_thread:
                with generators_kept(self._pipelines):
                    taken = super().next(framework)
            else:
                taken = super().next(framework)
        except Error as error:
            raise self._explain(error) from None
        if taken and self.job.makes_batches:
            return self._unpack(taken[0], framework), taken[1]
        return taken

    def _unpack(self, batch: Batch, framework: Framework) -> Batch:
        tensors = dict(batch._live())
        value = load_batch(tensors)
        if self.worker and type(value) is Kept:
            value = self.worker.kept.pop(value)
        place = framework, batch.epoch, batch.number, batch.state
        if self.job.yields_batch:
            fields = {name: tensors[name] if one is None else one for name, one in value.items()}
            return Batch(fields | tensors | fields, *place)
        if framework.name == "jax":
            value = map_arrays(value, framework.wrap)
        return Collated(value, tensors, *place)

    def _explain(self, error: Error) -> BaseException:
        """With what the worker has reported beside the message."""
        if self.worker and (interrupt := self.worker.interrupt):
            self.worker.interrupt = None
            return interrupt
        named = _REPORT.search(str(error))
        if not named and _WORKER_LOST.search(str(error)):
            return type(error)(f"{error}; Python runs there: {', '.join(self.job.called)}")
        if not named:
            return error
        fd = self._reports.fileno()
        lines = os.pread(fd, os.fstat(fd).st_size, 0).splitlines()
        report = json.loads(next(line for line in lines if named[1].encode() in line))
        message = str(error)[: named.start()]
        if "lesson" in report:
            return Lesson(message, *report["lesson"])
        way_out = " (on_error='skip' passes over bad samples)" * report["is_bad_sample"]
        return type(error)(f"{message}{way_out}\n\nIn the worker:\n{report['traceback'].rstrip()}")
