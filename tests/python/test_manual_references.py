"""Whatever a page of the manual links to or names must exist."""

import re
from functools import cache

import pytest
from harness import PROJECT, report
from manual import MAN_PAGES, MARKDOWN_PAGES, PAGES, code_spans, prose_of, text_of

CODE_FOLDERS = ("src", "include", "cmake", "etc", "scripts", "bench", "examples", "tests", ".ci")
OTHER_PROGRAMS = re.compile(
    r"(\b(?:apt|apt-get|cmake|cpack|ctest|pip|pkg-config|torchrun|uv)|#SBATCH) [^`|&\n]*"
)
PLACEHOLDERS = {"--some-name", "--no-", "STOKER_SOME_NAME", "STOKER_OPTION"}


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@cache
def files_below(*folders):
    paths = (path for folder in folders for path in (PROJECT / folder).rglob("*"))
    return [path for path in paths if path.is_file() and "__pycache__" not in path.parts]


@cache
def words_below(*folders):
    texts = (path.read_text(errors="replace") for path in files_below(*folders))
    return {word for text in texts for word in re.findall(r"--[\w-]+|\w+", text)}


@pytest.fixture(scope="module")
def options():
    return set(report("env")["settings"])


def claims_of(page):
    """The text, less what it says of other programs, such as the first column of moving.md."""
    text = OTHER_PROGRAMS.sub("", text_of(page))
    return re.sub(r"(?m)^\|[^|]*", "", text) if page.name == "moving.md" else text


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_of(page):
    targets = re.findall(r"\]\(([^)]+)\)", prose_of(page))
    parts = (target.partition("#") for target in targets if "://" not in target)
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in parts]


@each(MARKDOWN_PAGES)
def test_links(page):
    for target, anchor in links_of(page):
        assert target.exists()
        assert not anchor or anchor in anchors_of(target), target


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert set(others) - {target for target, _ in links_of(readme)} == set()


@each(MARKDOWN_PAGES)
def test_paths(page):
    """A path may start at the project or at src. A source file may be named without its folder."""
    names = {path.name for path in files_below(*CODE_FOLDERS)}
    for word in " ".join(code_spans(prose_of(page))).split():
        if re.fullmatch(r"\w+\.(c|h|py)", word):
            assert word in names
        elif re.fullmatch(r"\.?\w+/[\w./*-]+", word) and not word.startswith("build/"):
            roots = [r for r in (PROJECT, PROJECT / "src") if (r / word.split("/")[0]).is_dir()]
            assert not roots or any(path for root in roots for path in root.glob(word)), word


@each(PAGES)
def test_flags(page, options):
    known = {f"--{no}{name}" for name in options for no in ("", "no-")} | {"--help", "--version"}
    named = set(re.findall(r"(?<![\w-])--[a-z][\w-]*", claims_of(page)))
    assert named - known - PLACEHOLDERS - words_below("bench") == set()


@each(PAGES)
def test_variables_and_constants(page, options):
    known = {"STOKER_" + name.upper().replace("-", "_") for name in options}
    known |= {word.upper() for word in words_below("src", "include", "cmake", "scripts")}
    text = claims_of(page).replace("-D", " ")
    named = re.findall(r"\b(?!CMAKE_)[A-Z][A-Z\d]*_[A-Z\d_]*[A-Z\d]\b", text)
    without_loader = {re.sub(r"^STOKER_[A-Z]+__", "STOKER_", name) for name in named}
    assert without_loader - known - PLACEHOLDERS == set()


def test_the_names_of_the_architecture_page_are_in_the_code():
    spans = code_spans(prose_of(PROJECT / "docs" / "architecture.md"))
    folders = {path.name for path in PROJECT.glob("src/*")}
    names = {span for span in spans if span.isidentifier()} - folders
    assert names and names - words_below("src", "cmake") == set()


@each(MAN_PAGES)
def test_references_to_our_man_pages(page):
    named = re.findall(r"([\w-]*stoker[\w-]*) ?\((\d)\)", text_of(page))
    assert named and {f"{name}.{part}" for name, part in named} <= {p.name for p in MAN_PAGES}
