"""Turns keywords into the engine's words. The engine alone knows which options exist."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ._errors import UsageError
from ._library import option_names
from ._samples import Samples
from ._tables import Table

_DTYPE_NAMES = {"uint8": "u8", "float32": "f32", "float16": "f16", "bfloat16": "bf16"}
_LONGEST_TIMEOUT = 1e9

# DataLoader's and Gluon's, for what always holds here.
_WITHOUT_EFFECT = (
    "in_order",
    "pin_memory_device",
    "auto_reload",
    "try_nopython",
)

_FIXED_BY_BATCH_SAMPLER = (
    "batch_size",
    "shuffle",
    "sampler",
    "last_batch",
    "drop_last",
    "epoch_size",
    "repeats",
    "buckets",
)

CODE_KEYWORDS = ("map_sample", "collate_fn", "batchify_fn", "worker_init_fn")
_OF_WORKERS = ("persistent_workers", "multiprocessing_context", "prefetch_factor")


class FileOption(NamedTuple):
    """An option's value that reaches the engine as a file, since it may be too long for a word."""

    text: str
    prefix: str = ""  # before the file's path


# A dict holds a source and its own options.
SourceWord = str | Samples | Table | dict[str, Any]


def is_keyword(name: str) -> bool:
    """Whether a Loader or a DataLoader takes it."""
    others = (*_WITHOUT_EFFECT, *CODE_KEYWORDS, *_OF_WORKERS, "generator", "framework", "as_dict")
    return name in others or name.replace("_", "-") in option_names()


def pop_source(source: Any, options: dict[str, Any]) -> Any:
    """Removes DataLoader's name for the source from the options."""
    if source is not None and "dataset" in options:
        raise UsageError("dataset is another name for the source: pass only one")
    return options.pop("dataset", source)


def _quoted(text: str) -> str:
    """For a file of settings, where a backslash escapes only a double quote."""
    mark = "'" if text.endswith("\\") else '"'
    return mark + text.replace('"', '\\"') + mark


def _settings_file(given: dict[str, Any], path: Path) -> str:
    """Writes a source's dict as the engine reads it, and returns its word."""
    path.mkdir()
    lines = []
    options = write_files(given, path) | {"source": write_sources(given["source"], path)}
    for name, value in options.items():
        items = value if isinstance(value, list | tuple) else [value]
        text = ("::" if name == "source" else ",").join(map(_text, items))
        lines.append(f"STOKER_{name.upper()}={_quoted(text)}\n")
    (path / "settings").write_bytes(os.fsencode("".join(lines)))
    return f"@{path / 'settings'}"


def _own_options(source: Mapping[Any, Any]) -> dict[str, Any]:
    options = {
        str(name).lower().removeprefix("stoker_").replace("-", "_"): value
        for name, value in source.items()
        if value is not None
    }
    for name in options:
        if name.replace("_", "-") not in option_names():
            raise UsageError(f"a source's dict has the key {name!r}, which is no option")
    paths = source_words(options.get("source"))
    if not paths or any(isinstance(path, dict) for path in paths):
        raise UsageError("a source's dict needs the key 'source', with a path or a list of paths")
    _spell_values(options)
    return options | {"source": paths}


def write_sources(sources: list[SourceWord], folder: Path) -> list[str]:
    """The sources' words, with each Samples and dict written into `folder`."""
    words = []
    for number, source in enumerate(sources):
        if isinstance(source, Samples):
            path = folder / f"Samples-{number}"
            path.write_bytes(bytes(source))
            source = str(path)
        elif isinstance(source, dict):
            source = _settings_file(source, folder / f"source-{number}")
        words.append(os.fspath(source))
    return words


def source_words(source: Any) -> list[SourceWord]:
    if source is None:
        return []
    if isinstance(source, Mapping):
        return [_own_options(source)]
    if isinstance(source, Samples | Table):
        return [source]
    if isinstance(source, list | tuple):
        return [word for one in source for word in source_words(one)]
    return [os.fsdecode(source)]


def _put_option(options: dict[str, Any], name: str, value: Any, given_as: str) -> None:
    if options.setdefault(name, value) != value:
        raise UsageError(f"{given_as} and {name} disagree: pass only one")


