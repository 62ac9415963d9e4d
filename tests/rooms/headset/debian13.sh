#!/bin/sh
# Run Python in a small Debian 13 with Monado, for a Debian or Ubuntu that has no Monado 25.
#     sudo sh tests/rooms/headset/debian13.sh FOLDER PYTHON [ARGUMENTS…]
# The first run fills FOLDER with 1.2 GB. The present folder and PYTHON's own are seen inside it.
set -eu
tree=$(realpath -m "$1") python=$(command -v "$2")
shift 2

shared=$("$python" -c 'import sys; print(sys.base_prefix, sys.prefix, sep="\n")')
if echo "$shared" | grep -qx /usr; then
    echo "The system's own Python cannot be moved in. Use one from pyenv, uv or conda." >&2
    exit 2
fi

if [ ! -x "$tree/usr/bin/monado-service" ]; then
    sh .ci/system-packages debootstrap
    [ -x "$tree/usr/bin/apt-get" ] || debootstrap --variant=minbase trixie "$tree"
    DEBIAN_FRONTEND=noninteractive chroot "$tree" apt-get install -y -qq --no-install-recommends \
        monado-service libopenxr1-monado mesa-vulkan-drivers libgl1 libegl1 libgl1-mesa-dri \
        xvfb xdotool libsqlite3-0 libffi8
fi

# The mounts are this command's alone, and end with it.
export tree shared
exec unshare --mount sh -euc '
    printf "%s\n" /dev /proc /sys "$PWD" "$shared" | while read -r folder; do
        mkdir -p "$tree$folder" && mount --rbind "$folder" "$tree$folder"
    done
    exec chroot "$tree" env --chdir="$PWD" "$@"' sh "$python" "$@"
