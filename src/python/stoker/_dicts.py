"""`as_dict`: batches as the plain dicts that a model takes as keywords."""

from collections.abc import Mapping
from typing import Any

from ._batch import PAIR, Batch, Collated
from ._errors import UsageError

# False: no dict. True: every field under its own name. Otherwise the field for each new name.
Naming = bool | dict[str, str]


def read_naming(as_dict: Any) -> Naming:
    if isinstance(as_dict, bool | None):
        return bool(as_dict)
    is_mapping = isinstance(as_dict, Mapping) and as_dict
    if not is_mapping or not all(isinstance(field, str) for field in as_dict.values()):
        raise UsageError(
            "as_dict takes True, or the field for each new name, as in"
            f" {{'pixel_values': 'image', 'labels': 'label'}}; not {as_dict!r}"
        )
    return dict(as_dict)


def apply_naming(taken: Batch, naming: Naming) -> Any:
    """What a loop yields for it."""
    batch = taken.value if type(taken) is Collated else taken
    if naming is False:
        return batch
    if isinstance(batch, list | tuple) and len(batch) == len(PAIR):
        batch = dict(zip(PAIR, batch, strict=True))
    if not isinstance(batch, Batch | Mapping):
        raise UsageError(f"as_dict: the batch is a {type(batch).__name__}, which names no fields")
    if naming is True:
        return dict(batch.items())
    for name, field in naming.items():
        if field not in batch:
            raise UsageError(
                f"as_dict: the batch has no {field!r} for {name!r}, only"
                f" {', '.join(map(str, batch.keys()))}; write the new name first, and see emit="
            )
    return {name: batch[field] for name, field in naming.items()}
