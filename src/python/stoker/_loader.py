"""The loader that stands in for PyTorch's and Gluon's DataLoader."""

import operator
import os
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

from ._batch import Batch
from ._compose import transform_text
from ._cursor import Cursor
from ._datasets import find_folder
from ._errors import Error, UsageError
from ._frameworks import framework_named
from ._keywords import engine_options, is_keyword, source_words, take_source
from ._order import take_order
from ._scope import Scope

_LENGTH_UNKNOWN = "a stream's length isn't known ahead: set epoch_size"


class Loader:
    """Batches from `source`, one epoch for each loop over it, for ever.

    `source` is a path or URL, a list of them, or a torchvision ImageFolder or a Subset of one.
    Every option of `stoker run` is a keyword, as are those of DataLoader that have a meaning here;
    None leaves one unset. `framework` is "numpy", "torch" (the default for an ImageFolder) or
    "jax". The engine starts, and checks the options, on first use.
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
        **options: Any,
    ) -> None:
        options |= {"batch_size": batch_size, "shuffle": shuffle}
        options |= {"sampler": sampler, "batch_sampler": batch_sampler}
        options = {name: value for name, value in options.items() if value is not None}
        source = take_source(source, options)
        self._folder = folder = find_folder(source)
        self._folder_transform = folder.dataset.transform if folder else None
        if transform is not None and self._folder_transform not in (None, transform):
            raise UsageError("the ImageFolder's transform and transform disagree: pass only one")
        self._transform = self._folder_transform if transform is None else transform
        if folder:
            source, framework = os.path.expanduser(folder.dataset.root), framework or "torch"
            options.setdefault("format", "folder")
        if self._transform is not None:
            options["transform"] = transform_text(self._transform)
        options = engine_options(options)
        order = take_order(options, folder.chosen if folder else None)
        if order and order.is_batched:
            options["batch_size"] = getattr(order.iterable, "batch_size", None) or 1
        self._cursor = Cursor(source_words(source), options, order)
        self._framework = framework_named(framework or "numpy")
        self._scopes: list[Scope] = []
        self._loop: weakref.ref[_Loop] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_scopes": [], "_loop": None}

    def __setattr__(self, name: str, value: Any) -> None:
        """A setting is refused, since it would be ignored. A script may add its own attributes,
        and a `name`, and a subclass any."""
        is_new = type(self) is Loader and not name.startswith("_") and not hasattr(Loader, name)
        if is_new and name != "name" and is_keyword(name):
            raise UsageError(f"{name} can't be changed: make a new loader with {name}=")
        super().__setattr__(name, value)

    def __iter__(self) -> Iterator[Batch]:
        return _Loop(self)

    def __len__(self) -> int:
        """This rank's batches in the epoch under way, or between loops in the next one."""
        cursor = self._cursor
        running = cursor.running if self._loop and self._loop() is not None else None
        count = cursor.count_batches((running or cursor.upcoming_place()).epoch)
        if count is None:
            raise TypeError(_LENGTH_UNKNOWN)
        return count

    def __bool__(self) -> bool:
        return True

    def __enter__(self) -> "Loader":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> int:
        """Ends the engine. Returns how many batches were never released; those stay valid."""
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
        if transform is not None:
            transform_text(transform)  # refuses Python code now
        self._folder_transform = self._folder.dataset.transform if self._folder else None
        self._transform = transform

    @property
    def transform(self) -> Any:
        """The next loop's, as it was given."""
        return self._latest_transform()

    @transform.setter
    def transform(self, transform: Any) -> None:
        self.set_transform(transform)

    def _latest_transform(self) -> Any:
        if self._folder and self._folder.dataset.transform is not self._folder_transform:
            return self._folder.dataset.transform
        return self._transform

    def _begin_loop(self) -> None:
        """Looks again at the objects that were given, as DataLoader's new workers would."""
        if self._folder:
            self._folder.check_unchanged()
        transform = self._latest_transform()
        text = None if transform is None else transform_text(transform)
        self._cursor.change_option("transform", text)
        self._cursor.follow_current_gpu()
        self.info()
        self._cursor.begin_loop()

    def state_dict(self) -> dict[str, Any]:
        """The last batch yielded, as plain JSON. It doesn't need the engine, and never waits."""
        return self._cursor.save_state()

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Makes the next loop continue behind the saved batch."""
        self._cursor.load_state(state_dict)

    def scope(self) -> Scope:
        """`with loader.scope():` releases the batches that are taken inside it."""
        return Scope(self._scopes)

    def info(self) -> dict[str, Any]:
        """What `stoker info --json` prints."""
        description = self._cursor.describe()
        if self._folder:
            self._folder.check_count(description["samples"])
        return dict(description)

    @property
    def classes(self) -> list[str] | None:
        """The class names in the labels' order, or None where the source has no names."""
        names: list[str] | None = self.info()["classes"]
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
    def dataset(self) -> "_Dataset":
        return _Dataset(self)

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

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._identity: weakref.ref[_Loop] | None = None

    def __iter__(self) -> "_Loop":
        return self

    def __len__(self) -> int:
        return len(self._loader)

    def __next__(self) -> Batch:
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
                return loader._scopes[-1].add(batch) if loader._scopes else batch
        except BaseException as error:
            if mark and not isinstance(error, Error):
                cursor.rewind(mark)
            raise
        raise StopIteration


class _Dataset:
    """What scripts ask of `loader.dataset`. Of its attributes only `transform` can be set."""

    __slots__ = ("_loader",)

    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def __len__(self) -> int:
        """As in PyTorch, a sampler doesn't change it. A Subset or a split does."""
        info, folder = self._loader.info(), self._loader._folder
        if folder and folder.chosen is not None:
            return len(folder.chosen)
        is_split = str(self._loader._cursor.options.get("sampler")).startswith("split:")
        count = info["epoch_size"] if is_split or info["samples"] is None else info["samples"]
        if count is None:
            raise TypeError(_LENGTH_UNKNOWN)
        return int(count)

    @property
    def classes(self) -> list[str] | None:
        return self._loader.classes

    @property
    def transform(self) -> Any:
        return self._loader._latest_transform()

    @transform.setter
    def transform(self, transform: Any) -> None:
        self._loader.set_transform(transform)

    @property
    def class_to_idx(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.classes or ())}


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
