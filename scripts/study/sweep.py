"""Makes a study's runs. Each result is a file in DIR/points, so a sweep goes on where it ended."""

import contextlib
import fcntl
import json
import os
import shlex
import shutil
import sys
import time
from pathlib import Path

from study import Json, Options, UsageError
from study.launcher import BAD_INPUT, Launcher, RunError
from study.workloads import (
    INPUTS,
    OWN_OPTIONS,
    PINNED,
    WORKLOADS,
    names_in,
    takes_multigrid,
    with_an_end,
)

OUTPUTS = ("report.html", "scaling.csv", "projection.csv", "scaling.png", "points")
DEVICE_OPTIONS = ("device", "gpu-ids", "threads", "transport")


def write_whole(path: Path, text: str) -> None:
    draft = path.with_name(path.name + ".part")
    draft.write_text(text, encoding="utf-8", errors="replace")
    draft.replace(path)


def read_json(path: Path) -> Json | None:
    """None if it is missing, or if a power cut has spoilt it."""
    with contextlib.suppress(FileNotFoundError, ValueError):
        return dict(json.loads(path.read_text()))
    return None


def say(text: str) -> None:
    print(text if text.isprintable() else ascii(text)[1:-1], file=sys.stderr, flush=True)


def as_words(options: Options) -> list[str]:
    return [f"--{name}={value}" for name, value in options.items()]


def stamp(name: str) -> str | None:
    """Tells one state of a file from another, in any time zone. A dataset may follow its name."""
    for path in (name, name.rpartition(":")[0]):
        with contextlib.suppress(OSError):
            info = Path(path).stat()
            changed = time.asctime(time.gmtime(info.st_mtime))
            return f"{info.st_size} bytes from {changed} UTC" if path else None
    return None


