"""Divides a loader's transform between the engine's plan and Python.

A callable that turns a photo into a photo is an operator of the plan, so every field, erasing,
mixing and the device work as ever. From the first callable that does anything else on, the members
are the tail, which Python runs on each sample. Only calling it tells which a callable is: the plan
assumes the best, and a worker that sees otherwise sends a lesson, from which it is made again.
"""

from collections.abc import Callable
from itertools import groupby
from typing import Any, NamedTuple

from ._compiled import Compiled, Plan
from ._errors import Lesson, UsageError
from ._images import Form
from ._members import Member, members_of, name_of, text_around, translate

# Lessons, by a member's place. Each is stronger than those before it.
IS_CALLED, RESIZES, STARTS_TAIL = 1, 2, 3
Lessons = dict[int, int]

_MOVES_PIXELS = (
    r"\w*(Flip|Crop|Resize|Pad|Rotation|Affine|Perspective|Zoom|Size|Scale|[aA]ug)\w*"
    "|LetterBox|Mosaic"
)


class Painter(NamedTuple):
    """What the operator Python(n) calls."""

    code: list[Callable[[Any], Any]]
    form: Form
    place: int
    may_resize: bool

    def teach(self, kind: int) -> Lesson:
        names = ", ".join(map(name_of, self.code))
        told = f"transform: {names} must return an image like the one it gets"
        return Lesson(told, self.place, kind)


class Stages:
    """With `in_python`, the image doesn't come from the engine, and all is tail."""

    def __init__(self, transform: Any, lessons: Lessons, in_python: bool = False) -> None:
        self.text: str | None = None  # for the engine
        self.painters: list[Painter] = []
        self.tail: Compiled | None = None
        self.form = Form()  # of what the engine makes
        self.makes_tuple = False  # its views reach the tail together
        self.mixers: list[Any] = []  # called on each batch
        self.mover: str | None = None  # Python code that would leave masks and boxes behind
        self.members = [
            member._replace(text=None) if place in lessons else member
            for place, member in enumerate(members_of(transform))
        ]
        if in_python:
            self._make_tail(self.members)
        elif any(member.text is None for member in self.members):
            self._divide(lessons)
        elif transform is not None:
            self.text = translate(transform)
            self.form = self.form.after(self.text or "")
        if transform is not None and not self.text:
            self.text = ""  # or a preset's or a variable's would hold

    @property
    def called(self) -> list[str]:
        names = [name_of(code) for painter in self.painters for code in painter.code]
        return names + (self.tail.called if self.tail else []) + list(map(name_of, self.mixers))

    def is_like(self, other: "Stages") -> bool:
        """The same operators, and the very same callables."""
        return self._identify() == other._identify()

    def _identify(self) -> list[Any]:
        painted = [id(code) for painter in self.painters for code in painter.code]
        return [self.text, *painted, *(member.text or id(member.given) for member in self.members)]

    def _divide(self, lessons: Lessons) -> None:
        texts, place = [], 0
        has_mixer = any(member.mixes and member.text is None for member in self.members)
        for is_called, group in groupby(self.members, lambda member: member.text is None):
            run = list(group)
            lesson = max(lessons.get(place + i, 0) for i in range(len(run)))
            is_last = place + len(run) == len(self.members)
            if not is_called:
                texts += [member.text or "" for member in run]
                self.form = self.form.after("\n".join(texts[-len(run) :]))
                self.makes_tuple |= any(member.has("FiveCrop|TenCrop") for member in run)
            elif (
                is_last
                or has_mixer
                or lesson == STARTS_TAIL
                or self.form.is_float
                or self.makes_tuple
            ):
                self._make_tail(self.members[place:])
                break
            else:
                texts += self._add_painters(run, place, lesson == RESIZES)
            place += len(run)
        self.text = ",\n".join(filter(None, texts)) or None

    def _add_painters(self, run: list[Member], place: int, resizes: bool) -> list[str]:
        """Callables in a row are one operator, so they may hand each other anything."""

        def stand_in(*code: Any) -> str:
            self._note_movers(code)
            self.painters.append(Painter(list(code), self.form, place, resizes))
            return f"Python({len(self.painters) - 1}, resizes={resizes})"

        if len(run) > 1 or translate(run[0].given) is not None:
            return [stand_in(*(member.given for member in run))]
        return [text_around(run[0].given, stand_in)]

    def _note_movers(self, code: Any) -> None:
        for one in code:
            if type(one).__module__ == "torchvision.transforms.v2._geometry":
                self.mover = name_of(one)

    def _make_tail(self, members: list[Member]) -> None:
        members = list(members)
        while members and members[-1].mixes:
            mixer = members.pop().given
            if not callable(mixer):
                raise UsageError(
                    f"transform: {mixer} can't follow Python code that makes more than an 8-bit"
                    " image: pass torchvision's object, or mix in collate_fn"
                )
            self.mixers.insert(0, mixer)
        self._note_movers(member.given for member in members)
        for member in members:
            if member.has(_MOVES_PIXELS):
                self.mover = member.text
        self.tail = Compiled(members, self.form) if members else None

    def lesson_from(self, complaint: str) -> tuple[int, int] | None:
        """What to do about the engine's refusal of the transform, if Python can do anything."""
        if self.painters and "Python: needs" in complaint:  # the pixels are no photo
            return self.painters[0].place, STARTS_TAIL
        text = ""
        for place, member in enumerate(self.members):
            text += f"{member.text},\n" if member.text else ""
            try:
                Plan(text)
            except UsageError as error:
                if str(error).rpartition(": ")[2] not in complaint:
                    return None
                if earlier := [one.place for one in self.painters if one.place < place]:
                    return earlier[-1], STARTS_TAIL  # it may make what this one needs
                return (place, IS_CALLED) if callable(member.given) else None
        return None
