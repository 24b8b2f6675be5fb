"""Orders that come from Python: `sampler=` and `batch_sampler=` as iterables."""

import operator
import os
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np

from ._datasets import is_subset
from ._engine import EpochOrder, Indices
from ._errors import UsageError
from ._keywords import FileOption


class GivenOrder:
    """An iterable of indices, or of batches of them, that gives the order over all ranks."""

    def __init__(
        self, keyword: str, iterable: Any, options: dict[str, Any], subset: Indices | None
    ) -> None:
        """With `subset`, the iterable's indices are places in it."""
        if is_subset(iterable):
            raise UsageError(f"{keyword} is a Subset: pass it as the source")
        if not isinstance(iterable, Iterable):
            raise UsageError(f"{keyword} is a {type(iterable).__name__}: pass an iterable or text")
        if "resume" in options:
            raise UsageError(f"resume excludes a Python {keyword}: call load_state_dict instead")
        for sampler in (iterable, getattr(iterable, "sampler", None)):
            _refuse_sharding(sampler, options)
        self.keyword = keyword
        self.iterable: Any = iterable
        self.is_batched = keyword == "batch_sampler"
        self._subset = subset

    def set_epoch(self, epoch: int) -> None:
        for sampler in (self.iterable, getattr(self.iterable, "sampler", None)):
            if sampler is not None and hasattr(sampler, "set_epoch"):
                sampler.set_epoch(epoch)
                return

    def read(self, carried: Indices, limit: int | None) -> EpochOrder:
        """`limit` is the epoch's size, if that is set. It lets a sampler be endless."""
        if self.is_batched:
            batches = [self._indices(batch) for batch in self.iterable]
            self._require_some(len(batches))
            ends = np.cumsum([len(batch) for batch in batches])
            return EpochOrder(np.concatenate(batches), batch_ends=ends)
        indices = self._indices(islice(self.iterable, limit) if limit else self.iterable)
        self._require_some(len(indices))
        return EpochOrder(np.concatenate([carried, indices]), len(carried))

    def length(self, limit: int | None) -> int:
        """Raises TypeError for an iterable without one, as DataLoader does."""
        return limit if limit and not self.is_batched else len(self.iterable)

    def _indices(self, values: Any) -> Indices:
        try:
            values = values.tolist() if hasattr(values, "tolist") else values
            indices = np.fromiter(map(operator.index, values), np.int64)
            return indices if self._subset is None else self._subset[indices]
        except (TypeError, OverflowError, IndexError) as error:
            what = "lists of sample numbers" if self.is_batched else "sample numbers"
            raise UsageError(f"{self.keyword} must give {what}: {error}") from error

    def _require_some(self, count: int) -> None:
        if count == 0:
            raise UsageError(
                f"{self.keyword} gave nothing: it is read again each epoch, so"
                " pass a list or a sampler, not a generator"
            )


def take_order(options: dict[str, Any], subset: Indices | None) -> GivenOrder | None:
    """Removes a Python sampler from the options. Without one, a subset becomes the engine's."""
    for keyword in ("sampler", "batch_sampler"):
        if not isinstance(options.get(keyword), str | os.PathLike | None):
            return GivenOrder(keyword, options.pop(keyword), options, subset)
        if keyword in options and subset is not None:
            raise UsageError(f"a Subset excludes {keyword}={options[keyword]!r}: pass an iterable")
    if subset is not None:
        options["sampler"] = FileOption("\n".join(map(str, subset.tolist())), "@")
    return None


def _refuse_sharding(sampler: Any, options: dict[str, Any]) -> None:
    is_distributed = any(kind.__name__ == "DistributedSampler" for kind in type(sampler).__mro__)
    if (is_distributed or getattr(sampler, "num_replicas", 1) > 1) and options.get(
        "world_size"
    ) != 1:
        raise UsageError(
            f"{type(sampler).__name__} would shard the data twice, since the loader gives each rank"
            " its share itself: remove it and pass shuffle=True, or keep it and pass world_size=1"
        )
