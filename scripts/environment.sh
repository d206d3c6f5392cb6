# Sourced by scripts/run and scripts/test, to install whatever they lack. It prints only to standard error.
# VITRAIL_SKIP_APT=1 leaves the system's packages alone.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
venv=$root/.venv
python=$venv/bin/python
constraints=$root/tests/constraints.txt

run_packages=(
    libvulkan1 mesa-vulkan-drivers
    libegl1 libegl-mesa0 libgl1 libglx-mesa0 libgles2 libgl1-mesa-dri
    libx11-6 libx11-xcb1 libxcursor1 libxext6 libxi6 libxinerama1 libxrandr2 libxrender1
    libwayland-client0 libwayland-cursor0 libwayland-egl1 libxkbcommon0
)
test_packages=(
    vulkan-validationlayers glslang-tools
    xvfb xdotool openbox xclip weston imagemagick x11-utils x11-xkb-utils chromium libseccomp2
    libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxcb-xkb1 libxkbcommon-x11-0 # for Qt
)
full_packages=(firefox-esr chromium-common) # the latter for its SwiftShader

say() { echo "vitrail: $*" >&2; }
fail() { say "$@" && exit 1; }

python_can_make_venvs() {
    python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

# Usage: need_system_packages DEBIAN_PACKAGE...
need_system_packages() {
    [[ -z ${VITRAIL_SKIP_APT:-} ]] || return 0
    local wanted=("$@") missing=() installed package sudo=()
    if ! command -v apt-get >/dev/null; then
        [[ -x $python ]] || say "Install your system's equivalents of these Debian packages, if you lack them: $*"
        return 0
    fi
    [[ -x $python ]] || python_can_make_venvs || wanted+=(python3 python3-venv ca-certificates)

    installed=$(dpkg-query --show --showformat='${db:Status-Status}:${Package} ' "${wanted[@]}" 2>/dev/null || true)
    for package in "${wanted[@]}"; do
        [[ " $installed" == *" installed:$package "* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    say "Installing Debian packages with apt-get: ${missing[*]}"
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq >&2 || true # one unreachable source need not stop the rest
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2 ||
        fail "Could not install them. Run this as root, or set VITRAIL_SKIP_APT=1: apt-get install ${missing[*]}"
}

# What a finished install is compared with: the checkout's place, what it asks for and what is there.
environment_state() {
    printf '%s\n' "$root" "$(cat "$root/pyproject.toml" "$constraints")" "$venv"/lib/*/site-packages/*.dist-info
}

# Usage: need_python_packages run|editor|test
need_python_packages() {
    local stamp=$venv/ready-to-$1 requirements=(--editable "${root}[trimesh]") pins=() line url # for the examples
    [[ -x $python && -f $stamp && $(<"$stamp") == "$(environment_state)" ]] && return 0

    if ! "$python" -m pip --version &>/dev/null; then
        python_can_make_venvs || fail "Python 3.11 or newer, with its venv module, must be on the PATH as python3."
        say "Making the virtual environment $venv"
        python3 -m venv --clear "$venv" >&2
    fi
    if [[ $1 == editor ]]; then
        requirements=(--editable "${root}[editor,trimesh]")
    elif [[ $1 == test ]]; then
        requirements=(--editable "${root}[all]")
        while read -r line; do requirements+=("$line"); done < <("$python" -c '
import sys, tomllib
print(*tomllib.load(sys.stdin.buffer)["dependency-groups"]["dev"], sep="\n")' <"$root/pyproject.toml")
        # Variables reach the build's own environment, which a flag does not. pip splits them at spaces: hence a URL.
        url=$("$python" -c 'import pathlib, sys; print(pathlib.Path(sys.argv[1]).as_uri())' "$constraints")
        pins=("PIP_CONSTRAINT=${PIP_CONSTRAINT:-} $url" "PIP_BUILD_CONSTRAINT=${PIP_BUILD_CONSTRAINT:-} $url")
    fi
    say "Installing Python packages into $venv"
    env ${pins[@]+"${pins[@]}"} \
        "$python" -m pip install --quiet --disable-pip-version-check --no-compile "${requirements[@]}" >&2
    # pip would compile on one core, and not the editable checkout, which PYTHONDONTWRITEBYTECODE would leave slow.
    "$python" -m compileall -qq -j 0 -x '/site-packages/(.*/tests|debugpy|ray/(rllib|serve|train|tune))/' \
        "$root"/{vitrail,app,core,drivers,editor,platform,scene,servers} "$venv"/lib/*/site-packages || true
    environment_state | tee "$venv/ready-to-run" >"$stamp"
    [[ $1 != test ]] || cp "$stamp" "$venv/ready-to-editor"
}
