"""One module a loader. Each has `batches(job)`, which yields for ever, at its best settings."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
MEAN_255, STD_255 = [255 * value for value in MEAN], [255 * value for value in STD]
VAL_CROP = 224 / 256  # of the shorter side
END = "end"


@dataclass
class Job:
    source: str
    recipe: str  # the name of one of Stoker's presets
    workers: int  # and the cores that it may use
    batch_size: int
    warm_batches: int
    timed_epochs: tuple[int, int] | None
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def trains(self) -> bool:
        return self.recipe != "imagenet-val"

    def labelled_files(self) -> list[tuple[str, int]]:
        classes = sorted(path for path in Path(self.source).iterdir() if path.is_dir())
        return [
            (str(path), label)
            for label, folder in enumerate(classes)
            for path in sorted(folder.iterdir())
        ]
