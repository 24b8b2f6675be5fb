# shellcheck shell=bash
# Set-up steps that the other scripts share. Each installs only what is missing, and says so.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Or every start of PyTorch would compile it anew.
unset PYTHONDONTWRITEBYTECODE

say() { printf '==> %s\n' "$*" >&2; }

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    printf '%s\n' "$output" >&2
    return 1
}

# apt_get ARGUMENT...: as root.
apt_get() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    if ((EUID != 0)) && ! command -v sudo >/dev/null; then
        say "There is no sudo here. Install those packages as root, then start again."
        return 1
    fi
    quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get --yes "$@"
}

# need_packages PACKAGE...
need_packages() {
    local package missing=()
    if ! command -v apt-get >/dev/null; then
        say "Not Debian or Ubuntu; make sure that you have these: $*"
        return
    fi
    for package in "$@"; do
        [[ $(dpkg-query -W -f='${Status}' "$package" 2>/dev/null) == *"ok installed"* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing with apt-get: ${missing[*]}"
    apt_get update
    apt_get install --no-install-recommends "${missing[@]}"
}

# need_build_packages [PACKAGE...]: those that building takes, and these.
need_build_packages() {
    local packages
    mapfile -t packages < <(grep -v '^#' etc/packages.txt)
    need_packages "${packages[@]}" "$@"
}

# need_python NAME REQUIREMENTS: the environment build/envs/NAME. uv fills it, since it shares one
# copy of PyTorch between all the environments that want it.
need_python() {
    local folder=build/envs/$1 uv=build/envs/uv/bin/uv
    cmp -s "$2" "$folder/requirements.txt" && return
    if [[ ! -x $uv ]]; then
        need_packages python3-venv ca-certificates
        python3 -m venv build/envs/uv
        build/envs/uv/bin/pip install --quiet uv
    fi
    # uv would otherwise trust only its own certificates, and not a site's proxy.
    local certificates=/etc/ssl/certs/ca-certificates.crt
    [[ -n ${SSL_CERT_FILE:-} || ! -f $certificates ]] || local -x SSL_CERT_FILE=$certificates
    say "Installing $2 into $folder"
    "$uv" venv --quiet --allow-existing --python build/envs/uv/bin/python "$folder" || return
    "$uv" pip install --quiet --python "$folder/bin/python" -r "$2" || return
    cp "$2" "$folder/requirements.txt"
}

# make_conda FOLDER ARGUMENT...: a new environment of conda-forge's packages that run on glibc 2.28.
make_conda() {
    if ! command -v micromamba >/dev/null; then
        say "This takes micromamba, which isn't on PATH"
        return 1
    fi
    say "Installing conda-forge's packages into $1"
    rm -rf "$1"
    CONDA_OVERRIDE_GLIBC=2.28 quietly micromamba create --yes --override-channels \
        --channel conda-forge --prefix "$@"
}

# need_servers: nginx and SeaweedFS on PATH, for tests/servers. nginx is unpacked and not installed,
# which would start it as a service. Where one can't be had, its tests say that they skip.
need_servers() {
    local folder=$PWD/build/servers
    export PATH=$PATH:$folder/nginx/usr/sbin:$folder/seaweedfs/bin
    need_packages openssl
    mkdir -p "$folder/nginx"
    if ! command -v nginx >/dev/null && command -v apt-get >/dev/null; then
        say "Unpacking nginx into $folder"
        apt_get update
        (cd "$folder/nginx" && apt-get download -qq nginx && dpkg-deb -x nginx_*.deb .)
    fi
    command -v weed >/dev/null && return
    if command -v micromamba >/dev/null; then
        make_conda "$folder/seaweedfs" seaweedfs
    else
        say "SeaweedFS is left out: installing it takes micromamba"
    fi
}

# build PRESET [TARGET...]
build() {
    local preset=$1
    shift
    say "Building build/$preset"
    cmake --preset "$preset" --log-level=WARNING >/dev/null
    cmake --build --preset "$preset" ${1:+--target "$@"} | { grep -v '^\[[0-9]*/[0-9]*\]' || true; }
}
