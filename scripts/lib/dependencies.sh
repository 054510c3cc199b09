# shellcheck shell=bash
# Finds what is missing on this machine and installs it: with apt where it may, else from
# conda-forge into .deps/, else it lists what to install. Sourced, with $root set to the checkout.
# The tools of an installation only list; they install nothing but their Python packages.

: "${root:?}"
# shellcheck source=scripts/lib/places.sh
. "$(dirname "${BASH_SOURCE[0]}")/places.sh"

say() { printf '%s\n' "$*" >&2; }
has() { command -v "$1" >/dev/null; }

use_conda_prefix() {
    [[ $is_checkout && -d $conda_prefix/conda-meta ]] || return 0
    export PATH=$conda_prefix/bin:$PATH
    export CMAKE_PREFIX_PATH=$conda_prefix${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
    # CMake finds conda's linker and archiver by the prefix of the compiler's full name.
    local tools
    tools=$conda_prefix/bin/$(uname -m)-conda-linux-gnu
    [[ ! -x $tools-gcc ]] || export CC=${CC:-$tools-gcc} CXX=${CXX:-$tools-g++}
    if [[ -x $conda_prefix/bin/mpicc ]]; then
        export OMPI_CC=${OMPI_CC:-${CC:-cc}}
        export OMPI_MCA_opal_cuda_support=${OMPI_MCA_opal_cuda_support:-true}
    fi
}

has_header() {
    local prefix prefixes
    IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
    for prefix in "${prefixes[@]}"; do
        [[ ! -f $prefix/include/$1 ]] || return 0
    done
    has "${CC:-cc}" && "${CC:-cc}" -E -include "$1" -x c /dev/null &>/dev/null
}

# is_present NEED
is_present() {
    case $1 in
    compiler) has "${CC:-cc}" && has_header stdio.h && has "${CXX:-c++}" ;;
    mpi) has mpicc && has mpirun ;;
    hdf5) has h5pcc || [[ -n ${HDF5_ROOT:-} ]] ;;
    clang-tidy) has clang-tidy && compgen -G "$(dirname "$(readlink -f "$(command -v clang-tidy)")")/../lib/clang/*/include/omp.h" >/dev/null ;;
    jansson | xxhash | cmocka | zlib | hwloc) has_header "$1.h" ;;
    fftw) has_header fftw3.h ;;
    libzip) has_header zip.h ;;
    openblas) has_header openblas_config.h || has_header openblas/openblas_config.h ;;
    slurm) has slurmctld && has slurmd && has sbatch && has munged && has ip ;;
    python) has python3 && python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null ;;
    *) has "$1" ;;
    esac
}

apt_packages() {
    case $1 in
    compiler) echo build-essential ;;
    mpi) echo openmpi-bin libopenmpi-dev ;;
    hdf5) if [[ $(readlink -f /usr/bin/mpicc) == *mpich* ]]; then echo libhdf5-mpich-dev; else echo libhdf5-openmpi-dev; fi ;;
    jansson | xxhash | cmocka | hwloc) echo "lib$1-dev" ;;
    openblas) echo libopenblas-openmp-dev ;;
    fftw) echo libfftw3-dev ;;
    zlib) echo zlib1g-dev ;;
    libzip) echo libzip-dev ;;
    clang-tidy) echo clang-tidy libomp-dev ;;
    slurm) echo slurm-wlm munge iproute2 ;;
    python) echo python3 python3-venv ;;
    *) echo "$1" ;;
    esac
}

conda_packages() {
    case $1 in
    compiler) echo c-compiler cxx-compiler ;;
    mpi) echo 'openmpi=5' ;;
    hdf5) echo 'hdf5=1.14.*=mpi_openmpi*' ;;
    hwloc) echo libhwloc ;;
    clang-format | clang-tidy) echo 'clang-tools=14' 'llvm-openmp=14' ;;
    python) echo 'python=3.12' pip ;;
    *) echo "$1" ;;
    esac
}

# A packaged HDF5 brings its own MPI, so it may be installed only where that is the one in use.
# would_add_second_mpi FOLDER NEED...
would_add_second_mpi() {
    local folder=$1 loaded
    shift
    loaded=$(command -v mpicc || command -v mpirun) || return 1
    [[ " $* " == *" hdf5 "* || " $* " == *" mpi "* ]] && [[ ! $(dirname "$loaded") -ef $folder ]]
}

install_with_apt() {
    local as_root=() packages=() names need
    has apt-get && ! would_add_second_mpi /usr/bin "$@" || return 1
    if [[ $(id -u) != 0 ]]; then
        has sudo && sudo -n true 2>/dev/null || return 1
        as_root=(sudo -n)
    fi
    for need; do
        read -ra names <<<"$(apt_packages "$need")"
        packages+=("${names[@]}")
    done
    say "Installing with apt: ${packages[*]}"
    "${as_root[@]}" apt-get update -qq >&2 &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qq -y --no-install-recommends "${packages[@]}" >/dev/null
}

install_with_conda() {
    local tool action=create packages=() names need
    tool=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    ! would_add_second_mpi "$conda_prefix/bin" "$@" || return 1
    for need; do
        read -ra names <<<"$(conda_packages "$need")"
        packages+=("${names[@]}")
    done
    [[ ! -d $conda_prefix/conda-meta ]] || action=install
    say "Installing from conda-forge into $conda_prefix: ${packages[*]}"
    "$tool" "$action" -q -y -p "$conda_prefix" --override-channels -c conda-forge "${packages[@]}" >&2 &&
        use_conda_prefix
}

# Sets the array `missing`.
find_missing() {
    local need
    missing=()
    for need; do
        is_present "$need" || missing+=("$need")
    done
}

# require NEED...
require() {
    local need missing
    find_missing "$@"
    ((${#missing[@]})) || return 0
    [[ ! $is_checkout ]] || install_with_apt "${missing[@]}" || install_with_conda "${missing[@]}" || true
    hash -r
    find_missing "$@"
    ((${#missing[@]})) || return 0

    say "slabwise needs these, and could not install them:"
    for need in "${missing[@]}"; do
        say "  $need (apt: $(apt_packages "$need"); conda-forge: $(conda_packages "$need"))"
    done
    if has mpicc && [[ " ${missing[*]} " == *" hdf5 "* ]]; then
        say "HDF5 must be parallel and built with $(command -v mpicc): load its module, or set HDF5_ROOT."
    else
        say "Install them, ${is_checkout:+or put micromamba on the PATH, }and try again."
    fi
    exit 1
}

# require_python_packages REQUIREMENTS_FILE: into slabwise's own environment, once
require_python_packages() {
    local installed
    installed=$venv/$(basename "$(dirname "$1")")-requirements.txt
    ! cmp -s "$1" "$installed" || return 0
    require python
    say "Installing Python packages into $venv"
    [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
    "$venv/bin/python" -m pip install -q -r "$1" >&2
    cp "$1" "$installed"
}

# run_python SCRIPT ARGUMENT...: one of scripts/, in place of this shell and under its name
run_python() {
    local python
    SLABWISE_TOOL=$tool_prefix$(basename "$(readlink -f "$0")")
    export SLABWISE_TOOL
    for python in python3 "$venv/bin/python"; do
        if "$python" -c 'import h5py, matplotlib as m, sys; sys.exit(sys.version_info < (3, 10) or m.__version_info__ < (3, 7))' 2>/dev/null; then
            exec "$python" "$root/scripts/$1" "${@:2}"
        fi
    done
    require_python_packages "$root/scripts/requirements.txt"
    exec "$venv/bin/python" "$root/scripts/$1" "${@:2}"
}

use_conda_prefix