def _check_exclusions(options: dict[str, Any]) -> None:
    sampler = options.get("sampler")
    if options.get("shuffle") and not isinstance(sampler, str | os.PathLike | None):
        raise UsageError("sampler decides the order, so it excludes shuffle: pass only one")
    if "batch_sampler" not in options:
        return
    for name in _FIXED_BY_BATCH_SAMPLER:
        if options.get(name, False) is not False:
            raise UsageError(f"batch_sampler fixes the batches, so it excludes {name}")


def _translate_aliases(options: dict[str, Any]) -> None:
    if "num_workers" in options:
        _put_option(options, "workers", options.pop("num_workers"), "num_workers")
    drop_last = options.pop("drop_last", None)
    if drop_last:
        _put_option(options, "last_batch", "discard", "drop_last")
    elif drop_last is not None and "batch_sampler" not in options:
        options.setdefault("last_batch", "keep")
    if "prefetch_factor" in options:
        workers = str(options.get("workers"))
        batches = options.pop("prefetch_factor") * max(int(workers) if workers.isdigit() else 1, 1)
        _put_option(options, "prefetch", batches, "prefetch_factor")
    if "generator" in options:
        _put_option(options, "seed", options.pop("generator").initial_seed() % 2**63, "generator")
    if options.get("timeout") == 0:
        options["timeout"] = _LONGEST_TIMEOUT


def _classes_json(classes: Any) -> str:
    if not isinstance(classes, Iterable) or isinstance(classes, set | frozenset):
        raise UsageError("classes takes a file, a list of names in order, or a dict of numbers")
    if isinstance(classes, Mapping):
        pairs = {str(key): value for key, value in classes.items()}
        return json.dumps(pairs, default=lambda number: number.item())
    return json.dumps([str(name) for name in classes])


def _buckets_text(buckets: Iterable[Any]) -> str:
    """From (height, width) pairs, or texts of them."""
    pairs = ("x".join(map(str, one)) if isinstance(one, list | tuple) else one for one in buckets)
    if text := ",".join(map(str, pairs)):
        return text
    raise UsageError("buckets is empty: pass a resolution, or (height, width) pairs")


def _spell_values(options: dict[str, Any]) -> None:
    if isinstance(options.get("fields"), Mapping):
        options["fields"] = [f"{name}={_text(value)}" for name, value in options["fields"].items()]
    if options.get("fields") == []:
        del options["fields"]
    if isinstance(options.get("buckets"), list | tuple):
        options["buckets"] = _buckets_text(options["buckets"])
    if "dtype" in options:
        name = getattr(options["dtype"], "__name__", str(options["dtype"])).removeprefix("torch.")
        options["dtype"] = _DTYPE_NAMES.get(name, name)
    if "device" in options:
        device = options["device"]
        options["device"] = f"cuda:{device}" if isinstance(device, int) else str(device)
    if not isinstance(options.get("classes"), str | bytes | os.PathLike | None):
        options["classes"] = FileOption(_classes_json(options["classes"]))
    for name in ("sampler", "batch_sampler", "resume"):
        if isinstance(options.get(name), os.PathLike):
            options[name] = "@" + os.fsdecode(options[name])


def engine_options(keywords: dict[str, Any]) -> dict[str, Any]:
    """Takes DataLoader's and Gluon's keywords too, none of them None."""
    options = {name: value for name, value in keywords.items() if name not in _WITHOUT_EFFECT}
    _check_exclusions(options)
    _translate_aliases(options)
    _spell_values(options)
    return {"epochs": 0} | options


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return os.fsdecode(value) if isinstance(value, bytes | os.PathLike) else str(value)


def write_files(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The options, with each FileOption written into `folder`."""
    paths = {}
    for name, value in options.items():
        if isinstance(value, FileOption):
            (folder / name).write_text(value.text)
            paths[name] = f"{value.prefix}{folder / name}"
    return options | paths


def command_words(sources: list[str], options: dict[str, Any]) -> list[str]:
    words = []
    for name, value in options.items():
        texts = [_text(item) for item in (value if isinstance(value, list | tuple) else [value])]
        for text in texts if name == "plugin" else [",".join(texts)]:
            words.append(f"--{name.replace('_', '-')}={text}")
    words += ["--", *sources]
    for word in words:
        if "\0" in word:
            raise UsageError(f"{word!r} holds a NUL character")
    return words
