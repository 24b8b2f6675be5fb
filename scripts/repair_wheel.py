"""Makes a wheel carry its native libraries and their licences.

python scripts/repair_wheel.py WHEEL FOLDER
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
# Left to the system. Debian's libheif links x265, which is under the GPL, and its libavif links
# 8 MB of AV1 codecs. Only the modules that are loaded for such files need them.
NOT_CARRIED = ["libavif.so*", "libheif.so*"]
DEBIAN_DOCS = Path("/usr/share/doc")
DEBIAN_LICENCES = Path("/usr/share/common-licenses")


def use_stricter_policies(scratch: Path) -> None:
    """auditwheel has no option for this, which is why its version is pinned."""
    files = auditwheel.policy._POLICY_JSON_MAP
    policies = json.loads(files[Libc.GLIBC].read_text())
    for policy in policies:
        policy["lib_whitelist"] = sorted(set(policy["lib_whitelist"]) - OFTEN_ABSENT)
    files[Libc.GLIBC] = scratch / "policies.json"
    files[Libc.GLIBC].write_text(json.dumps(policies))


def carry_libraries(wheel: str, scratch: Path) -> Path:
    use_stricter_policies(scratch)
    # Not compressed, since add_licences packs it again.
    sys.argv[1:] = ["repair", "--zip-compression-level=0", "--wheel-dir", str(scratch), wheel]
    sys.argv += [f"--exclude={library}" for library in NOT_CARRIED]
    if status := auditwheel.main.main():
        sys.exit(status)
    return next(scratch.glob("*.whl"))


def package_of(carried: Path) -> str:
    name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", carried.name)  # less the hash that auditwheel adds
    owners = subprocess.check_output(["dpkg-query", "--search", f"*/lib/*/{name}"], text=True)
    return owners.partition(":")[0]


def add_licences(wheel: Path, result: Path) -> None:
    with InWheel(wheel, result) as unpacked:
        licences = next(unpacked.glob("*.dist-info")) / "licenses"
        shutil.copytree(DEBIAN_LICENCES, licences / DEBIAN_LICENCES.name)
        for package in set(map(package_of, unpacked.glob("*.libs/*"))):
            shutil.copy(DEBIAN_DOCS / package / "copyright", licences / package)


def main(wheel: str, folder: str) -> None:
    with TemporaryDirectory() as scratch:
        repaired = carry_libraries(wheel, Path(scratch))
        add_licences(repaired, Path(folder).resolve() / repaired.name)


if __name__ == "__main__":
    main(*sys.argv[1:])
