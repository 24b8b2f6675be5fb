"""Copies batches to PyTorch's GPU on a stream of their own, one ahead of the trainer."""

import sys
from collections.abc import Iterator
from typing import Any

from ._batch import Batch
from ._errors import Error


def pinned_bytes(size: int) -> Any:
    """An ndarray that the GPU can copy from while the host goes on."""
    torch = sys.modules["torch"]
    return torch.empty(size, dtype=torch.uint8, device="cpu", pin_memory=True).numpy()


class _Upload:
    def __init__(self, batch: Batch, stream: Any) -> None:
        self._cuda = sys.modules["torch"].cuda
        self._device = stream.device
        self._source = batch  # PyTorch doesn't guard memory that reached it through NumPy
        with self._cuda.stream(stream):
            self._moved = batch.to(self._device, non_blocking=True)
        self._copied = stream.record_event()

    def finish(self) -> Batch:
        self._copied.synchronize()
        self._source.release()
        reader = self._cuda.current_stream(self._device)
        self._moved._replace_arrays(lambda tensor: tensor.record_stream(reader) or tensor)
        return self._moved


def upload_ahead(batches: Iterator[Batch], device: Any) -> Iterator[Batch]:
    """A failure of the source comes after the batches before it."""
    stream = sys.modules["torch"].cuda.Stream(device)
    uploads: list[_Upload] = []
    failure = None
    try:
        try:
            for batch in batches:
                uploads.append(_Upload(batch, stream))
                if len(uploads) > 1:
                    yield uploads.pop(0).finish()
        except (Error, OSError) as error:
            failure = error
        while uploads:
            yield uploads.pop(0).finish()
    finally:
        stream.synchronize()
    if failure:
        raise failure
