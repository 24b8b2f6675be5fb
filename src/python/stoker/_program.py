"""A loader's Python code, and which engine each of its loops therefore needs."""

import importlib.util
import os
import stat
import sys
from contextlib import suppress
from typing import Any

from ._called_sources import CalledSource, find_called_source
from ._engine import Engine
from ._errors import Lesson, UsageError
from ._job import Job
from ._keywords import CODE_KEYWORDS
from ._members import Member, members_of, name_of
from ._stages import RESIZES, Lessons, Stages

_START_METHODS = ("fork", "spawn", "forkserver")


def _can_reopen(word: Any) -> bool:
    with suppress(OSError, TypeError, ValueError):
        return word != "-" and not stat.S_ISFIFO(os.stat(word).st_mode)
    return True


def _may_run_here(options: dict[str, Any]) -> bool:
    """Whether the settings may ask for threads, or no workers. Only the engine resolves them."""
    if "config" in options or options.get("thread_pool") or str(options.get("workers")) == "0":
        return True
    endings = ("_WORKERS", "_THREAD_POOL", "_CONFIG")
    return any(name.startswith("STOKER_") and name.endswith(endings) for name in os.environ)


class Program:
    def __init__(self, options: dict[str, Any]) -> None:
        """Removes its keywords from the options."""
        self._code = {name: options.pop(name, None) for name in CODE_KEYWORDS}
        for name, code in self._code.items():
            if code is not None and not callable(code):
                raise UsageError(f"{name} must be callable, not {code!r}")
        if (batchify_fn := self._code.pop("batchify_fn")) is not None:
            if self._code["collate_fn"] is not None:
                raise UsageError("batchify_fn is another name for collate_fn: pass only one")
            self._code["collate_fn"] = batchify_fn
        if self.has_collate_fn and options.get("batchify", "stack") != "stack":
            raise UsageError("collate_fn makes the batches, so it excludes batchify")
        context = options.pop("multiprocessing_context", "fork")
        self._start_method = getattr(context, "get_start_method", lambda: context)()
        if self._start_method not in _START_METHODS:
            raise UsageError(
                f"multiprocessing_context is {context!r}: pass one of {_START_METHODS}"
            )
        has_cache = options.get("cache", "none") != "none"
        self._is_persistent = bool(options.pop("persistent_workers", has_cache))
        self.source: CalledSource | None = None
        self._for_torch = False
        self._reopens = True
        self._transform: Any = None
        self._members: list[Any] = []  # of that, as they were given
        self._lessons: Lessons = {}
        self._has_opened = False
        self._told: list[str] = []
        self._keepsake: tuple[int, Any] = 0, None  # with the process that made it
        self.job: Job

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_keepsake": (0, None)}

    def close(self) -> None:
        self._keepsake = 0, None

    @property
    def has_collate_fn(self) -> bool:
        return self._code["collate_fn"] is not None

    def take_source(self, source: Any) -> CalledSource | None:
        """For any that isn't known to be read natively."""
        self.source = find_called_source(source, self.has_collate_fn)
        return self.source

    def choose_framework(self, given: str | None, has_tables: bool) -> str:
        """A data set object's batches are DataLoader's, where PyTorch is installed."""
        is_torch = (has_tables or self.source is not None) and importlib.util.find_spec("torch")
        name = given or ("torch" if is_torch else "numpy")
        self._for_torch = name == "torch"
        return name

    def note_sources(self, words: list[Any]) -> None:
        self._reopens = len(words) != 1 or _can_reopen(words[0])

    def follow(self, transform: Any, epoch: int | None) -> str | None:
        """Reads the transform for the loop over `epoch`, and returns the engine's part."""
        members = self._note_transform(transform)
        lessons = self._lessons
        if not self._reopens:  # nothing can be learnt, or begun again
            called = (place for place, member in enumerate(members) if member.text is None)
            lessons, epoch = dict.fromkeys(called, RESIZES), 0
        stages = Stages(transform, lessons, in_python=self.source is not None)
        if self.source:
            self.source.look_again()
        count = self.source.count() if self.source else 0
        self.job = Job(
            self.source, count, stages, for_torch=self._for_torch, epoch=epoch, **self._code
        )
        return stages.text

    def _note_transform(self, transform: Any) -> list[Member]:
        """Lessons hold while its members are the same."""
        members = list(members_of(transform))
        given = [member.given for member in members]
        if given != self._members:
            self._lessons = {}
        self._transform, self._members = transform, given
        return members

    def save_lessons(self) -> list[list[Any]]:
        """Operators draw otherwise in the tail. So where a callable sent them there only at some
        later sample, a resumed run must know of it."""
        return [
            [place, name_of(self._members[place]), kind] for place, kind in self._lessons.items()
        ]

    def load_lessons(self, saved: list[list[Any]], transform: Any) -> None:
        self._note_transform(transform)
        names = {i: name_of(one) for i, one in enumerate(self._members) if callable(one)}
        self._lessons = {place: kind for place, name, kind in saved if names.get(place) == name}

    def learn(self, error: UsageError) -> bool:
        """Whether the engine's refusal can be met by calling more of the transform."""
        learnt = (error.place, error.kind) if isinstance(error, Lesson) else None
        if not learnt and str(error).startswith("transform") and self._has_objects():
            learnt = self.job.stages.lesson_from(str(error))
        place, lesson = learnt or (0, 0)
        if self._lessons.get(place, 0) >= lesson or not self._reopens:
            return False
        self._lessons = self._lessons | {place: lesson}
        self.follow(self._transform, self.job.epoch)
        return True

    def _has_objects(self) -> bool:
        return any(callable(member.given) for member in self.job.stages.members)

    def needs_new(self, engine: Engine) -> bool:
        """For the loop that begins. Forked workers have the trainer's objects as they were."""
        old: Job | None = getattr(engine, "job", None)
        if old is None or not self.job.called:
            return (old is None) == bool(self.job.called)
        if not old.stages.is_like(self.job.stages):
            return True
        if getattr(engine, "worker", None):
            return old.epoch is None and old.worker_init_fn is not None
        return self._reopens and (old.epoch is None or not self._is_persistent)

    def open_engine(self, options: dict[str, Any], *arguments: Any) -> Engine:
        """`arguments` are an Engine's."""
        if not self.job.called:
            return Engine(*arguments)
        from . import _hosting  # not sooner: it brings multiprocessing

        if self._keepsake[0] != os.getpid() and self._start_method == "fork" and not self.source:
            self._keepsake = os.getpid(), _hosting.make_keepsake()
        hosting = _hosting.Hosting(
            self._start_method,
            self._is_persistent,
            _may_run_here(options),
            self._has_opened,
            self._keepsake[1],
        )
        self._has_opened = True
        return _hosting.HostedEngine(self.job, hosting, *arguments)

    def tell(self, engine: Engine) -> None:
        """Once, and again only of code that it hasn't named."""
        if not set(self.job.called) <= set(self._told):
            self._told = self._told + self.job.called
            notice = f"stoker: runs in Python: {', '.join(self.job.called)}{self._advise(engine)}\n"
            print(notice, end="", file=sys.stderr)  # in one write, since ranks share the file

    def _advise(self, engine: Engine) -> str:
        if self.source is not None:
            return self.source.advice
        follower = engine.description["follows_geometry"]
        if not follower or not self.job.stages.called:
            return ""
        return (
            f"; the transform's code must not flip or otherwise move pixels, since {follower!r}"
            " would stay behind: use map_sample for that"
        )
