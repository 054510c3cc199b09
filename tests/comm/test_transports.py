import json

import pytest

from harness import PROGRAM, need_transport, succeed

TESTS = PROGRAM.parent / "tests"


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("transport", ["mpi", "staged", "nccl"])
def test_plans_and_collectives_deliver(device, transport, ranks):
    need_transport(device, transport)
    device = "check" if device == "cpu" else device
    succeed(
        "--device", device, "--transport", transport, ranks=ranks, program=TESTS / "test_exchange"
    )


@pytest.mark.parametrize("transport", ["mpi", "staged"])
@pytest.mark.parametrize(("ranks", "exchanges"), [(2, 5), (3, 5), (5, 7), (8, 11)])
def test_dropping_any_one_wait_of_a_step_is_noticed(transport, ranks, exchanges):
    result = succeed(
        "--device", "check", "--transport", transport, ranks=ranks, program=TESTS / "test_waits"
    )
    assert int(result.stdout) == 2 * exchanges


def traced(run, tmp_path, **options):
    path = tmp_path / "deep" / "trace.json"
    result = run(model="plummer", steps=4, snapshot_every="never", ranks=2, trace=path, **options)
    spans = [e for e in json.loads(path.read_text())["traceEvents"] if e["ph"] == "X"]
    return result, [[span for span in spans if span["pid"] == rank] for rank in range(2)]


def transfers_ending_during_kernels(spans):
    """A transfer's span opens when its data is ready; only its end shows that the data moved."""
    ends = [s["ts"] + s["dur"] for s in spans if s["name"] == "ring"]
    kernels = [s for s in spans if s["name"].endswith("pairs")]
    assert ends
    return sum(k["ts"] + 1 < end < k["ts"] + k["dur"] - 1 for end in ends for k in kernels)


@pytest.mark.parametrize("overlap", ["on", "off"])
@pytest.mark.parametrize("transport", ["mpi", "staged", "nccl"])
def test_transfers_run_during_kernels_only_with_overlap(
    run_on_device, device, tmp_path, transport, overlap
):
    need_transport(device, transport)
    bodies = 20000 if device == "cpu" else 400000
    result, ranks = traced(run_on_device, tmp_path, n=bodies, transport=transport, overlap=overlap)
    for spans in ranks:
        assert (transfers_ending_during_kernels(spans) > 0) == (overlap == "on")

    for kind in ("compute", "communication", "exposed"):
        slowest = max(sum(s["dur"] for s in spans if s["cat"] == kind) for spans in ranks)
        assert result.summary["seconds"][kind] == pytest.approx(slowest * 1e-6, rel=1e-3)


def test_one_rank_has_no_communication(run):
    summary = run(model="cube", n=500, steps=3).summary
    assert summary["seconds"]["exposed"] == summary["seconds"]["communication"] == 0
    assert summary["seconds"]["compute"] > 0
    assert summary["per_rank"][0]["bytes_sent"] == 0
