"""Makes a wheel carry its native libraries and their licences.

python scripts/repair_wheel.py WHEEL FOLDER [PORTABLE]

The libraries are Debian's, or those that scripts/portable-wheel has put into the folder PORTABLE.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import auditwheel.main
import auditwheel.policy
from auditwheel.libc import Libc
from auditwheel.wheeltools import InWheel

# manylinux takes these for granted, but slim container images lack them. Debian's OpenCV is what
# links to X11.
OFTEN_ABSENT = {"libX11.so.6", "libexpat.so.1"}
COMMON_LICENCES = Path("/usr/share/common-licenses")


class DebianLibraries:
    also_carried = OFTEN_ABSENT
    # Debian's libheif links x265, which is under the GPL, and its libavif links 8 MB of AV1 codecs.
    # Only the modules that are loaded for such files need them.
    options = ("--exclude=libavif.so*", "--exclude=libheif.so*")

    def copy_licences(self, names: set[str], folder: Path) -> None:
        for name in names:
            search = ["dpkg-query", "--search", f"*/lib/*/{name}"]
            package = subprocess.check_output(search, text=True).partition(":")[0]
            shutil.copy(f"/usr/share/doc/{package}/copyright", folder / package)


class PortableLibraries:
    also_carried = OFTEN_ABSENT | {"libstdc++.so.6"}
    used_as_headers = ("dlpack", "xxhash")

    def __init__(self, portable: Path):
        self.opencv, self.prefix = portable / "opencv", portable / "libraries"
        self.options = ("--plat=manylinux_2_28_x86_64", f"--ldpaths={self.prefix}/lib")

    def packages_of(self, names: set[str]) -> list[dict]:
        records = sorted(self.prefix.glob("conda-meta/*.json"))
        return [
            package
            for package in (json.loads(record.read_text()) for record in records)
            if package["name"] in self.used_as_headers
            or any(f"lib/{name}" in package["files"] for name in names)
        ]

    def copy_licences(self, names: set[str], folder: Path) -> None:
        shutil.copytree(self.opencv / "share/licenses/opencv4", folder / "opencv")
        shutil.copytree(self.prefix / "share/licenses/gcc-libs", folder / "gcc")
        shutil.copytree(next(self.prefix.glob("pillow/*.dist-info/licenses")), folder / "libavif")
        lines = ["libavif is Pillow's. These are conda-forge's, whose recipes name the sources:\n"]
        for package in self.packages_of(names):
            name, licence = package["name"], package["license"]
            lines.append(f"{name} {package['version']} {package['build']}: {licence}\n")
            if "WITH GCC-exception" in licence:
                continue
            if re.search(r"(?<!L)GPL", licence):
                sys.exit(f"The wheel would carry {name}, which is under {licence}")
            shutil.copytree(Path(package["extracted_package_dir"], "info/licenses"), folder / name)
        (folder / "LIBRARIES").write_text("".join(lines))


Libraries = DebianLibraries | PortableLibraries


def take_off_whitelists(names: set[str], scratch: Path) -> None:
    """auditwheel has no option for this, which is why its version is pinned."""
    files = auditwheel.policy._POLICY_JSON_MAP
    policies = json.loads(files[Libc.GLIBC].read_text())
    for policy in policies:
        policy["lib_whitelist"] = sorted(set(policy["lib_whitelist"]) - names)
    files[Libc.GLIBC] = scratch / "policies.json"
    files[Libc.GLIBC].write_text(json.dumps(policies))


def carry_libraries(wheel: str, libraries: Libraries, scratch: Path) -> Path:
    take_off_whitelists(libraries.also_carried, scratch)
    # Not compressed, since add_licences packs it again.
    sys.argv[1:] = ["repair", "--zip-compression-level=0", "--wheel-dir", str(scratch), wheel]
    sys.argv += libraries.options
    if status := auditwheel.main.main():
        sys.exit(status)
    return next(scratch.glob("*.whl"))


def add_licences(wheel: Path, libraries: Libraries, result: Path) -> None:
    with InWheel(wheel, result) as unpacked:
        licences = next(unpacked.glob("*.dist-info")) / "licenses"
        shutil.copytree(COMMON_LICENCES, licences / COMMON_LICENCES.name)
        # Less the hash that auditwheel adds.
        names = {re.sub(r"-[0-9a-f]{8}(?=\.)", "", path.name) for path in unpacked.glob("*.libs/*")}
        libraries.copy_licences(names, licences)


def main(wheel: str, folder: str, portable: str | None = None) -> None:
    libraries = PortableLibraries(Path(portable).resolve()) if portable else DebianLibraries()
    with TemporaryDirectory() as scratch:
        repaired = carry_libraries(wheel, libraries, Path(scratch))
        add_licences(repaired, libraries, Path(folder).resolve() / repaired.name)


if __name__ == "__main__":
    main(*sys.argv[1:])
