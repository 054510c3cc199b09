"""Input past a limit is refused within 2 GiB of memory and two seconds of processor time."""

import gzip
import struct

import h5py
import pytest

from body_files import gadget_bytes, tipsy_bytes
from harness import PROGRAM, has_address_sanitizer, inspect, refusal

pytestmark = pytest.mark.both_builds  # only the ordinary build can run under the caps

BANNER = b"%%MatrixMarket matrix coordinate real general\n"
ARRAY = b"%%MatrixMarket matrix array real general\n"
CAPPED = ["--as=2147483648", "--cpu=2", PROGRAM]
ONE_THREAD = {"OMP_NUM_THREADS": "1"}


def bomb(opening, filler, megabytes=4096):
    return gzip.compress(opening) + gzip.compress(filler * (2**20 // len(filler))) * megabytes


def hdf5_bodies(count, own=False):
    """Chunks that were never written take no room."""

    def write(path):
        with h5py.File(path, "w") as file:
            header = {"NumPart_ThisFile": [0, count, 0, 0, 0, 0], "Time": 0, "BoxSize": 0}
            file.create_group("Header").attrs.update(header)
            if own:
                facts = {"FormatVersion": 1, "Units": "nbody", "G": 1, "Softening": 0}
                file.create_group("Slabwise").attrs.update(facts)
            for name in ("Coordinates", "Velocities", "Masses", "ParticleIDs"):
                shape = (count, 3)[: 1 + (name in ("Coordinates", "Velocities"))]
                file.create_dataset(f"PartType1/{name}", shape, "f4", chunks=(8, *shape[1:]))[0] = 1

    return write


def hdf5_matrix(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("A", (10**9, 10**9), "f4", chunks=(8, 8))


def npy(shape):
    header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(80)


GAIN = "unpacks to over 100 times its size"
FILES = {
    "GADGET": (lambda: gadget_bytes()[:4] + b"\xff" * 24 + gadget_bytes()[28:], "call for"),
    "Tipsy": (
        lambda: struct.pack(">d5I", 0, 2**32 - 1, 3, 0, 2**32 - 1, 0) + tipsy_bytes()[28:],
        "is truncated",
    ),
    "HDF5 of 1e18": (hdf5_bodies(10**18), "claims 1e+18 bodies"),
    "HDF5 of 1e11": (hdf5_bodies(10**11), "claims 3e+11 values"),
    "snapshot of 1e18": (hdf5_bodies(10**18, own=True), "out of range"),
    "snapshot of 1e11": (hdf5_bodies(10**11, own=True), "claims 1e+11 values"),
    "HDF5 matrix": (hdf5_matrix, "claims 1e+18 values"),
    "npy": (lambda: npy((10**9, 10**9)), "is truncated"),
    "entries": (lambda: BANNER + b"9 9 1000000000000000\n1 1 1\n", "too short for its"),
    "rows": (lambda: BANNER + b"2000000000000 9 1\n1 1 1\n", "the limit is 2^30"),
    "line": (lambda: b"1 " * 2**20, "longer than the limit"),
    "bomb of zeros": (lambda: bomb(BANNER + b"%" * 99, b"\0"), "binary data"),
    "bomb of one line": (lambda: bomb(BANNER, b" "), "longer than the limit"),
    "bomb of no matrix": (lambda: bomb(b"", b"\n"), "has no %%MatrixMarket banner"),
    "bomb of comments": (lambda: bomb(BANNER, b"%\n"), GAIN),
    "bomb of empty lines": (lambda: bomb(BANNER + b"9 9 1\n", b"\n"), GAIN),
    "bomb of repeats": (lambda: bomb(BANNER + b"9 9 700000000\n", b"1 1 1\n"), GAIN),
    "bomb of too many": (lambda: bomb(ARRAY + b"9 9\n", b"0\n"), "more than the 81 entries"),
    "bomb of padding": (lambda: bomb(ARRAY + b"9999 9999\n", b"0" + b" " * 999 + b"\n"), GAIN),
}


def capped_refusal(*words, code=2):
    if has_address_sanitizer():  # which cannot start under the cap
        return refusal(*words, code=code)
    return refusal(*CAPPED, *words, program="prlimit", env=ONE_THREAD, code=code)


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit_is_refused(tmp_path, name):
    (make, message), path = FILES[name], tmp_path / "input"
    if "HDF5" in name or "snapshot" in name:
        make(path)
    else:
        path.write_bytes(make())
    assert message in capped_refusal("inspect", path)


@pytest.mark.parametrize("option", ["--config", "--initial-spectrum", "--input"])
def test_other_readers_refuse_a_bomb_too(tmp_path, option):
    (tmp_path / "input").write_bytes(bomb(b"", b"#\n"))
    model = [] if option == "--input" else ["--model=lcdm", "--box=50Mpc"]
    words = [
        option,
        tmp_path / "input",
        *model,
        "--steps=0",
        "--device=cpu",
        "--dir",
        tmp_path / "a",
    ]
    assert ("so unpack it" if option == "--input" else GAIN) in capped_refusal("nbody", *words)


@pytest.mark.host_memory
@pytest.mark.parametrize("command", ["solve", "matmul", "nbody"])
def test_a_problem_that_is_too_large_is_refused_before_it_is_allocated(tmp_path, command):
    path = tmp_path / "a.mtx"
    path.write_bytes(BANNER + b"1000000000 1000000000 1\n1 1 1\n")
    words = {"solve": [path], "matmul": [path, path]}.get(command)
    words = words or ["--model=cube", "--n=1e18", "--steps=0"]
    error = capped_refusal(command, *words, "--device=cpu", "--dir", tmp_path / "a", code=1)
    assert "not enough memory" in error


def test_an_array_of_zeros_may_pack_as_well_as_a_bomb(tmp_path):
    zero = b"0.000000000000000000000000e+00\n".rjust(32)
    (tmp_path / "a.gz").write_bytes(bomb(ARRAY + b"32768 32\n", zero, megabytes=32))
    found = inspect(tmp_path / "a.gz", ranks=2)
    assert (found["rows"], found["columns"], found["nonzeros"]) == (32768, 32, 0)
