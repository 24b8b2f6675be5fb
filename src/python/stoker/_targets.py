"""A batch's objects, as torchvision's detection models take them."""

from collections.abc import Callable
from typing import Any

from ._errors import UsageError

_FIELDS = ("boxes", "labels", "masks", "keypoints", "iscrowd", "area", "difficult")


def targets_of(get: Callable[[str], Any]) -> list[Any]:
    """`get` gives a field of the batch, or None."""
    if get("boxes") is None:
        raise UsageError("the batch has no 'boxes', so it has no targets")
    if get("boxes.0") is None:
        return _targets_in_view(get, "")
    return [_targets_in_view(get, f".{view}") for view in range(len(get("boxes")))]


def _has_objects(field: Any, boxes: Any) -> bool:
    """A source's own column of the same name doesn't."""
    return isinstance(field, list) and all(
        not isinstance(row, str | bytes) and hasattr(row, "__len__") and len(row) == len(own)
        for row, own in zip(field, boxes, strict=True)
    )


def _targets_in_view(get: Callable[[str], Any], suffix: str) -> list[dict[str, Any]]:
    boxes = get(f"boxes{suffix}")
    found = ((name, get(name + suffix)) for name in _FIELDS)
    fields = {name: field for name, field in found if _has_objects(field, boxes)}
    fields["boxes"] = boxes
    if (ids := get("image_id")) is not None:
        fields["image_id"] = [_number_or_name(one) for one in ids]
    return [{name: field[row] for name, field in fields.items()} for row in range(len(boxes))]


def _number_or_name(image_id: Any) -> Any:
    """A column is text, and COCO's evaluation looks for the file's own number."""
    is_number = isinstance(image_id, str) and image_id.removeprefix("-").isdecimal()
    return int(image_id) if is_number and str(int(image_id)) == image_id else image_id
