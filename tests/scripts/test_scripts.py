import json
import shutil
import sys

import matplotlib.image
import numpy as np
import pytest
from PIL import Image

from harness import PROGRAM, ROOT, THIS_PYTHON, execute, flags, succeed


@pytest.mark.parametrize(
    ("problem", "pictures"),
    [
        (
            {"model": "merger", "n": 900},
            ["animation", "bodies", "bodies_type1", "bodies_type2", "energy", "radii"],
        ),
        ({"model": "lcdm", "n": "8^3", "box": "9Mpc"}, ["animation", "density", "energy", "power"]),
        ({"model": "cube", "n": 99, "box": 1}, ["animation", "density", "energy", "power"]),
        ({"model": "cube", "n": 1}, ["animation", "bodies", "energy", "orbits", "radii"]),
        ({"model": "cube", "n": 9, "snapshot_every": "never"}, ["energy"]),
    ],
)
def test_plot_draws_what_the_run_has(run, problem, pictures):
    folder = run(**problem, steps=12).dir
    result = execute([ROOT / "scripts" / "plot", folder], env=THIS_PYTHON)
    assert result.returncode == 0, result.stderr
    assert sorted(path.stem for path in (folder / "plots").iterdir()) == pictures
    for path in (folder / "plots").iterdir():
        assert np.std(Image.open(path).convert("RGB")) > 0.05 * 255


@pytest.mark.parametrize(
    ("b", "options"), [(None, {}), (None, {"max_iterations": 3, "code": 3}), (np.zeros(125), {})]
)
def test_plot_draws_a_solves_residuals(solve, b, options):
    folder = solve("poisson:5x5x5", b, **options).dir
    result = execute([ROOT / "scripts" / "plot", folder], env=THIS_PYTHON)
    assert (result.returncode, result.stderr) == (0, "")
    (path,) = (folder / "plots").iterdir()
    assert path.name == "residual.png"
    pixels = matplotlib.image.imread(path)
    assert (pixels[..., 2] - pixels[..., 0] > 0.3).any() == (b is None)  # the blue line


def test_plot_draws_the_levels_of_multigrid(solve):
    folder = solve("poisson:9x9x9", preconditioner="amg").dir
    assert execute([ROOT / "scripts" / "plot", folder], env=THIS_PYTHON).returncode == 0
    pixels = matplotlib.image.imread(folder / "plots" / "levels.png")
    assert (pixels[..., 2] - pixels[..., 0] > 0.3).any()  # the blue line


@pytest.mark.parametrize(
    "problem", [["matmul", "random:99x99", "random:99x99"], ["solve", "poisson:9x9x9"]]
)
def test_plot_draws_a_step_of_a_trace(tmp_path, problem):
    succeed(
        *problem, "--device=cpu", "--dir", tmp_path, "--trace", tmp_path / "trace.json", ranks=2
    )
    assert execute([ROOT / "scripts" / "plot", tmp_path], env=THIS_PYTHON).returncode == 0
    assert matplotlib.image.imread(tmp_path / "plots" / "timeline.png")[..., :3].std() > 0.05


def test_plot_leaves_no_animation_of_a_single_snapshot(run):
    folder = run(model="cube", n=20, steps=0).dir
    (folder / "plots").mkdir()
    (folder / "plots" / "animation.gif").write_text("of an earlier run")
    result = execute([ROOT / "scripts" / "plot", folder], env=THIS_PYTHON)
    assert (result.returncode, result.stderr) == (0, "")
    assert {path.stem for path in (folder / "plots").iterdir()} == {"bodies", "energy", "radii"}


def test_plot_refuses_a_folder_without_a_run(tmp_path):
    result = execute([ROOT / "scripts" / "plot", tmp_path], env=THIS_PYTHON)
    assert result.returncode == 2
    assert "holds no run" in result.stderr


def test_run_launches_two_ranks_without_a_gpu(tmp_path):
    words = ["nbody", "--model", "cube", "--n", 50, "--steps", 1, "--json", "--dir", "a b"]
    result = execute(
        [ROOT / "scripts" / "run", *words], env={"CUDA_VISIBLE_DEVICES": ""}, cwd=tmp_path
    )
    assert json.loads(result.stdout)["ranks"] == 2
    assert (tmp_path / "a b" / "summary.json").exists()


def require(tmp_path, user, tools):
    """Asks for MPI and HDF5 on a machine that has only these tools, which log their calls."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("dirname", "env", "readlink"):
        (folder / name).symlink_to(shutil.which(name))
    scripts = dict.fromkeys(tools, f'echo "${{0##*/}} $*" >>"{tmp_path}/log"') | {
        "id": f"echo {user}"
    }
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    (tmp_path / "log").touch()
    result = execute(
        [
            shutil.which("bash"),
            "-euc",
            '. "$0"; require mpi hdf5',
            ROOT / "scripts/lib/dependencies.sh",
        ],
        env={"PATH": str(folder), "root": str(tmp_path), "HDF5_ROOT": ""},
    )
    assert result.returncode == 1  # nothing really gets installed
    return (tmp_path / "log").read_text(), result.stderr


def test_root_installs_with_apt(tmp_path):
    log, _ = require(tmp_path, 0, ["apt-get", "micromamba"])
    assert "openmpi-bin libopenmpi-dev libhdf5-" in log
    assert "micromamba" not in log


def test_other_users_install_from_conda_forge(tmp_path):
    log, _ = require(tmp_path, 1000, ["apt-get", "micromamba"])
    assert "-c conda-forge openmpi=5 hdf5=1.14.*=mpi_openmpi*" in log
    assert "apt-get" not in log


def test_with_neither_it_lists_what_is_missing(tmp_path):
    _, said = require(tmp_path, 1000, [])
    assert "mpi (apt: openmpi-bin" in said


def test_no_second_mpi_is_installed_beside_a_loaded_one(tmp_path):
    log, said = require(tmp_path, 0, ["apt-get", "micromamba", "mpicc", "mpirun"])
    assert not log
    assert "load its module, or set HDF5_ROOT" in said


def test_a_short_soak_loses_nothing(tmp_path, device):
    options = {"kills": 15, "device": device, "program": PROGRAM, "dir": tmp_path}
    options["transport"] = "peer" if device == "cpu" else "auto"
    result = execute([sys.executable, ROOT / "scripts" / "soak", *flags(options)], timeout=600)
    assert result.returncode == 0, result.stderr
    assert "those of the unbroken run" in result.stdout
    assert "15 kills: 0 while" not in result.stdout


def test_the_soak_notices_a_program_that_loses_its_checkpoints(tmp_path):
    forgetful = tmp_path / "forgetful"
    forgetful.write_text(
        f'#!/bin/sh\n[ "$1" = inspect ] || rm -f "{tmp_path}"/*/killed/checkpoint*.hdf5\n'
        f'exec "{PROGRAM}" "$@"\n'
    )
    forgetful.chmod(0o755)
    options = {"n": 100, "most_ranks": 1, "device": "cpu", "program": forgetful, "dir": tmp_path}
    result = execute([sys.executable, ROOT / "scripts" / "soak", *flags(options)])
    assert (result.returncode, "lost too much" in result.stderr) == (1, True)
