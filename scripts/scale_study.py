"""Runs slabwise on several rank counts, and writes DIR/scaling.csv and DIR/report.html.

The same command goes on with a study that was interrupted, and tries failed points again.
"""

import argparse
import contextlib
import math
import os
import shlex
import sys
import tempfile
from pathlib import Path

from study import Json, StoppedError, UsageError, charts
from study.comparison import compare
from study.gpu_shares import divided_gpu
from study.launcher import Launcher, RunError, job_tasks
from study.model import Link, Machine, Model, rank_counts
from study.points import Point, Results
from study.projection import Projection
from study.rates import Rates, Slab
from study.report import render
from study.sweep import Sweep, say, write_whole

DONE, FAILED, STOPPED = 0, 1, 75
MOST_RANKS = 1 << 24


def count(text: str) -> int:
    if not text.strip().isdecimal() or not 0 < int(text) <= MOST_RANKS:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 to {MOST_RANKS}")
    return int(text)


def counts(text: str) -> list[int]:
    return sorted({count(part) for part in text.split(",")})


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError
    return float(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=os.environ.get("SLABWISE_TOOL"),
        usage="%(prog)s --ranks 1,2,4,8 [--weak] --dir DIR [OPTIONS] -- COMMAND ARGS\n"
        "       %(prog)s --compare A B --dir DIR",
        description=__doc__,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--ranks", type=counts, help="the rank counts; in a Slurm job, by default 1, 2, 4, ... all")
    add(
        "--weak", action="store_true", help="grow the problem, so that a rank's work stays the same"
    )
    add(
        "--gpu-shares",
        action="store_true",
        help="run on one GPU, which MPS divides into as many equal shares as the largest count has "
        "ranks; a rank has one share at every count",
    )
    add("--dir", type=Path, required=True, help="the study's folder")
    add(
        "--compare",
        type=Path,
        nargs=2,
        metavar=("A", "B"),
        help="run nothing, and lay these two studies side by side in DIR/comparison.html",
    )
    add("--repeats", type=count, default=3, metavar="N", help="of each point (%(default)s)")
    add("--ranks-per-node", type=count, metavar="N", help="by default a Slurm job's, or no limit")
    add(
        "--launcher",
        metavar="COMMAND",
        help="mpirun or srun with flags of your own, or any command with {ranks}, {nodes} and "
        "{ranks_per_node} in it; by default mpirun, or in a Slurm job srun",
    )
    add = parser.add_argument_group("the projection").add_argument
    add(
        "--project-to",
        type=count,
        default=1024,
        metavar="N",
        help="ranks; 1 for none (%(default)s)",
    )
    for link, bandwidth, latency in (("node", 300, 5), ("network", 40, 15)):
        add(
            f"--{link}-bandwidth",
            type=positive,
            default=bandwidth,
            metavar="GB/S",
            help="of each rank (%(default)s)",
        )
        add(
            f"--{link}-latency",
            type=positive,
            default=latency,
            metavar="US",
            help="in microseconds (%(default)s)",
        )
    return parser


def choose_ranks(asked: list[int] | None) -> list[int]:
    if asked:
        return asked
    if tasks := job_tasks():
        return sorted({*rank_counts(1, tasks), tasks})
    raise UsageError("give --ranks, such as 1,2,4,8")


def gather(sweep: Sweep, repeats: int) -> Results:
    points = [
        Point(sweep.workload, on, sweep.summaries(ranks, "off", repeats), bool(sweep.gpu_shares))
        for ranks in sweep.ranks
        if (on := sweep.summaries(ranks, "on", repeats))
    ]
    fair = [point.ranks for point in points if not point.contends_for]
    peaks = sweep.peaks(fair[-1]) if fair else None
    return Results(points, sweep.failures, sweep.weak, sweep.gpu_shares, sweep.grown(1), peaks)


def ranks_to_trace(results: Results) -> list[int]:
    """The most that have a processor each; failing that, the fewest that exchange anything."""
    several = [point for point in results.points if point.ranks > 1]
    fair = [point for point in several if not point.contends_for]
    return [point.ranks for point in fair[-1:] or several[:1] or results.points]


def measure_rates(sweep: Sweep, results: Results, modelled: list[int], repeats: int) -> Rates:
    """A problem that cannot shrink, such as a file's, has only the rates of the study's points."""
    baseline = results.fair[0]
    alone = [baseline] if baseline.ranks == 1 else []
    for ranks in modelled[len(alone) : 1 if sweep.weak else None]:
        if not (runs := [run for k in range(repeats) if (run := sweep.one_slab(ranks, k))]):
            break
        alone.append(Point(sweep.workload, runs, []))
    suffices = len(alone) >= (1 if sweep.weak else len(results.fair))
    return Rates([Slab.of(p, baseline) for p in (alone if suffices else results.fair)], suffices)


def count_traffic(sweep: Sweep, modelled: list[int]) -> tuple[dict[int, Json], str]:
    """And why the counts end early, if they do."""
    say(f"Counting the traffic of up to {modelled[-1]} ranks")
    counted: dict[int, Json] = {}
    for ranks in modelled:
        try:
            counted[ranks] = sweep.count(ranks)
        except RunError as error:
            return counted, f"the dry run for {ranks} ranks failed ({error.cause})"
    return counted, ""


def machine_of(sweep: Sweep, reference: Point, asked: argparse.Namespace) -> Machine:
    """Without --ranks-per-node, a node has eight ranks, or as many as the runs had on one."""
    simulated = Link.simulated(reference.summary)
    return Machine(
        sweep.launcher.ranks_per_node or max(8, math.ceil(reference.ranks / reference.nodes)),
        Link(1e9 * asked.node_bandwidth, 1e-6 * asked.node_latency).slowed_to(simulated),
        Link(1e9 * asked.network_bandwidth, 1e-6 * asked.network_latency).slowed_to(simulated),
    )


def project(sweep: Sweep, results: Results, asked: argparse.Namespace) -> Projection | str:
    """Or why there is none. On shares, only the measured counts are modelled."""
    if not results.fair:
        return "no point has a processor for each rank, so the kernels' rate is unknown"
    reference = results.fair[-1]
    if asked.project_to < max(2, reference.ranks):
        return "--project-to asks for fewer ranks than were measured, or for one"
    most = reference.ranks if sweep.gpu_shares else asked.project_to
    measured = [point.ranks for point in results.fair]
    modelled = sorted({*measured, *rank_counts(reference.ranks, most), most})
    counted, remark = count_traffic(sweep, modelled)
    if remark and (reference.ranks not in counted or len(counted) < 2):
        return remark
    rates = measure_rates(sweep, results, modelled, asked.repeats)
    model = Model(machine_of(sweep, reference, asked), rates, counted)
    iterations = {ranks: sweep.iteration_growth(ranks) for ranks in modelled}
    return Projection(model, results.fair, iterations, remark)


def make_sweep(asked: argparse.Namespace, words: list[str]) -> Sweep:
    ranks = choose_ranks(asked.ranks)
    if asked.gpu_shares and ranks[-1] < 2:
        raise UsageError("--gpu-shares needs a rank count above 1")
    starter = asked.launcher or ("mpirun" if asked.gpu_shares else None)  # MPS is on this node
    launcher = Launcher(starter, asked.ranks_per_node, os.environ["SLABWISE_PROGRAM"])
    shares = ranks[-1] if asked.gpu_shares else None
    return Sweep(asked.dir, launcher, words, ranks, asked.weak, shares)


def study(asked: argparse.Namespace, words: list[str]) -> int:
    sweep = make_sweep(asked, words)
    launcher = sweep.launcher
    launcher.catch_signals()
    with tempfile.TemporaryDirectory() as scratch:
        sweep.plan(Path(scratch))
    with contextlib.ExitStack() as stack:
        if sweep.gpu_shares:
            launcher.on_shares = stack.enter_context(
                divided_gpu(launcher.program, sweep.gpu_shares)
            )
        sweep.take_folder()
        return run_and_report(sweep, asked)


def run_and_report(sweep: Sweep, asked: argparse.Namespace) -> int:
    stopped = False
    projection: Projection | str = "the sweep was interrupted"
    try:
        sweep.measure_all(asked.repeats)
        for ranks in ranks_to_trace(gather(sweep, asked.repeats)):
            sweep.trace(ranks)
        for point in gather(sweep, asked.repeats).fair[-1:]:
            sweep.measure_peaks(point.ranks)
        projection = project(sweep, gather(sweep, asked.repeats), asked)
    except StoppedError:
        stopped = True

    results = gather(sweep, asked.repeats)
    traces = {r: path for r in ranks_to_trace(results) if (path := sweep.trace_path(r)).exists()}
    command = shlex.join(["slabwise", *sweep.words])
    write_whole(asked.dir / "scaling.csv", results.as_csv())
    write_whole(asked.dir / "report.html", render(command, results, traces, projection, stopped))
    if len(results.fair) > 1:
        charts.draw_scaling(results).savefig(asked.dir / "scaling.png", dpi=150)
    say(results.limit_verdict())
    say(results.checksum_verdict())
    if isinstance(projection, str):
        (asked.dir / "projection.csv").unlink(missing_ok=True)
    else:
        write_whole(asked.dir / "projection.csv", projection.as_csv())
        for verdict in projection.verdicts():
            say(verdict)
    print(asked.dir / "report.html")
    if stopped:
        raise StoppedError
    return DONE if not sweep.failures and results.checksums_agree() else FAILED


def main() -> int:
    parser = make_parser()
    own = sys.argv[1:]
    cut = own.index("--") if "--" in own else len(own)
    asked, unknown = parser.parse_known_args(own[:cut])
    if unknown:
        hint = "--help lists the options" if "--" in own else "slabwise's command goes after --"
        parser.error(f"cannot use '{unknown[0]}' here; {hint}")
    if asked.compare and (own[cut:] or asked.ranks):
        parser.error("--compare runs nothing, so it takes only --dir")
    try:
        if asked.compare:
            print(compare(asked.compare[0], asked.compare[1], asked.dir))
            return DONE
        return study(asked, own[cut + 1 :])
    except UsageError as error:
        say(f"{parser.prog}: error: {error}")
        return 2
    except (RunError, OSError) as error:
        say(f"{parser.prog}: error: {error}")
        return FAILED
    except StoppedError:
        say(f"Stopped early. To go on, repeat the command with --dir {shlex.quote(str(asked.dir))}")
        return STOPPED


if __name__ == "__main__":
    sys.exit(main())
