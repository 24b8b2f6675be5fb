"""Whatever a page of the manual links to or names must exist."""

import re
from functools import cache

import pytest
from harness import PROJECT, report
from manual import MAN_PAGES, MARKDOWN_PAGES, PAGES, code_spans, prose_of, text_of

CODE_FOLDERS = ("src", "include", "cmake", "etc", "scripts", "bench", "examples", "tests", ".ci")
OTHER_PROGRAMS = re.compile(
    r"(\b(?:apt|apt-get|aws|cmake|cpack|ctest|iconv|pip|pkg-config|srun|torchrun|uv|scripts/\w+)"
    r"|#SBATCH) [^`|&\n]*"
)
PLACEHOLDERS = {"--some-name", "--no-", "STOKER_NAME", "STOKER_SOME_NAME", "STOKER_OPTION"}
# What the manual writes with a slash, but is not in the project: data, features and build products.
OUTSIDE_PATHS = (
    "annotations/",
    "build/",
    "dist/",
    "image/",
    "images/",
    "JPEGImages/",
    "kaggle/",
    "lib/",
    "N/A",
    "PREFIX/",
    "SegmentationClass/",
)
OTHER_PROGRAMS_CONSTANTS = {"NEAREST_EXACT", "OMP_PROC_BIND"}


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@cache
def files_below(*folders):
    paths = (path for folder in folders for path in (PROJECT / folder).rglob("*"))
    return [path for path in paths if path.is_file() and "__pycache__" not in path.parts]


@cache
def found_below(pattern, *folders):
    texts = (path.read_text(errors="replace") for path in files_below(*folders))
    return {found for text in texts for found in re.findall(pattern, text)}


def words_below(*folders):
    return found_below(r"--[\w-]+|\w+", *folders)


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


def is_in_project(path):
    """A path may start at the project, src or include. A source file may go without its folder."""
    if "/" not in path:
        return any(file.name == path for file in files_below(*CODE_FOLDERS))
    return any(any((PROJECT / root).glob(path)) for root in (".", "src", "include"))


def unknown_paths(text):
    words = " ".join(code_spans(text)).split()
    paths = (word for word in words if re.fullmatch(r"\w+\.(c|h|py)|\.?\w+/[\w./*-]+", word))
    return {path for path in paths if not (path.startswith(OUTSIDE_PATHS) or is_in_project(path))}


@each(MARKDOWN_PAGES)
def test_paths(page):
    assert unknown_paths(prose_of(page)) == set(), "mend these, or add to OUTSIDE_PATHS"


def test_a_wrong_path_is_noticed():
    text = "`base/error.c`, `bass/error.c`, `base/terror.c` and `terror.c`"
    assert unknown_paths(text) == {"bass/error.c", "base/terror.c", "terror.c"}


@each(PAGES)
def test_flags(page, options):
    known = {f"--{no}{name}" for name in options for no in ("", "no-")} | {"--help", "--version"}
    named = set(re.findall(r"(?<![\w-])--[a-z][\w-]*", claims_of(page)))
    assert named - known - PLACEHOLDERS - words_below("bench") == set()


def unknown_constants(text, options, is_for_developers=False):
    """Users can meet an option's variable, a name that the code looks up as a string, a constant of
    the public headers, or an option of CMake's. Developers meet the code's own names too."""
    known = {"STOKER_" + name.upper().replace("-", "_") for name in options}
    known |= found_below(r'"([A-Z\d_]+)"', "src") | words_below("include")
    known |= found_below(r"\boption\((\w+)", "src", "cmake")
    if is_for_developers:
        known |= words_below("src", "cmake", "scripts", ".ci")
    named = re.findall(r"\b(?!CMAKE_)[A-Z][A-Z\d]*_[A-Z\d_]*[A-Z\d]\b", text.replace("-D", " "))
    without_loader = {re.sub(r"^STOKER_[A-Z]+__", "STOKER_", name) for name in named}
    return without_loader - known - PLACEHOLDERS - OTHER_PROGRAMS_CONSTANTS


@each(PAGES)
def test_variables_and_constants(page, options):
    assert unknown_constants(claims_of(page), options, page.name == "architecture.md") == set()


def test_a_wrong_variable_is_noticed(options):
    """The last two are a function and a macro."""
    text = "STOKER_VAL__SEED XDG_CACHE_HOME STOKER_OK STOKER_SEEDS STOKER_NEXT COUNT_OF"
    assert unknown_constants(text, options) == {"STOKER_SEEDS", "STOKER_NEXT", "COUNT_OF"}


def test_the_names_of_the_architecture_page_are_in_the_code():
    spans = code_spans(prose_of(PROJECT / "docs" / "architecture.md"))
    folders = {path.name for path in PROJECT.glob("src/*")}
    names = {span for span in spans if span.isidentifier()} - folders
    assert names and names - words_below("src", "cmake") == set()


@each(MAN_PAGES)
def test_references_to_our_man_pages(page):
    named = re.findall(r"([\w-]*stoker[\w-]*) ?\((\d)\)", text_of(page))
    assert named and {f"{name}.{part}" for name, part in named} <= {p.name for p in MAN_PAGES}
