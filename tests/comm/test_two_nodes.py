"""Runs on two nodes that tests/two_nodes.py makes, which only TCP over a delayed link joins."""

import ctypes
import json
import os
import re
import sys

import pytest

from harness import PROGRAM, ROOT, execute, is_open_mpi, succeed
from jobs import read_summary

DELAY = 0.002
UNSHARE = ["unshare", "--map-root-user", "--net", "--uts"]
SYSTEM_PATH = {"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
SILENT = "--snapshot-every=never --checkpoint-every=never --diagnostics-every=never"

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module", autouse=True)
def _need_namespaces():
    if not is_open_mpi():
        pytest.skip("needs Open MPI")
    tried = execute(["env", *UNSHARE, "ip", "tuntap", "add", "link1", "mode", "tap"], SYSTEM_PATH)
    if tried.returncode:
        pytest.skip(f"cannot make a network namespace with a TAP device: {tried.stderr.strip()}")


def on_two_nodes(folder, ranks_each, *command, rate=1e9):
    """Returns what the command printed, and the bytes that crossed the link."""
    report = folder / "crossed"
    script = [sys.executable, ROOT / "tests" / "two_nodes.py", report, DELAY, rate, ranks_each]
    result = execute([*UNSHARE, *script, *command], SYSTEM_PATH, timeout=120)
    assert result.returncode == 0, result.stderr
    return result, int(report.read_text())


@pytest.mark.parametrize(
    "problem",
    [
        f"nbody --model=lcdm --n=48^3 --box=48Mpc --accuracy=0.03 --steps=6 {SILENT}",
        f"nbody --model=plummer --n=32k --gravity=tree --dt=0.01 --steps=6 {SILENT}",
        "solve poisson:32x32x64 --method=cg --tolerance=0.1",
    ],
    ids=["box", "tree", "solve"],
)
def test_a_run_has_one_ranks_bits_and_sends_what_was_counted(tmp_path, problem):
    words = [*problem.split(), "--device=cpu", "--json"]
    alone = json.loads(succeed(*words, "--dir", tmp_path / "alone").stdout)
    step = json.loads(succeed(*words, "--dry-run", "--traffic", "--ranks=4").stdout)["step"]
    _, crossed = on_two_nodes(tmp_path, 2, PROGRAM, *words, "--dir", tmp_path / "run")
    summary = read_summary(tmp_path / "run")
    assert (summary["nodes"], summary["checksum"]) == (2, alone["checksum"])
    assert summary["seconds"]["per_step"] > DELAY

    steady = [rank["steady"] for rank in summary["per_rank"]]
    for key in ("messages", "bytes"):
        assert max(rank[key] / rank["steps"] for rank in steady) == pytest.approx(
            step[key], rel=0.2
        )
    assert crossed > sum(rank["bytes"] for rank in steady) / 4


def test_the_link_carries_the_bytes_that_the_tree_counts(tmp_path):
    """With a rank on each node, all cross it. The start and the end cancel between two runs."""
    words = ["nbody", "--model=plummer", "--n=32k", "--gravity=tree", "--dt=0.01", "--device=cpu"]
    words += SILENT.split()
    dry = ["--steps=1", "--dry-run", "--traffic", "--ranks=2", "--json"]
    counted = json.loads(succeed(*words, *dry).stdout)["step"]["bytes"]
    short, long = (
        on_two_nodes(tmp_path, 1, PROGRAM, *words, f"--steps={steps}", f"--dir={tmp_path}/{steps}")[
            1
        ]
        for steps in (1, 5)
    )
    assert (long - short) / 4 / 2 == pytest.approx(counted, rel=0.2)


def test_writing_a_file_creates_no_others_beside_it(tmp_path):
    folder = tmp_path / "output"
    folder.mkdir()
    libc, creations = ctypes.CDLL(None), 0x100
    with os.fdopen(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
        assert libc.inotify_add_watch(events.fileno(), bytes(folder), creations) > 0
        words = ["matmul", "random:64x8", "random:8x64", "--device=cpu", "--grid-columns=2"]
        on_two_nodes(
            tmp_path, 2, PROGRAM, *words, f"--output={folder}/c.h5", f"--dir={tmp_path}/run"
        )
        assert len(re.findall(rb"c\.h5", events.read(1 << 16))) == 1


@pytest.mark.parametrize(
    ("bandwidth", "rate", "kept"), [("4MB/s", 1e9, "staged"), ("1TB/s", 10e6, "mpi")]
)
def test_a_transport_gives_way_only_to_a_much_quicker_one(tmp_path, bandwidth, rate, kept):
    """Either a simulated link slows the first alone, or the real one slows both."""
    words = ["--device=cpu", "--transport=mpi", f"--link-bandwidth={bandwidth}"]
    result, _ = on_two_nodes(tmp_path, 2, PROGRAM.parent / "tests" / "test_race", *words, rate=rate)
    assert result.stdout == kept + "\n"
    assert ("so this run takes staged" in result.stderr) == (kept == "staged")
