# shellcheck shell=bash
# A minimal Debian in a folder, for checks that must not lean on what this machine has installed.

can_make_root() {
    ((EUID == 0)) && command -v apt-get >/dev/null && unshare --mount --pid --fork true 2>/dev/null
}

# make_root FOLDER [SUITE]: this machine's suite unless one is named.
make_root() {
    local suite=${2:-$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)}
    need_packages debootstrap
    say "Making a minimal $suite in $1"
    quietly debootstrap --variant=minbase "$suite" "$1"
    # A site's own authorities, without which its proxy isn't trusted.
    [[ ! -d /usr/local/share/ca-certificates ]] || cp -r --parents /usr/local/share/ca-certificates "$1"
}

# in_root FOLDER COMMANDS: with only the variables that reach the package servers. The mounts, and
# any process left behind, end with the commands.
in_root() {
    local name kept=()
    for name in {http,https,no}_proxy PIP_INDEX_URL UV_DEFAULT_INDEX; do
        [[ -z ${!name:-} ]] || kept+=("$name=${!name}")
    done
    # shellcheck disable=SC2016
    env -i HOME=/root PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive "${kept[@]}" \
        unshare --mount --pid --fork --kill-child --mount-proc="$1/proc" sh -c '
            mount --rbind /dev "$1/dev" && mount --rbind /sys "$1/sys" &&
                exec chroot "$1" bash -euo pipefail -c "$2"' in_root "$1" "$2"
}
