"""A real Slurm of two nodes, each with four GPUs in name only, and the jobs that tests submit."""

import contextlib
import os
import re
import shutil
import tempfile

import pytest

from harness import PROGRAM, ROOT, THIS_PYTHON, execute, is_open_mpi
from jobs import wait_until

TOOL = ROOT / "tests" / "slurm" / "local-slurm"
ENVIRONMENT = THIS_PYTHON | {
    "OMPI_MCA_btl": "^openib,uct,ofi,usnic",  # with TCP between the nodes
    "SLABWISE_PROGRAM": str(PROGRAM),
}
TWO_NODES = ("--nodes=2", "--ntasks-per-node=2", "--gpus-per-node=2")
SRUN = f"launcher=(srun --mpi={'pmix' if is_open_mpi() else 'pmi2'} --kill-on-bad-exit=1)"
MPIRUN = "launcher=(mpirun --bind-to none)"
AGAIN_IF_MPI_CRASHES = pytest.mark.flaky(reruns=2, only_rerun="MpiStartError")


class MpiStartError(Exception):
    """Open MPI called a null pointer inside MPI_Init; see docs/guides/cluster.md."""


def crashed_in_mpi_start(said):
    """The backtrace of a null call is empty, so it counts only before a run has begun."""
    launch = said.rpartition("Requeuing job")[2]
    crash = re.search(r"address: \(nil\)\n.*\[ 0\].*\n.*End of error", launch)
    return crash and "Writing to" not in launch


class Cluster:
    def __init__(self, state):
        self.state = state

    def run(self, *command, env=None, cwd=None):
        result = execute([TOOL, "run", self.state, *command], ENVIRONMENT | (env or {}), cwd=cwd)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def submit(self, folder, script, *words, sbatch=(), site=None, env=None):
        """`site` is lines to follow those of slurm/site.sh."""
        env = dict(env or {})
        if site:
            env["SLABWISE_SITE"] = str(folder / "site.sh")
            (folder / "site.sh").write_text(f'. "$root/slurm/site.sh"\n{site}\n')
        script = ROOT / "slurm" / script
        printed = self.run("sbatch", "--parsable", *sbatch, script, *words, env=env, cwd=folder)
        return SlurmJob(self, folder, int(printed))


class SlurmJob:
    def __init__(self, cluster, folder, number):
        self.cluster, self.folder, self.id = cluster, folder, number

    def said(self):
        log = self.folder / f"slurm-{self.id}.out"
        return log.read_text(errors="replace") if log.exists() else ""

    def fields(self):
        return dict(
            re.findall(r"(\w+)=(\S*)", self.cluster.run("scontrol", "show", "job", self.id))
        )

    def is_over(self):
        return self.fields()["JobState"] in ("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT")

    def wait_for(self, condition, what):
        wait_until(lambda: condition() or self.is_over(), what, 180, pause=0.6)
        for log in [*self.folder.glob("slurm-*.out"), *self.folder.rglob("points/*.log")]:
            if crashed_in_mpi_start(log.read_text(errors="replace")):
                raise MpiStartError(log)
        assert condition(), self.said()

    def end(self):
        """The exit code, and how often the job started again."""
        self.wait_for(self.is_over, "the job's end")
        fields = self.fields()
        return int(fields["ExitCode"].partition(":")[0]), int(fields["Restarts"])


@contextlib.contextmanager
def started():
    if os.geteuid() != 0 or not shutil.which("slurmctld", path=f"{os.environ['PATH']}:/usr/sbin"):
        pytest.skip("needs root, slurm-wlm, munge and iproute2")
    with tempfile.TemporaryDirectory(prefix="slurm", dir="/tmp") as state:
        result = execute([TOOL, "start", state])
        assert result.returncode == 0, result.stderr
        try:
            yield Cluster(state)
        finally:
            execute([TOOL, "stop", state])
