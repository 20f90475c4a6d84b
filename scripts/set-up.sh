# shellcheck shell=bash
# What scripts/test, scripts/demo and .ci/run source to set a fresh machine up. Each step is skipped once it is done.
#
#   GOALINT_VENV    the virtual environment (default: .venv)
#   GOALINT_TOOLS   where programs that the system lacks are put (default: .tools)
#   PYTHON          the interpreter that makes the virtual environment (default: the first of 3.11 or later on PATH)

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${GOALINT_VENV:-$root/.venv}
tools=${GOALINT_TOOLS:-$root/.tools}
[[ $venv == /* ]] || venv=$PWD/$venv
[[ $tools == /* ]] || tools=$PWD/$tools
PATH=$tools/bin:$tools/go/bin:$tools/actionlint/bin:$PATH:/usr/local/go/bin
apt_lists_are_fresh=false

# A git hook sets these, and every repository made from here on would then be the caller's.
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY
# Without bytecode, each of the tests' many goalint processes would compile the source again.
unset PYTHONDONTWRITEBYTECODE

say() { printf '%s\n' "$*" >&2; }
has() { command -v "$1" >/dev/null; }

stop() {
    say "set-up failed: $*"
    exit 2
}

from_debian() {
    has apt-get || return 1
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    if ((EUID != 0)); then
        has sudo || return 1
        apt=(sudo "${apt[@]}")
    fi
    say "Installing from Debian: $*"
    if ! $apt_lists_are_fresh; then
        "${apt[@]}" update >&2 || return 1
        apt_lists_are_fresh=true
    fi
    "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null
}

# from_conda_forge FOLDER PACKAGE: each gets a prefix of its own under $tools.
from_conda_forge() {
    local client
    for client in micromamba mamba conda; do
        if has "$client"; then
            say "Installing from conda-forge: $2"
            "$client" create --quiet --yes --prefix "$tools/$1" --override-channels --channel conda-forge "$2" >&2
            return
        fi
    done
    return 1
}

# need PROGRAM DEBIAN_PACKAGE
need() {
    has "$1" || from_debian "$2" || stop "$1 is missing; install it (Debian calls it $2)"
}

find_python() {
    local candidate
    for candidate in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11}; do
        if "$candidate" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            printf '%s\n' "$candidate"
            return
        fi
    done
    return 1
}

# install_goalint EXTRA: installs this checkout into the virtual environment, and puts that first on PATH.
install_goalint() {
    local extra=$1 python stamp wanted
    need git git
    if ! "$venv/bin/python" -c '' 2>/dev/null; then
        find_python >/dev/null || from_debian python3 python3-venv || true
        python=$(find_python) || stop "goalint needs Python 3.11 or later with its venv module; install it, or set PYTHON"
        "$python" -m venv "$venv"
    fi
    stamp=$venv/installed${extra:+-$extra}
    wanted="$root $(cksum <"$root/pyproject.toml")"
    if [[ $(cat "$stamp" 2>/dev/null) != "$wanted" ]]; then
        say "Installing goalint into $venv"
        "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --editable "$root${extra:+[$extra]}" >&2
        printf '%s\n' "$wanted" >"$stamp"
    fi
    PATH=$venv/bin:$PATH
}

install_go() {
    has go && return
    # conda-forge comes first, because Debian's stable Go is older than the libraries that the tests build.
    from_conda_forge go go-nocgo || from_debian golang-go || stop "Go is missing; install it"
}

install_actionlint() {
    has actionlint && return
    from_conda_forge actionlint actionlint ||
        GOBIN=$tools/bin go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.7 ||
        stop "actionlint is missing; install it"
}

install_test_tools() {
    install_go
    install_actionlint
    need make make
    need shellcheck shellcheck
    [[ $(uname) != Linux ]] || need bwrap bubblewrap
}
