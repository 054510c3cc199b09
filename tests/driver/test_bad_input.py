"""One clear message and the documented exit code, on any number of ranks, with nothing written."""

import json
import re

import numpy as np
import pytest

from harness import flags, refusal, succeed, write_table
from reference import cluster

pytestmark = pytest.mark.own_process  # the exit code must also pass through the launcher

on_any_ranks = pytest.mark.parametrize("ranks", [1, 5])


@pytest.fixture
def refused(tmp_path, device):
    def attempt(ranks=1, code=2, env=None, **options):
        words = flags({"device": device, "steps": 1} | options)
        error = refusal("nbody", *words, ranks=ranks, code=code, env=env, cwd=tmp_path)
        assert not (tmp_path / "runs").exists()
        return error

    return attempt


@on_any_ranks
def test_a_missing_or_truncated_file(refused, tmp_path, ranks):
    assert "absent.dat: cannot read: No such file" in refused(ranks, input="absent.dat")
    (tmp_path / "short.dat").write_bytes(b"\0\1\0\0" + bytes(100))
    assert "short.dat: is truncated" in refused(ranks, input="short.dat")


@on_any_ranks
def test_a_nan_that_only_one_rank_reads(refused, tmp_path, ranks):
    mass, position, _ = cluster(500, seed=9)
    position[480, 2] = np.nan
    path = write_table(tmp_path / "nan.txt", mass, position)
    assert "nan.txt: line 481: body 481: z is NaN" in refused(ranks, input=path)


@on_any_ranks
@pytest.mark.parametrize("precision", ["single", "double"])
def test_coincident_bodies_without_softening(refused, tmp_path, ranks, precision):
    mass, position, _ = cluster(500, seed=9)
    position[444] = position[17]
    error = refused(ranks, input=write_table(tmp_path / "in", mass, position), precision=precision)
    assert "bodies 18 and 445 (ids 18 and 445) are at the same point" in error
    assert "make them one body, or remove one" in error


def test_bodies_that_single_precision_cannot_tell_apart(refused, tmp_path):
    mass, position, _ = cluster(500, seed=9)
    position[444] = position[17] + [1e-12, 0, 0]
    error = refused(2, input=write_table(tmp_path / "in", mass, position), precision="single")
    assert "bodies 18 and 445 (ids 18 and 445) are only 1e-12 apart" in error
    assert "--precision double" in error


def test_forces_too_weak_for_single_precision(refused, tmp_path):
    mass, position, _ = cluster(500, seed=9)
    mass[:99], position[:99] = 1e24, 1e13 + 1e12 * position[:99]
    error = refused(2, input=write_table(tmp_path / "in", mass, position), softening=0.1)
    assert "too weak to compute beside the total mass; use --precision double" in error


@on_any_ranks
def test_a_misspelt_option(refused, ranks):
    assert "'--sofetning'; did you mean '--softening'?" in refused(ranks, model="cube", sofetning=1)


@on_any_ranks
def test_a_problem_too_large_for_memory(refused, ranks):
    error = refused(ranks, code=1, model="plummer", n="1e12")
    found = re.search(r"need [\d.]+ TiB of \w+ memory on each rank.* take (\d+) ranks", error)
    assert found
    assert 500 < int(found[1]) < 1e7


@pytest.mark.parametrize(
    "problem",
    [
        {"model": "plummer", "gravity": "direct"},
        {"model": "plummer", "gravity": "tree"},
        {"model": "lcdm", "box": "9000Mpc"},
    ],
)
@pytest.mark.heavy
def test_a_refusal_asks_for_the_fewest_ranks_that_are_planned_to_fit(tmp_path, problem):
    words = ["nbody", *flags(problem | {"n": 1024**3, "steps": 1, "device": "cpu"})]
    error = refusal(*words, ranks=5, code=1, cwd=tmp_path)
    found = re.search(r"has ([\d.]+) ([MG])iB; it would take (\d+) ranks", error)
    assert found, error
    room, unit, enough = float(found[1]), 2 ** {"M": 20, "G": 30}[found[2]], int(found[3])

    def planned(ranks):
        plan = json.loads(succeed(*words, "--dry-run", "--json", "--ranks", ranks).stdout)
        return round((plan["host_bytes"] + plan["device_bytes"]) / unit, 1)  # as in the message

    assert planned(enough) <= room <= planned(enough - 1)


@on_any_ranks
@pytest.mark.both_builds
def test_no_gpu(tmp_path, ranks):
    words = flags({"model": "cube", "steps": 1, "device": "gpu"})
    env = {"CUDA_VISIBLE_DEVICES": ""}
    error = refusal("nbody", *words, ranks=ranks, code=1, env=env, cwd=tmp_path)
    assert "--device gpu: " in error
    assert "--device cpu runs without one" in error


@pytest.mark.both_builds
def test_auto_with_no_gpu_takes_the_cpu_and_says_so(run):
    result = run(
        model="cube", n=9, steps=0, device="auto", env={"CUDA_VISIBLE_DEVICES": ""}, ranks=2
    )
    assert result.summary["device"] == "cpu"
    assert result.stderr.count("Running on the CPU") == 1


def test_only_bodies_heavier_than_stars_get_a_softening_on_their_own_scale(refused, tmp_path):
    mass, position, _ = cluster(1001, seed=9)
    path = write_table(tmp_path / "in", mass, 1000 * position + 1e7)
    error = refused(2, input=path, dt=1, units="gadget")
    assert 30 < float(re.search(r"try --softening (\S+)", error)[1]) < 200
    stars = {"model": "plummer", "n": 2000, "softening": 0}
    for options in (stars, {"input": path}, {"input": path, "units": "cluster"}):
        error = refused(2, **options, dt=1)
        assert "Stars and planets need --integrator hermite" in error
        assert "--softening" not in error


@pytest.mark.parametrize("units", ["cluster", "gadget"])
def test_many_point_masses_are_told_of_softening_only_if_they_are_no_stars(run, tmp_path, units):
    mass, position, velocity = cluster(1001, seed=9)
    mass[0] = 4e6  # a black hole does not make galaxies of its stars
    result = run(
        input=write_table(tmp_path / "in", mass, position, velocity), units=units, t_end=1e-9
    )
    assert "Taking the bodies for real stars" in result.stderr
    assert ("--softening" in result.stderr) == (units == "gadget")


def test_a_collision_in_mid_run_fails_and_keeps_the_output(tmp_path, device):
    position = np.array([[-1.0, 0, 0], [1, 0, 0]])
    path = write_table(tmp_path / "in", [1e-30, 1e-30], position, -position)
    words = flags(
        {"input": path, "dt": 0.25, "steps": 9, "device": device, "dir": tmp_path / "out"}
    )
    assert "step 4: bodies 1 and 2" in refusal("nbody", *words, ranks=3, code=1)
    assert '"status": "failed"' in (tmp_path / "out" / "summary.json").read_text()
    assert (tmp_path / "out" / "snapshot_0000.hdf5").exists()


def test_a_state_that_overflows_fails(tmp_path, device):
    path = write_table(tmp_path / "in", [1, 1], np.eye(3)[:2], [[1e150, 0, 0], [0, 0, 0]])
    words = flags(
        {"input": path, "dt": 1e200, "steps": 9, "device": device, "dir": tmp_path / "out"}
    )
    assert "no longer finite: body 1" in refusal("nbody", *words, ranks=2, code=1)
