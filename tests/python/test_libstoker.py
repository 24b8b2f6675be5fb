"""libstoker as it is installed."""

import os
import re
import shlex
import subprocess

import harness
import pytest
import stoker

EXAMPLE = harness.PROJECT / "examples" / "c"


def output_of(*words, **options):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved."""
    first = tmp_path_factory.mktemp("prefix") / "first"
    output_of("cmake", "--install", harness.BUILD, "--prefix", first)
    return first.rename(first.with_name("moved"))


def test_exports_its_header_and_needs_only_libc(prefix):
    library = prefix / "lib" / "libstoker.so"
    header = (prefix / "include" / "stoker" / "stoker.h").read_text()
    declared = set(re.findall(r"STOKER_API [^(;]*\b(stoker_\w+)\(", header))
    assert set(output_of("nm", "-Dj", "--defined-only", library).split()) == declared
    needed = re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p", library))
    assert {name.split(".")[0] for name in needed if not name.startswith("ld-")} == {"libc"}
    page = (harness.PROJECT / "man" / "libstoker.3").read_text()
    assert {name for name in declared if name not in page} == set()


def test_the_package_has_the_projects_version():
    assert stoker.__version__ in harness.stoker("--version").stdout.decode().split()


def build_with_cmake(prefix, folder):
    output_of("cmake", "-S", EXAMPLE, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", folder)


def build_with_pkg_config(prefix, folder):
    search = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig")}
    flags = shlex.split(output_of("pkg-config", "--cflags", "--libs", "stoker", env=search))
    strict = ("-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-Wl,-rpath,{prefix}/lib")
    output_of("cc", *strict, EXAMPLE / "mean_pixel.c", *flags, "-o", folder / "mean_pixel")


@pytest.mark.parametrize("build", [build_with_cmake, build_with_pkg_config])
def test_the_c_example(prefix, folder, tmp_path, build):
    build(prefix, tmp_path)
    words = (folder, "--transform", "Resize((8, 8))", "--batch-size", "16")
    expected = [
        f"batch {i}: {len(batch['image'])} rows, mean {batch['image'].mean():.3f}"
        for i, batch in enumerate(harness.run(*words))
    ]
    assert output_of(tmp_path / "mean_pixel", *words, env={"PATH": ""}).splitlines() == expected
