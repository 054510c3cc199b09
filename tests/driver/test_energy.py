"""The GPUs' energy in the summary. A slow simulated link makes the steps last."""

import json

import pytest

from harness import FAKE_GPU_PROGRAM, PROGRAM, launch

SOLVE = ["solve", "poisson:30x30x1", "--checkpoint-every=never", "--json"]


def summary_of(folder, *words, **how):
    result = launch(*SOLVE, "--dir", folder, *words, **how)
    assert result.returncode == 3, result.stderr
    return json.loads(result.stdout)


def test_a_card_that_two_ranks_share_counts_once(tmp_path):
    """Three ranks have two cards of 300 W. Each iteration waits five times for the link."""
    words = ["--max-iterations=10", "--link-latency=22ms", "--transport=staged"]
    summary = summary_of(tmp_path, *words, "--gpu-ids=0,1,1", ranks=3, program=FAKE_GPU_PROGRAM)
    assert summary["gpu_watts"] == pytest.approx(600, rel=0.02)
    assert 600 < summary["gpu_joules"] < 600 * summary["seconds"]["total"]


@pytest.mark.parametrize("program", [PROGRAM, FAKE_GPU_PROGRAM])
def test_steps_too_short_for_the_counter_have_no_energy(tmp_path, program):
    summary = summary_of(tmp_path, "--max-iterations=2", program=program)
    assert (summary["gpu_joules"], summary["gpu_watts"]) == (None, None)


@pytest.mark.gpu
def test_a_real_card_draws_a_plausible_power(tmp_path):
    words = ["--max-iterations=15", "--link-latency=44ms", "--device=gpu", "--gpu-ids=0,0"]
    assert 10 < summary_of(tmp_path, *words, ranks=2)["gpu_watts"] < 1500
