# shellcheck shell=bash
# Builds the program into build/. Sourced after dependencies.sh.

: "${root:?}"

# The GPUs that a rank started from here would see.
gpu_count() {
    local present=0 listed
    ! has nvidia-smi || present=$(nvidia-smi -L 2>/dev/null | grep -c '^GPU ' || true)
    if [[ -v CUDA_VISIBLE_DEVICES ]]; then
        IFS=, read -ra listed <<<"${CUDA_VISIBLE_DEVICES%%-1*}"
        ((${#listed[@]} >= present)) || present=${#listed[@]}
    fi
    echo "$present"
}

prepare_build() {
    require compiler cmake make mpi hdf5 jansson xxhash openblas fftw zlib libzip hwloc
    has nvcc || export PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
}

# build [CMAKE_OPTION...]: shows the log only if it fails
build() {
    local log=$root/build/build.log
    prepare_build
    if ! has nvcc && (($(gpu_count) > 0)); then
        say "This machine has a GPU but no nvcc, so the build is for the CPU only. Install the CUDA" \
            "toolkit (11.8 or later) and NCCL, remove build/, and try again."
    fi

    [[ -x $root/build/slabwise ]] || say "Building; the first time takes a minute or two."
    mkdir -p "$root/build"
    {
        flock 9 2>/dev/null || true # two CMakes spoil one folder; some file systems have no locks
        if ! { cmake -S "$root" -B "$root/build" "$@" && cmake --build "$root/build" -j "$(nproc)"; } &>"$log" 9>&-; then
            cat "$log" >&2
            exit 1
        fi
    } 9>"$root/build/build.lock"
}
