"""The loader that stands in for PyTorch's and Gluon's DataLoader."""

import operator
import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from ._batch import Batch
from ._called_sources import CalledFolder
from ._cursor import Cursor
from ._dataset_view import LENGTH_UNKNOWN, DatasetView, Viewed
from ._datasets import choose_from_samples, find_folder, inside_subsets
from ._dicts import apply_naming, read_naming
from ._errors import Error, UsageError
from ._frameworks import framework_named
from ._keywords import engine_options, is_keyword, pop_source, source_words
from ._members import members_of
from ._order import take_order
from ._program import Program
from ._scope import Scope
from ._tables import is_plain_table, take_tables


class Loader:
    """Batches from `source`, one epoch for each loop over it, for ever.

    `source` is a path or URL, Samples, a dict of a `source` and its own options, a list of these,
    or any data set object with `__getitem__` and `__len__`.
    Every option of `stoker run` is a keyword, as are those of DataLoader that have a meaning here;
    None leaves one unset. `framework` is "numpy", "torch" (the default for an ImageFolder) or
    "jax". `as_dict` makes each batch a plain dict: of all its fields if it is True, or of the field
    that it gives for each new name. The engine starts, and checks the options, on first use.
    """

    def __init__(
        self,
        source: Any = None,
        batch_size: int | None = None,
        shuffle: bool | None = None,
        sampler: str | os.PathLike[str] | Iterable[int] | None = None,
        *,
        batch_sampler: str | os.PathLike[str] | Iterable[Iterable[int]] | None = None,
        transform: Any = None,
        framework: str | None = None,
        as_dict: bool | Mapping[str, str] | None = None,
        **options: Any,
    ) -> None:
        options |= {"batch_size": batch_size, "shuffle": shuffle}
        options |= {"sampler": sampler, "batch_sampler": batch_sampler}
        options = {name: value for name, value in options.items() if value is not None}
        source = pop_source(source, options)
        self._given: dict[str, Any] = options | {
            "source": source,
            "framework": framework,
            "as_dict": as_dict,
        }
        self._naming = read_naming(as_dict)
        program = Program(options)
        self._folder = folder = find_folder(source)
        inner = inside_subsets(source)
        inner, self._tables = (inner, []) if program.has_collate_fn else take_tables(inner, options)
        source, self._chosen = choose_from_samples(source, inner)
        called = None if folder else program.take_source(source)
        owner = called if isinstance(called, CalledFolder) else folder
        self._transform_owner = owner.dataset if owner else None
        self._folder_transform = getattr(self._transform_owner, "transform", None)
        if transform is not None and self._folder_transform not in (None, transform):
            raise UsageError("the ImageFolder's transform and transform disagree: pass only one")
        self._transform = self._folder_transform if transform is None else transform
        if called:
            source, self._chosen = called.name, called.chosen
        if folder:
            source, self._chosen, framework = folder.source, folder.chosen, framework or "torch"
            options.setdefault("format", folder.format)
        self._framework = framework_named(program.choose_framework(framework, bool(self._tables)))
        sources = source_words(source)
        program.note_sources(sources)
        if (text := program.follow(self._transform, None)) is not None:
            options["transform"] = text
        options = engine_options(options)
        order = take_order(options, self._chosen)
        if order and order.is_batched:
            options["batch_size"] = getattr(order.iterable, "batch_size", None) or 1
        self._cursor = Cursor(sources, options, order, program)
        self._scopes: list[Scope] = []
        self._loop: weakref.ref[_Loop] | None = None
        self._picker: tuple[Viewed, list[int]] | None = None  # for dataset[i], with its sampler
        self._targets: list[int] | None = None

    def _remake(self, **changes: Any) -> "Loader":
        """A new loader with the same arguments, but for `changes`, and the present transform."""
        loader = Loader(**self._given | changes)
        loader.set_transform(self.transform)
        return loader

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_scopes": [], "_loop": None, "_picker": None}

    def __setattr__(self, name: str, value: Any) -> None:
        """A setting is refused, since it would be ignored. A script may add its own attributes,
        and a `name`, and a subclass any."""
        is_new = type(self) is Loader and not name.startswith("_") and not hasattr(Loader, name)
        if is_new and name != "name" and is_keyword(name):
            raise UsageError(f"{name} can't be changed: make a new loader with {name}=")
        super().__setattr__(name, value)

    def __iter__(self) -> Iterator[Any]:
        return _Loop(self, partial(apply_naming, naming=self._naming))

    def __len__(self) -> int:
        """This rank's batches in the epoch under way, or between loops in the next one."""
        self.info()
        cursor = self._cursor
        running = cursor.running if self._loop and self._loop() is not None else None
        count = cursor.count_batches((running or cursor.upcoming_place()).epoch)
        if count is None:
            raise TypeError(LENGTH_UNKNOWN)
        return count

    def __bool__(self) -> bool:
        return True

    def __enter__(self) -> "Loader":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> int:
        """Ends the engine. Returns how many batches were never released; those stay valid."""
        if self._picker:
            self._picker[0].close()
        return self._cursor.close()

    def set_epoch(self, epoch: int) -> None:
        """Chooses the next loop's epoch. After `load_state_dict`, the saved one keeps its place."""
        if not 0 <= operator.index(epoch) < 2**31:
            raise UsageError(f"set_epoch({epoch}): epochs count from 0, and stay below 2**31")
        self._cursor.set_epoch(operator.index(epoch))
        if self._cursor.order:
            self._cursor.order.set_epoch(epoch)

    def set_transform(self, transform: Any) -> None:
        """Holds from the next loop."""
        list(members_of(transform))  # refuses now what is no transform
        self._folder_transform = getattr(self._transform_owner, "transform", None)
        self._transform = transform

    @property
    def transform(self) -> Any:
        """The next loop's, as it was given."""
        return self._latest_transform()

    @transform.setter
    def transform(self, transform: Any) -> None:
        self.set_transform(transform)

    def _latest_transform(self) -> Any:
        owners = getattr(self._transform_owner, "transform", None)
        return self._transform if owners is self._folder_transform else owners

    def _begin_loop(self) -> None:
        """Looks again at the objects that were given, as DataLoader's new workers would."""
        if self._folder:
            self._folder.check_unchanged()
        for table in self._tables:
            table.check_unchanged()
        self._cursor.follow_code(self._latest_transform())
        self._cursor.follow_current_gpu()
        self.info()
        self._cursor.begin_loop()

    def state_dict(self) -> dict[str, Any]:
        """The last batch yielded, as plain JSON. It doesn't need the engine, and never waits."""
        lessons = self._cursor.program.save_lessons()
        return self._cursor.save_state() | ({"called": lessons} if lessons else {})

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Makes the next loop continue behind the saved batch."""
        if self._folder:
            self.info()  # settles how it is read
        self._cursor.load_state(state_dict)
        self._cursor.program.load_lessons(state_dict.get("called", []), self._latest_transform())

    def scope(self) -> Scope:
        """`with loader.scope():` releases the batches that are taken inside it."""
        return Scope(self._scopes)

    def info(self) -> dict[str, Any]:
        """What `stoker info --json` prints, and under "python" the code that is called."""
        description = self._cursor.describe()
        if self._folder and not self._folder.accept_count(description["samples"]):
            self._cursor.change_option("format", self._folder.format)
            self._cursor.sources = source_words(self._folder.source)
            description = self._cursor.describe()
        return description | {"python": self._cursor.program.job.called}

    @property
    def classes(self) -> list[str] | None:
        """The class names in the labels' order, or None where the source has no names."""
        called = self._cursor.program.source
        names = called.classes if called else self.info()["classes"]
        return names and list(names)

    @property
    def batch_size(self) -> int | None:
        return None if self.batch_sampler is not None else int(self.info()["batch_size"])

    @property
    def num_workers(self) -> int:
        return int(self.info()["workers"])

    @property
    def drop_last(self) -> bool:
        return bool(self.info()["last_batch"] == "discard")

    @property
    def dataset(self) -> Any:
        called = self._cursor.program.source
        is_object = called or is_plain_table(inside_subsets(self._given["source"]))
        return self._given["source"] if is_object else DatasetView(self)

    @property
    def sampler(self) -> "_Sampler":
        return _Sampler(self)

    @property
    def batch_sampler(self) -> Any:
        order = self._cursor.order
        if order and order.is_batched:
            return order.iterable
        return self._cursor.options.get("batch_sampler")