class Sweep:
    def __init__(
        self,
        folder: Path,
        launcher: Launcher,
        words: list[str],
        ranks: list[int],
        weak: bool,
        gpu_shares: int | None,
    ) -> None:
        self.folder, self.launcher, self.ranks, self.weak = folder, launcher, ranks, weak
        self.gpu_shares = gpu_shares
        self.points = folder / "points"
        self.words = with_an_end(words)
        self.command, self.given = words[0], names_in(words)
        self.workload = WORKLOADS[self.command]
        self.options: Options = {}
        self.pinned: Options = {}
        self.failures: dict[int, str] = {}

    def plan(self, scratch: Path) -> None:
        """Has slabwise check the input, and spell the options out. It writes nothing."""
        words = [*self.words, "--dry-run", f"--ranks={self.ranks[0]}", f"--dir={scratch / 'run'}"]
        try:
            plan = self.launcher.run(1, [*words, "--overwrite", "--resume=no"], scratch / "log")
        except RunError as error:
            if error.code == BAD_INPUT:
                raise UsageError(error.cause) from error
            raise
        self.options = {k: v for k, v in plan["options"].items() if k not in OWN_OPTIONS}
        self.options |= self.workload.fixed | {
            "checkpoint-every": "never",
            "wall-limit": "never",
            "device": plan["device"],
        }
        if self.options.get("time-steps") == "individual" and not self.asks_for_levels():
            self.options["time-steps"] = "fixed"  # so that all steps cost the same
            del self.options["eta"]
        if takes_multigrid(self.options):
            self.solve_to_tolerance(plan["options"]["tolerance"])
        if plan["device"] != "gpu":  # or one rank would take all the cores
            threads = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("OMP_NUM_THREADS")
            self.options.setdefault("threads", threads or "1")
        if self.gpu_shares:
            self.keep_to_one_gpu()
        self.words_for(self.growth(self.ranks[-1]))  # refuses what cannot grow

    def asks_for_levels(self) -> bool:
        return bool(self.given & {"time-steps", "eta"})

    def solve_to_tolerance(self, tolerance: str) -> None:
        self.options["tolerance"] = tolerance
        if "max-iterations" not in self.given:
            del self.options["max-iterations"]

    def keep_to_one_gpu(self) -> None:
        if self.options["device"] != "gpu":
            raise UsageError("--gpu-shares needs a GPU, but the runs would be on the CPU")
        if "," in self.options.setdefault("gpu-ids", "0"):
            raise UsageError("--gpu-shares divides one GPU, but --gpu-ids names several")

    def identity(self) -> Json:
        baseline = self.ranks[0] if self.weak else None
        files = {name: self.options[name] for name in INPUTS if name in self.options}
        files["program"] = self.launcher.program
        return {
            "command": self.command,
            "weak from": baseline,
            "gpu-shares": self.gpu_shares,
            "ranks-per-node": self.launcher.ranks_per_node,
            **self.options,
            **{f"file for {name}": stamp(path) for name, path in files.items()},
        }

    def take_folder(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.lock = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise UsageError(f"another study is running in {self.folder}") from error
        except OSError:
            pass  # the file system has no locks

        state = read_json(self.folder / "study.json") or {}
        if "study" not in state:
            for name in ("study.json", *OUTPUTS):
                if (self.folder / name).exists():
                    raise UsageError(f"{self.folder / name} is in the way; choose another --dir")
        else:
            old, new = state["study"], self.identity()
            for key in old | new:
                if old.get(key) != new.get(key):
                    raise UsageError(
                        f"{self.folder} holds another study: its '{key}' is {old.get(key)}, not "
                        f"{new.get(key)}; choose another --dir"
                    )
            self.pinned = state["pinned"]
        self.save()
        self.points.mkdir(exist_ok=True)

    def save(self) -> None:
        state = {"study": self.identity(), "pinned": self.pinned}
        write_whole(self.folder / "study.json", json.dumps(state, indent=2))

    def growth(self, ranks: int) -> float:
        """Of the problem's work."""
        return ranks / self.ranks[0] if self.weak else 1

    def grown(self, factor: float) -> Options:
        options = self.options | self.pinned
        return (
            options | self.workload.grow(options, factor) if self.weak or factor != 1 else options
        )

    def words_for(self, factor: float) -> list[str]:
        return [self.command, *as_words(self.grown(factor))]

    def iteration_growth(self, ranks: int) -> float:
        if not self.weak:
            return 1
        first, last = (self.workload.iterations(self.grown(f)) for f in (1, self.growth(ranks)))
        return last / first

    def launch(self, ranks: int, name: str, *more: str, factor: float | None = None) -> Json:
        folder = self.points / "run"
        words = self.words_for(factor or self.growth(ranks))
        words += [f"--dir={folder}", "--overwrite", *more]
        try:
            summary = self.launcher.run(ranks, words, self.points / f"{name}.log")
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        if summary["ranks"] != ranks:
            raise RunError(0, f"the launcher started a job of {summary['ranks']}, not of {ranks}")
        if self.gpu_shares and not summary["under_mps"]:
            raise RunError(0, "the ranks did not run under MPS, so they had no shares")
        if summary["steps"] == 0:
            raise UsageError("the run takes no step, so there is nothing to time")
        return summary | {"launcher": shlex.join(self.launcher.words)}

    def pin(self, ranks: int) -> None:
        open_choices = [name for name in PINNED if self.options.get(name) == "auto"]
        if open_choices and not self.pinned:
            summary = self.launch(ranks, "pilot")
            self.pinned = {name: summary[name] for name in open_choices}
            self.save()

    def summaries(self, ranks: int, overlap: str, repeats: int) -> list[Json]:
        paths = (self.points / f"{ranks}-{overlap}-{r + 1}.json" for r in range(repeats))
        return [summary for path in paths if (summary := read_json(path))]

    def measure(self, ranks: int, overlap: str, repeat: int) -> None:
        name = f"{ranks}-{overlap}-{repeat + 1}"
        if ranks in self.failures or read_json(self.points / f"{name}.json"):
            return
        try:
            self.pin(ranks)
            summary = self.launch(ranks, name, f"--overlap={overlap}")
        except RunError as error:
            self.failures[ranks] = str(error)
            say(f"ranks {ranks}: failed, {error}")
            return
        write_whole(self.points / f"{name}.json", json.dumps(summary))
        milliseconds = 1e3 * summary["seconds"]["per_step"]
        say(f"ranks {ranks}, overlap {overlap}, repeat {repeat + 1}: {milliseconds:.4g} ms a step")

    def measure_all(self, repeats: int) -> None:
        """One repeat of every point comes before the next, so that a drift touches all alike."""
        for repeat in range(repeats):
            for ranks in self.ranks:
                for overlap in ("on", "off") if ranks > 1 else ("on",):
                    self.measure(ranks, overlap, repeat)

    def trace_path(self, ranks: int) -> Path:
        return self.points / f"{ranks}-trace.json"

    def trace(self, ranks: int) -> None:
        """In a run of its own, as tracing costs time."""
        if not self.trace_path(ranks).exists():
            try:
                self.launch(ranks, f"{ranks}-trace", f"--trace={self.trace_path(ranks)}")
            except RunError as error:
                say(f"ranks {ranks}: no timeline, {error}")

    def one_slab(self, ranks: int, repeat: int) -> Json | None:
        """A run of one rank, on a problem of the size of a slab of so many. None if the problem
        cannot shrink to that."""
        path = self.points / f"{ranks}-slab-{repeat + 1}.json"
        if summary := read_json(path):
            return summary
        try:
            summary = self.launch(1, path.stem, factor=self.growth(ranks) / ranks)
        except (RunError, UsageError):
            return None
        write_whole(path, json.dumps(summary))
        say(f"a slab of {ranks} ranks, alone: {1e3 * summary['seconds']['per_step']:.4g} ms a step")
        return summary

    def peaks(self, ranks: int) -> Json | None:
        """Of one rank among so many, if they have been measured."""
        peaks = read_json(self.points / f"{ranks}-peak.json")
        return peaks and {name: value / ranks for name, value in peaks.items()}

    def measure_peaks(self, ranks: int) -> None:
        path = self.points / f"{ranks}-peak.json"
        if self.peaks(ranks):
            return
        words = as_words({k: v for k, v in self.options.items() if k in DEVICE_OPTIONS})
        try:
            results = self.launcher.run(ranks, ["bench", "peak", *words], path.with_suffix(".log"))
        except RunError as error:
            say(f"ranks {ranks}: no peak rates, {error}")
            return
        write_whole(path, json.dumps(results["peak"]))

    def count(self, ranks: int) -> Json:
        """A step's work and traffic, from a dry run."""
        path = self.points / f"{ranks}-count.json"
        if count := read_json(path):
            return count
        words = [*self.words_for(self.growth(ranks)), "--dry-run", "--traffic", f"--ranks={ranks}"]
        plan = self.launcher.run(
            1, [*words, f"--dir={self.points / 'run'}"], path.with_suffix(".log")
        )
        count = {**plan["step"], "size": plan[self.workload.size_key]}
        write_whole(path, json.dumps(count))
        return count
