"""Starts slabwise on so many ranks, with mpirun, with srun, or as the user says."""

import contextlib
import json
import math
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path
from types import FrameType

from study import Json, StoppedError, UsageError

BAD_INPUT = 2
CLOCK_SKEW = 5  # seconds between this node and Slurm's controller


class RunError(Exception):
    def __init__(self, code: int, said: str) -> None:
        lines = [line for line in said.splitlines() if line.strip(" -")]
        own = [line for line in lines if line.startswith("slabwise: error: ")]
        others = [line for line in lines if "error:" in line.lower()]
        cause = [*own, *others, *lines[-1:], "it said nothing"][0]
        self.cause = cause.removeprefix("slabwise: error: ")
        self.code = code
        super().__init__(f"exit {code}: {self.cause}")


def says(command: list[str]) -> str:
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return result.stdout + result.stderr


def job_tasks() -> int | None:
    return int(os.environ["SLURM_NTASKS"]) if "SLURM_NTASKS" in os.environ else None


def job_tasks_per_node() -> int | None:
    match = re.match(r"\d+", os.environ.get("SLURM_TASKS_PER_NODE", ""))
    return int(match[0]) if match else None


def job_end() -> float:
    """Infinity outside a job, if Slurm does not say, or if the end has passed without effect."""
    job, end = os.environ.get("SLURM_JOB_ID"), os.environ.get("SLURM_JOB_END_TIME", "")
    if job and not end and shutil.which("squeue"):
        listed = says(["env", "SLURM_TIME_FORMAT=%s", "squeue", "-h", "-j", job, "-o", "%A %e"])
        end = "".join(re.findall(rf"^{re.escape(job)} (\d+)$", listed, re.MULTILINE)[:1])
    return int(end) if job and end.isdecimal() and int(end) > time.time() else math.inf


def process_interface(program: str) -> str | None:
    """What the program's MPI expects of srun, as slurm/site.sh decides it. Cray's needs the site's
    own plugin, which is the default."""
    libraries = says(["ldd", program]) if shutil.which("ldd") else ""
    if re.search(r"libmpi(ch)?_(gnu|cray|nvidia|intel|amd|aocc)|/cray/\S*/libmpi", libraries):
        return None
    is_mpich = re.search(r"libmpi(ch)?\.so\.12", libraries)
    return "pmi2" if is_mpich and "libpmix" not in libraries else "pmix"


def usual_launcher(program: str) -> list[str]:
    if "SLURM_JOB_ID" not in os.environ or not shutil.which("srun"):
        return ["mpirun"]
    interface = process_interface(program)
    if interface and interface not in says(["srun", "--mpi=list"]):
        return ["mpirun"]
    threads = os.environ.get("SLURM_CPUS_PER_TASK", "1")
    plugin = [f"--mpi={interface}"] if interface else []
    return ["srun", *plugin, "--kill-on-bad-exit=1", f"--cpus-per-task={threads}"]


class Launcher:
    def __init__(self, text: str | None, ranks_per_node: int | None, program: str) -> None:
        try:
            self.words = shlex.split(text) if text else usual_launcher(program)
        except ValueError as error:
            raise UsageError(f"--launcher: {error}") from error
        if not self.words or not shutil.which(self.words[0]):
            raise UsageError(f"--launcher: there is no command '{' '.join(self.words[:1])}'")
        self.ranks_per_node = ranks_per_node or job_tasks_per_node()
        self.program = program
        self.is_template = any("{ranks}" in word for word in self.words)
        self.is_srun = Path(self.words[0]).name == "srun"
        self.is_open_mpi = (
            not self.is_template
            and not self.is_srun
            and "Open" in says([self.words[0], "--version"])
        )
        self.on_shares: dict[str, str] | None = None  # the environment, while MPS runs
        self.child: subprocess.Popen[bytes] | None = None
        self.stopping = False
        self.job_end = job_end()

    def catch_signals(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1):
            signal.signal(number, self.stop)

    def stop(self, _number: int, _frame: FrameType | None) -> None:
        """After SIGTERM mpirun kills its ranks, and killing one client of MPS can break others."""
        self.stopping = True
        if self.child:
            self.child.send_signal(signal.SIGUSR1 if self.on_shares else signal.SIGTERM)

    def command(self, ranks: int) -> list[str]:
        """Nodes are filled before another is taken."""
        nodes = math.ceil(ranks / (self.ranks_per_node or ranks))
        per_node = math.ceil(ranks / nodes)
        if self.is_template:
            values = {"{ranks}": ranks, "{nodes}": nodes, "{ranks_per_node}": per_node}
            pattern = "|".join(map(re.escape, values))
            return [
                re.sub(pattern, lambda match: str(values[match[0]]), word) for word in self.words
            ]
        return [self.words[0], *self.flags(ranks, nodes, per_node), *self.words[1:]]

    def flags(self, ranks: int, nodes: int, per_node: int) -> list[str]:
        if self.is_srun:
            return [f"--ntasks={ranks}", f"--nodes={nodes}", f"--ntasks-per-node={per_node}"]
        flags = ["-np", str(ranks)]
        if not self.is_open_mpi:
            return flags + (["-ppn", str(per_node)] if self.ranks_per_node else [])
        if not {"--bind-to", "--map-by"} & set(self.words):
            flags += ["--bind-to", "none"]
        if self.ranks_per_node and "--map-by" not in self.words:
            flags += ["--map-by", f"ppr:{per_node}:node"]
        return [*flags, "--oversubscribe", "--allow-run-as-root"]

    def run(self, ranks: int, words: list[str], log: Path) -> Json:
        """Returns what slabwise prints with --json. Its standard error goes to `log`."""
        if self.stopping:
            raise StoppedError
        command = [*self.command(ranks), self.program, *words, "--json"]
        log.write_text(shlex.join(command) + "\n", errors="surrogateescape")
        with (
            log.open("ab") as errors,
            subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=self.on_shares,
                start_new_session=bool(self.on_shares),  # out of the reach of Ctrl-C
            ) as self.child,
        ):
            printed = self.child.communicate()[0].decode(errors="replace")
        code, self.child = self.child.returncode, None

        result: Json = {}
        start = re.search(r"^\{", printed, re.MULTILINE)  # a launcher may print too
        with contextlib.suppress(ValueError):
            result = json.JSONDecoder().raw_decode(printed, start.start())[0] if start else {}
        if self.stopping or result.get("status") == "stopped":
            raise StoppedError
        if not result or (code != 0 and result.get("status") != "not-converged"):
            if time.time() > self.job_end - CLOCK_SKEW:
                raise StoppedError  # Slurm refuses steps well before it sends a signal
            raise RunError(code, log.read_text(errors="replace").partition("\n")[2])
        return result
