"""The launcher that slurm/site.sh picks, from what ldd and srun say at several kinds of site."""

import os

import pytest

from harness import ROOT, execute
from study.launcher import usual_launcher

CRAY = "/opt/cray/pe/mpich/8.1.28/ofi/gnu/12.3"


@pytest.mark.parametrize(
    ("libraries", "plugins", "launcher"),
    [
        (f"libmpi_gnu_123.so.12 => {CRAY}/lib/libmpi_gnu_123.so.12", "cray_shasta pmix", "srun"),
        ("libmpi_nvidia.so.12 => /software/lib/libmpi_nvidia.so.12", "cray_shasta", "srun"),
        (f"libmpi.so.12 => {CRAY}/lib-abi-mpich/libmpi.so.12", "cray_shasta pmi2", "srun"),
        ("libmpich.so.12 => /usr/lib/libmpich.so.12", "pmi2 pmix", "srun --mpi=pmi2"),
        (
            "libfabric.so.1 => /opt/cray/libfabric/libfabric.so.1\nlibmpi.so.40 => /a/libmpi.so.40",
            "cray_shasta pmix",
            "srun --mpi=pmix",
        ),
        ("libmpi.so.40 => /usr/lib/libmpi.so.40", "pmi2", "mpirun --bind-to none"),
    ],
)
def test_each_mpi_gets_its_launcher(tmp_path, monkeypatch, libraries, plugins, launcher):
    for name, answer in {"ldd": libraries, "srun": plugins}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\necho '{answer}'\n")
        (tmp_path / name).chmod(0o755)
    script = 'program=slabwise; . "$0"; echo "${launcher[*]}"'
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    chosen = execute(["bash", "-c", script, ROOT / "slurm" / "site.sh"], env).stdout
    assert chosen.replace("--kill-on-bad-exit=1", "").strip() == launcher

    monkeypatch.setenv("PATH", env["PATH"])
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    for_studies = [
        word for word in usual_launcher("slabwise") if not word.startswith(("--k", "--c"))
    ]
    assert for_studies == launcher.removesuffix(" --bind-to none").split()