class _Loop:
    """One epoch. It begins at its first `next`, which ends any older loop."""

    def __init__(self, loader: Loader, finish: Callable[[Batch], Any]) -> None:
        self._loader = loader
        self._finish = finish
        self._identity: weakref.ref[_Loop] | None = None

    def __iter__(self) -> "_Loop":
        return self

    def __len__(self) -> int:
        return len(self._loader)

    def __next__(self) -> Any:
        loader, mark = self._loader, None
        cursor = loader._cursor
        try:
            with cursor.lock:
                if self._identity is None:
                    loader._begin_loop()
                    loader._loop = identity = weakref.ref(self)
                    self._identity = identity
                batch = None
                if self._identity is loader._loop:
                    mark = cursor.mark()
                    batch = cursor.advance(loader._framework)
            if batch is not None:
                if loader._scopes:
                    loader._scopes[-1].add(batch)
                return self._finish(batch)
        except BaseException as error:
            if mark and not isinstance(error, Error):
                cursor.rewind(mark)
            raise
        raise StopIteration


class _Sampler:
    """What scripts ask of `loader.sampler`. None of its attributes can be set."""

    __slots__ = ("_loader",)

    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def set_epoch(self, epoch: int) -> None:
        self._loader.set_epoch(epoch)

    def __len__(self) -> int:
        """This rank's samples in an epoch."""
        info = self._loader.info()
        order = self._loader._cursor.order
        given = order.length(info["epoch_size"]) if order and not order.is_batched else None
        return int(
            -(-(given or info["epoch_size"] or len(self._loader.dataset)) // info["world_size"])
        )
