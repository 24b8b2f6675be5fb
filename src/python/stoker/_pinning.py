"""Copies batches into PyTorch's own pinned memory, off the trainer's thread.

PyTorch keeps pinned memory from reuse while any stream copies from it, but only memory that it
allocated. The ring is safe only on the streams that libstoker is told of.
"""

import ctypes
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ._batch import Batch
from ._frameworks import Framework


def _copy(pairs: list[tuple[Any, Any]]) -> None:
    for target, source in pairs:
        ctypes.memmove(target.data_ptr(), source.data_ptr(), source.numel() * source.element_size())


class Pinner:
    """Its thread only moves bytes. Allocating and releasing call CUDA, so the caller does those."""

    def __init__(self, framework: Framework) -> None:
        self._framework = framework
        self._thread = ThreadPoolExecutor(1, "stoker-pin")

    def start(self, batch: Batch) -> Callable[[], None]:
        """Gives the batch new tensors. Returns a function that waits until they are filled."""
        pairs = []

        def replace(source: Any) -> Any:
            pairs.append((self._framework.empty_pinned(source), source))
            return pairs[-1][0]

        batch._replace_arrays(replace)
        copying = self._thread.submit(_copy, pairs)

        def finish() -> None:
            copying.result()
            pairs.clear()

        return finish

    def close(self) -> None:
        self._thread.shutdown()
