import pytest

from harness import PROGRAM, ends_during, need_transport, read_trace, succeed
from jobs import read_summary

TESTS = PROGRAM.parent / "tests"


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("transport", ["mpi", "staged", "nccl", "peer"])
def test_plans_and_collectives_deliver(device, transport, ranks):
    need_transport(device, transport)
    device = "check" if device == "cpu" else device
    succeed(
        "--device", device, "--transport", transport, ranks=ranks, program=TESTS / "test_exchange"
    )


@pytest.mark.parametrize(
    ("transport", "ranks"), [("mpi", 9), ("staged", 11), ("peer", 10), ("nccl", 9)]
)
def test_so_do_those_of_many_ranks(device, transport, ranks):
    need_transport(device, transport)
    options = ["--device", "check" if device == "cpu" else device, "--transport", transport]
    succeed(*options, ranks=ranks, program=TESTS / "test_many_ranks")


def test_peer_plans_of_any_length_deliver_in_line(device):
    """As they run between shares of a GPU."""
    need_transport(device, "peer")
    options = ["--device", "check" if device == "cpu" else device, "--transport", "peer"]
    succeed(*options, "--overlap", "off", ranks=3, program=TESTS / "test_exchange")


@pytest.mark.parametrize(
    ("transport", "ranks", "made"),
    [("auto", 1, "graph"), ("peer", 3, "graph"), ("nccl", 2, "graph"), ("staged", 3, "none")],
)
def test_work_on_one_stream_becomes_a_graph(device, transport, ranks, made):
    need_transport(device, transport)
    options = ["--device", device, "--transport", transport]
    assert succeed(*options, ranks=ranks, program=TESTS / "test_replay").stdout == made + "\n"


def test_auto_takes_peer_only_if_it_works_on_every_rank_and_else_says_why():
    options = {"ranks": 3, "program": TESTS / "test_fallback"}
    assert succeed("--device", "cpu", **options).stdout == "peer\n"
    result = succeed("--device", "cpu", **options, env={"BROKEN": "1"})
    assert result.stdout == "mpi\n"
    assert result.stderr.count("No direct exchanges") == 1
    assert "cannot make shared memory" in result.stderr


def test_peer_operations_in_line_count_as_exposed_and_not_as_computing(tmp_path):
    options = ["--device", "cpu", "--transport", "peer", "--dir", tmp_path]
    succeed("solve", "poisson:12x12x12", *options, ranks=3)
    seconds = read_summary(tmp_path)["seconds"]
    assert 0 < seconds["exposed"] == pytest.approx(seconds["communication"])
    assert 0 < seconds["compute"] < seconds["total"]


def test_the_probe_is_no_part_of_a_runs_peak_memory(tmp_path):
    options = ["--device", "cpu", "--transport", "peer", "--dir", tmp_path]
    succeed("solve", "poisson:4x4x4", *options, ranks=3)
    assert all(rank["peak_memory"] < 2**20 for rank in read_summary(tmp_path)["per_rank"])


@pytest.mark.parametrize("transport", ["mpi", "staged"])
@pytest.mark.parametrize(("ranks", "exchanges"), [(2, 5), (3, 5), (5, 7), (8, 7)])
def test_dropping_any_one_wait_of_a_step_is_noticed(transport, ranks, exchanges):
    result = succeed(
        "--device", "check", "--transport", transport, ranks=ranks, program=TESTS / "test_waits"
    )
    assert int(result.stdout) == 2 * exchanges


@pytest.mark.heavy
@pytest.mark.parametrize("overlap", ["on", "off"])
@pytest.mark.parametrize("transport", ["mpi", "staged", "nccl", "peer"])
def test_transfers_run_during_kernels_only_with_overlap(
    run_on_device, device, tmp_path, transport, overlap
):
    need_transport(device, transport)
    bodies = 20000 if device == "cpu" else 700000
    trace = tmp_path / "deep" / "trace.json"
    options = {"steps": 4, "snapshot_every": "never", "transport": transport, "overlap": overlap}
    result = run_on_device(
        model="plummer", n=bodies, gravity="direct", ranks=2, trace=trace, **options
    )
    overlapping = ends_during(trace, "ring", "own pairs", "remote pairs")
    assert overlapping == ({0, 1} if overlap == "on" else set())

    spans = [span for span in read_trace(trace) if span["ph"] == "X"]
    totals = []
    for rank in (0, 1):
        own = [span for span in spans if span["pid"] == rank]
        steps = [(s["ts"], s["ts"] + s["dur"]) for s in own if s["name"].startswith("step ")]
        own = [s for s in own if any(a < s["ts"] + s["dur"] / 2 < b for a, b in steps)]
        kinds = ("compute", "communication", "exposed")
        totals.append(
            {kind: 1e-6 * sum(s["dur"] for s in own if s["cat"] == kind) for kind in kinds}
        )
    seconds = result.summary["seconds"]
    assert seconds["compute"] == pytest.approx(max(of["compute"] for of in totals), rel=0.02)
    # The ranks may compute for so nearly as long that the trace cannot tell which was the busier.
    reported = {kind: seconds[kind] for kind in kinds}
    assert reported in [pytest.approx(of, abs=0.02 * seconds["compute"]) for of in totals]


def test_one_rank_has_no_communication(run):
    summary = run(model="cube", n=500, steps=3).summary
    assert summary["seconds"]["exposed"] == summary["seconds"]["communication"] == 0
    assert summary["seconds"]["compute"] > 0
    assert summary["per_rank"][0]["bytes_sent"] == 0
