"""Orders that come from Python: `sampler=` and `batch_sampler=` as iterables."""

import operator
import os
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from ._datasets import is_subset
from ._engine import Indices
from ._errors import UsageError
from ._keywords import FileOption

_NO_INDICES = np.empty(0, np.int64)


@dataclass
class EpochOrder:
    indices: Indices
    batch_ends: Indices | None = None

    @cached_property
    def digest(self) -> int:
        return zlib.crc32(self.indices.data)

    def longest_batch(self) -> int:
        return 0 if self.batch_ends is None else int(np.diff(self.batch_ends, prepend=0).max())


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
        self._limit: int | None = options.get("epoch_size")
        self._repeats: int = options.get("repeats", 1)
        # With rollover, the tail that opens each of the latest two epochs.
        self.carried: dict[int, Indices] = {}

    def set_epoch(self, epoch: int) -> None:
        for sampler in (self.iterable, getattr(self.iterable, "sampler", None)):
            if sampler is not None and hasattr(sampler, "set_epoch"):
                sampler.set_epoch(epoch)
                return

    def read(self, epoch: int, description: dict[str, Any]) -> EpochOrder:
        if self.is_batched:
            batches = [self._indices(batch) for batch in self.iterable]
            self._require_some(len(batches), epoch)
            return EpochOrder(np.concatenate(batches), np.cumsum([len(one) for one in batches]))
        values = islice(self.iterable, self._limit) if self._limit else self.iterable
        indices = self._indices(values)
        self._require_some(len(indices), epoch)
        indices = np.resize(np.repeat(indices, self._repeats), self._limit or len(indices))
        if description["last_batch"] != "rollover":
            return EpochOrder(indices)
        head = self.carried.get(epoch, _NO_INDICES)
        indices = np.concatenate([head, indices])
        whole = len(indices) - len(indices) % _step(description)
        self.carried = {epoch: head, epoch + 1: indices[whole:].copy()}
        return EpochOrder(indices)

    def count_batches(self, epoch: int, description: dict[str, Any]) -> int:
        """Raises TypeError for an iterable without a length, as DataLoader does."""
        count = self._limit or len(self.iterable)
        if self.is_batched:
            return -(-count // int(description["world_size"]))
        if description["last_batch"] in ("keep", "pad"):
            return -(-count // _step(description))
        return (count + len(self.carried.get(epoch, _NO_INDICES))) // _step(description)

    def _indices(self, values: Any) -> Indices:
        try:
            values = values.tolist() if hasattr(values, "tolist") else values
            indices = np.fromiter(map(operator.index, values), np.int64)
            return indices if self._subset is None else self._subset[indices]
        except (TypeError, OverflowError, IndexError) as error:
            what = "lists of sample numbers" if self.is_batched else "sample numbers"
            raise UsageError(f"{self.keyword} must give {what}: {error}") from error

    def _require_some(self, count: int, epoch: int) -> None:
        if count == 0:
            raise UsageError(
                f"{self.keyword} gave nothing for epoch {epoch}: it is read again each epoch, so"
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


def _step(description: dict[str, Any]) -> int:
    return int(description["batch_size"] * description["world_size"])


def _refuse_sharding(sampler: Any, options: dict[str, Any]) -> None:
    is_distributed = any(kind.__name__ == "DistributedSampler" for kind in type(sampler).__mro__)
    if (is_distributed or getattr(sampler, "num_replicas", 1) > 1) and options.get(
        "world_size"
    ) != 1:
        raise UsageError(
            f"{type(sampler).__name__} would shard the data twice, since the loader gives each rank"
            " its share itself: remove it and pass shuffle=True, or keep it and pass world_size=1"
        )
