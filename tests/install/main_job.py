"""What every installation must do. scripts/install_job.sh puts its data beside this file.

python main_job.py PREFIX
"""

import ctypes
import os
import re
import ssl
import subprocess
import sys
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import stoker

MODULES = ("avif", "brotli", "curl", "dnnl", "heic", "lz4", "snappy", "tiff")


def output_of(command):
    words = ["bash", "-o", "pipefail", "-c", command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def first_batch(source, **options):
    with stoker.Loader(source, **options) as loader:
        return next(iter(loader))


def check_files(prefix):
    assert Path(output_of("command -v stoker").strip()) == prefix / "bin" / "stoker"
    for name in (
        "man/man1/stoker.1",
        "man/man3/libstoker.3",
        "man/man7/stoker-transforms.7",
        "bash-completion/completions/stoker",
        "zsh/site-functions/_stoker",
    ):
        assert (prefix / "share" / name).is_file(), name


def check_the_package_is_whole():
    package = Path(stoker.__file__).parent
    for name in Path("package.txt").read_text().split():
        assert (package / name).is_file(), name


def check_that_each_module_loads(prefix):
    lib = next(filter(Path.is_dir, (Path(stoker.__file__).parent / "lib", prefix / "lib")))
    modules = [lib / "stoker" / f"{name}.so" for name in MODULES]
    if Path("has-nvcc").exists():
        modules.append(lib / "libstoker_cuda.so")
    for module in modules:
        try:
            ctypes.CDLL(module)
        except OSError as error:
            # The wheel of scripts/package leaves these two to the system.
            assert re.match(r"lib(avif|heif)\.so", str(error)), error


def check_that_a_model_learns_from_the_pipe():
    log = output_of(f"stoker run shapes --config train.env --epochs 4 | {sys.executable} train.py")
    assert int(re.findall(r"accuracy (\d+)%", log)[-1]) >= 80, log


def check_a_preset_through_the_loader():
    images, _ = first_batch("shapes", preset="imagenet-val")
    assert images.shape == (64, 3, 224, 224)


def check_opencv_and_onednn():
    transform = "Resize((16, 16)), GaussianBlur(3), ToTensor(), MixUp()"
    _, labels = first_batch("shapes", transform=transform, shuffle=True)
    assert abs(labels.sum(axis=1) - 1).max() < 1e-5
    assert "Normalize(" in output_of("stoker stats shapes")


def check_python_in_the_workers():
    transform = ["Resize((16, 16)), ToTensor()", abs]
    images, _ = first_batch("shapes", preset="imagenet-val", transform=transform)
    assert images.shape == (64, 3, 16, 16)


def check_a_compiled_transform():
    image = stoker.compile("Resize((4, 4)), GaussianBlur(3), ToTensor()")("red.tiff")
    assert image[:, 0, 0].tolist() == [1, 0, 0]


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def check_libtiff_and_libcurl_with_tls():
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("server.pem", "key.pem")
    with HTTPServer(("127.0.0.1", 0), QuietHandler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        Path("remote.csv").write_text(f"path\nhttps://127.0.0.1:{server.server_port}/red.tiff\n")
        images, _ = first_batch("remote.csv")
        server.shutdown()
    assert images[0, :, 0, 0].tolist() == [255, 0, 0]


if __name__ == "__main__":
    vars(os).pop("memfd_create", None)  # as in conda-forge's Python
    os.chdir(Path(__file__).parent)
    os.environ["XDG_CACHE_HOME"] = str(Path("cache").resolve())
    check_files(Path(sys.argv[1]))
    check_the_package_is_whole()
    check_that_a_model_learns_from_the_pipe()
    check_a_preset_through_the_loader()
    check_opencv_and_onednn()
    check_python_in_the_workers()
    check_libtiff_and_libcurl_with_tls()
    check_a_compiled_transform()
    check_that_each_module_loads(Path(sys.argv[1]))
