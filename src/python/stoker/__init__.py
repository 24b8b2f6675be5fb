"""Training batches from Stoker: `Loader` runs the engine, and `read` takes what it wrote."""

from ._batch import Batch
from ._compiled import compile
from ._errors import DataError, EngineError, Error, UsageError
from ._loader import Loader
from ._samples import Samples
from ._scope import Scope
from ._stream import read
from ._version import __version__

__all__ = [
    "Batch",
    "DataError",
    "EngineError",
    "Error",
    "Loader",
    "Samples",
    "Scope",
    "UsageError",
    "__version__",
    "compile",
    "read",
]
