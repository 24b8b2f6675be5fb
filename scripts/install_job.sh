# shellcheck shell=bash
# What the checks of installations share. They work in $place, which is removed at the end.

need_packages openssl
need_python light tests/python/requirements.txt
light=build/envs/light/bin/python
place=$(mktemp -d)
trap 'rm -rf --one-file-system "$place"' EXIT

# The job needs NumPy alone. It goes with its data, so that it can be taken into a root.
prepare_job() {
    mkdir "$place/job"
    cp tests/install/main_job.py examples/shapes/train.{py,env} "$place/job"
    find src/python/stoker -type f ! -name '*.pyc' ! -name __main__.py -printf '%P\n' >"$place/job/package.txt"
    ! command -v nvcc >/dev/null || touch "$place/job/has-nvcc"
    $light examples/shapes/make_data.py "$place/job/shapes"
    $light -c 'import PIL.Image, sys; PIL.Image.new("RGB", (8, 8), "red").save(sys.argv[1])' \
        "$place/job/red.tiff"
    quietly openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost \
        -addext subjectAltName=IP:127.0.0.1 -keyout "$place/job/key.pem" -out "$place/job/server.pem"
}

check_wheel_beside_peers() {
    say "The wheel beside PyTorch and opencv-python"
    need_python peers tests/peers/requirements.txt
    build/envs/uv/bin/uv pip install --quiet --python $light --no-deps --target "$place/site" dist/*.whl
    PYTHONPATH=$place/site build/envs/peers/bin/python tests/install/beside_peers.py "$place/job/shapes"
}
