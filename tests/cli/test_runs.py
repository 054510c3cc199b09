"""bench runs."""

import json

import pytest

from harness import refusal, succeed


@pytest.mark.heavy
def test_whole_runs_are_timed_and_judged(tmp_path):
    words = ["--device", "cpu", "--runs", "hernquist,large-box,merger", "--json"]
    result = succeed("bench", "runs", *words, env={"TMPDIR": str(tmp_path)})
    halo, box, merger = json.loads(result.stdout)["runs"]
    assert 0 < halo["error"] < 0.02
    assert 0 < halo["core_error"] < 0.04
    assert 0 < box["error"] < 0.005
    assert 79 < box["evaluations"] < 300
    assert 0 < merger["snapshot_wait_seconds"] < merger["total_seconds"] < merger["seconds"]
    assert "checksum" not in result.stderr
    assert not list(tmp_path.glob("slabwise*"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["runs", "--runs", "galaxy"], "give --galaxy FILE"),
        (["runs", "--runs", "hernquest"], "hernquist"),
        (["runs", "--n", 100], "sizes of its own"),
        (["tree", "--runs", "merger"], "is for bench runs"),
    ],
)
def test_bad_options_are_refused(words, message):
    assert message in refusal("bench", *words)
