"""The pages of the manual, and the examples in them."""

import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from harness import PROJECT

MARKDOWN_PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
MAN_PAGES = sorted(PROJECT.glob("man/*"))
PAGES = MARKDOWN_PAGES + MAN_PAGES

FENCED_BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
ROFF_BLOCK = re.compile(r"^\.(?:EX|nf)\n(.*?)^\.(?:EE|fi)$", re.MULTILINE | re.DOTALL)
ROFF_ESCAPES = {"-": "-", "e": "\\", "&": "", "(aq": "'", "fB": "", "fI": "", "fR": ""}


@dataclass(frozen=True)
class Example:
    page: Path
    line: int
    language: str
    code: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"


def text_of(page):
    """A man page comes without its escapes."""
    text = page.read_text()
    if page in MAN_PAGES:
        return re.sub(r"\\(\(..|f.|.)", lambda found: ROFF_ESCAPES.get(found[1], found[0]), text)
    return text


def prose_of(page):
    return FENCED_BLOCK.sub("", text_of(page))


def code_spans(text):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", text)]


def moving_equivalents():
    """For each row of moving.md's tables, the other library's cell, and the code in ours."""
    rows = re.findall(r"(?m)^\| (.*?) \| (.*?) \|", text_of(PROJECT / "docs" / "moving.md"))
    return [(theirs, code_spans(ours)) for theirs, ours in rows]


def line_of(found):
    return found.string.count("\n", 0, found.start()) + 1


def examples_of(page):
    """Fenced blocks but those marked `text`, or the blocks under a man page's EXAMPLES."""
    text = text_of(page)
    if page in MAN_PAGES:
        section = re.search(r"^\.SH EXAMPLES\n.*?(?=^\.SH|\Z)", text, re.MULTILINE | re.DOTALL)
        blocks = ROFF_BLOCK.finditer(text, *section.span()) if section else []
        language = "c" if page.suffix == ".3" else "sh"
        return [Example(page, line_of(block), language, block[1]) for block in blocks]
    blocks = (block for block in FENCED_BLOCK.finditer(text) if block[2] != "text")
    return [Example(page, line_of(block), block[2] or "sh", dedent(block[3])) for block in blocks]


EXAMPLES = [example for page in PAGES for example in examples_of(page)]
