"""Renames the symbols and versions of a folder's libstdc++, in it and in the libraries beside it.

python scripts/isolate_libstdcxx.py FOLDER

Old systems have too old a libstdc++ for these libraries, so the wheel carries one. A file name of
its own would not keep it apart from the one that NumPy loads: the loader merges their unique
symbols, such as the ids of locale facets, and then streams crash.
"""

import struct
import subprocess
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile

from elftools.elf.elffile import ELFFile
from elftools.elf.hash import ELFHashTable

RUNTIME = "libstdc++.so.6"
# Of the same lengths, since they are changed in place.
VERSIONS = {"GLIBCXX_": "STOKCXX_", "CXXABI_": "STOKAB_"}


def needs_runtime(path: Path) -> bool:
    return RUNTIME in subprocess.check_output(["patchelf", "--print-needed", path], text=True)


def is_unstripped(path: Path) -> bool:
    with path.open("rb") as file:
        return ELFFile(file).has_section(".symtab")


def defined_symbols(path: Path) -> set[str]:
    with path.open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".dynsym").iter_symbols()
        return {symbol.name for symbol in symbols if isinstance(symbol["st_shndx"], int)}


def version_records(elf: ELFFile):
    """The place of each version's name among the strings, the name, and the place of its hash."""
    if needs := elf.get_section_by_name(".gnu.version_r"):
        at = needs["sh_offset"]
        for need, versions in needs.iter_versions():
            inner = at + need["vn_aux"]
            for version in versions:
                yield version["vna_name"], version.name, inner
                inner += version["vna_next"]
            at += need["vn_next"]
    if definitions := elf.get_section_by_name(".gnu.version_d"):
        at = definitions["sh_offset"]
        for definition, names in definitions.iter_versions():
            version = next(names)
            yield version["vda_name"], version.name, at + struct.calcsize("4H")
            at += definition["vd_next"]


def rename_versions(path: Path) -> None:
    with path.open("r+b") as file:
        elf = ELFFile(file)
        strings = elf.get_section_by_name(".dynstr")["sh_offset"]
        for name_at, name, hash_at in list(version_records(elf)):
            for old, new in VERSIONS.items():
                if name.startswith(old):
                    file.seek(strings + name_at)
                    file.write(new.encode())
                    file.seek(hash_at)
                    file.write(struct.pack("I", ELFHashTable.elf_hash(name.replace(old, new))))


def main(folder: str) -> None:
    runtime = (Path(folder) / RUNTIME).resolve()
    files = {path.resolve() for path in Path(folder).glob("*.so*")}
    libraries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    # Here, since strip can spoil a file that patchelf has changed.
    subprocess.run(["strip", "--strip-unneeded", *filter(is_unstripped, libraries)], check=True)
    with NamedTemporaryFile("w") as names:
        names.writelines(f"{name} stoker{name}\n" for name in defined_symbols(runtime))
        names.flush()
        for path in [runtime, *filter(needs_runtime, libraries)]:
            rename_versions(path)
            subprocess.run(["patchelf", "--rename-dynamic-symbols", names.name, path], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
