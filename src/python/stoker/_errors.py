"""What the package raises."""


class Error(RuntimeError):
    """The base of the others."""


class UsageError(Error, ValueError):
    """An option or a call is wrong."""


class DataError(Error):
    """A file, a sample or a stream is bad. The message names it."""


class EngineError(Error):
    """The machine, the network or the engine failed."""


class Lesson(UsageError):
    """A worker has found that the plan doesn't fit a callable. The loader then makes another."""

    def __init__(self, message: str, place: int = 0, kind: int = 0) -> None:
        super().__init__(message)
        self.place, self.kind = place, kind
