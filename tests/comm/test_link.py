"""The simulated link. A delay is never shorter than asked, so lower bounds hold on any machine."""

import json
import resource

import pytest

from harness import ends_during, need_transport, read_trace, refusal, succeed

PROBLEM = {"model": "cube", "n": 4096, "steps": 3, "snapshot_every": "never", "ranks": 2}


@pytest.mark.parametrize("transport", ["mpi", "staged", "nccl", "peer"])
def test_it_delays_every_exchange_and_changes_no_bit(run_on_device, device, tmp_path, transport):
    need_transport(device, transport)
    trace = tmp_path / "trace.json"
    link = {"link_latency": "3000us", "link_bandwidth": "16Mb/s", "transport": transport}
    summary = run_on_device(**PROBLEM, **link, trace=trace).summary
    assert summary["simulated_link"] == {"latency": pytest.approx(3e-3), "bandwidth": 2e6}
    free = run_on_device(**PROBLEM).summary
    assert (free["checksum"], free["simulated_link"]) == (summary["checksum"], None)

    spans = [span for span in read_trace(trace) if span.get("cat") == "communication"]
    assert min(span["dur"] for span in spans) >= 3000
    for steady in (rank["steady"] for rank in summary["per_rank"]):
        assert steady["communication"] >= 5 * 3e-3 * steady["steps"] + steady["bytes"] / 2e6


def test_a_delayed_exchange_is_still_ordered(run):
    assert run(**PROBLEM, device="check", link_latency="1ms").summary["status"] == "done"


@pytest.mark.own_process
def test_it_leaves_the_processor_alone(run):
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = used()
    run(**PROBLEM)
    middle = used()
    waited = run(**PROBLEM, link_latency="200ms").summary["seconds"]["communication"]
    assert waited > 2
    assert (used() - middle) - (middle - start) < waited / 4


@pytest.mark.parametrize("overlap", ["on", "off"])
def test_kernels_run_during_the_delay_only_with_overlap(run, tmp_path, overlap):
    trace = tmp_path / "trace.json"
    run(**PROBLEM | {"n": 20000}, link_latency="2ms", overlap=overlap, trace=trace)
    assert bool(ends_during(trace, "ring", "own pairs", "remote pairs")) == (overlap == "on")


@pytest.mark.parametrize(
    ("word", "cause"),
    [("--link-bandwidth=25", "such as 25GB/s"), ("--link-latency=never", "ever arrive")],
)
def test_a_link_that_makes_no_sense_is_refused(word, cause):
    assert cause in refusal("nbody", "--model=cube", "--steps=1", word, ranks=2)


@pytest.mark.heavy
def test_bench_links_times_every_pair_and_size(device):
    words = [
        "--device",
        device,
        "--n=5000",
        "--json",
        "--link-latency=1ms",
        "--link-bandwidth=5MB/s",
    ]
    rows = json.loads(succeed("bench", "links", *words, ranks=3).stdout)["links"]
    assert "staged" in {row["case"] for row in rows}
    for name in {row["case"] for row in rows}:
        found = [(row["from"], row["to"], row["bytes"]) for row in rows if row["case"] == name]
        assert found == [(*pair, n) for pair in [(0, 1), (0, 2), (1, 2)] for n in (8, 512, 5000)]
    for row in rows:
        assert row["seconds"] > 0.85 * (1e-3 + row["bytes"] / 5e6)  # the first leg may start early
        assert row["bytes_per_second"] == pytest.approx(row["bytes"] / row["seconds"])


@pytest.mark.heavy
def test_bench_links_times_all_ranks_at_once(device):
    words = ["--device", "check" if device == "cpu" else device, "--n=5000", "--json"]
    found = json.loads(succeed("bench", "links", *words, "--link-latency=1ms", ranks=3).stdout)
    transports = dict.fromkeys(row["case"] for row in found["links"])
    assert [(row["case"], row["operation"], row["bytes"]) for row in found["collectives"]] == [
        (transport, operation, size)
        for transport in transports
        for operation in ("all-reduce", "all-to-all")
        for size in (8, 512, 1664)
    ]
    for row in found["collectives"]:
        hops, peers = (2, 1) if row["operation"] == "all-reduce" else (1, 2)
        assert row["seconds"] > 0.85e-3 * hops
        assert row["bytes_per_second"] == pytest.approx(peers * row["bytes"] / row["seconds"])


def test_bench_links_takes_only_neighbours_of_many_ranks():
    words = ["--device=cpu", "--n=8", "--json", "--transport=mpi"]
    rows = json.loads(succeed("bench", "links", *words, ranks=9).stdout)["links"]
    assert [(row["from"], row["to"]) for row in rows] == [(rank, rank + 1) for rank in range(8)]


def test_bench_overlap_slows_the_link_for_each_workload(device):
    words = ["--device", device, "--n=1024", "--json"]
    rows = json.loads(succeed("bench", "overlap", *words, ranks=2).stdout)["overlap"]
    assert [row["case"] for row in rows] == ["nbody", "matmul", "solve"]
    assert [("reduction_seconds" in row, "first_panel_seconds" in row) for row in rows] == [
        (True, False),
        (False, True),
        (True, False),
    ]
    halo_bytes = rows[2]["transfer_seconds"] * rows[2]["link_bytes_per_second"]
    assert halo_bytes == pytest.approx(8 * rows[2]["size"] ** 2)
    assert all(row["off_seconds"] > row["transfer_seconds"] > 0 for row in rows)


@pytest.mark.parametrize("name", ["links", "overlap"])
def test_one_rank_has_no_links(name):
    assert "needs two ranks" in refusal("bench", name, "--device=cpu")
