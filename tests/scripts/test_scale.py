import csv
import html.parser
import json
import os
import shlex
import signal

import pytest

from harness import FAKE_GPU_PROGRAM, PROGRAM, ROOT, THIS_PYTHON, execute
from jobs import wait_until
from mock_mps import MockMps

CUBE = ["nbody", "--model", "cube", "--n", 600]


def scale(folder, *words, code=0, repeats=1, most=1, env=None):
    own = ["--dir", folder, "--repeats", repeats, "--project-to", most]
    env = THIS_PYTHON | {"SLABWISE_PROGRAM": str(PROGRAM)} | (env or {})
    result = execute([ROOT / "scripts" / "scale", *own, *words], env=env, cwd=folder.parent)
    assert result.returncode == code, result.stderr
    return result.stderr


def rows_of(folder):
    with (folder / "scaling.csv").open() as file:
        return list(csv.DictReader(file))


class Page(html.parser.HTMLParser):
    def __init__(self, folder, name="report.html"):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed((folder / name).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.text += data


def launcher(script):
    """Runs the script, with the ranks in $0, before each launch."""
    return [
        "--launcher",
        shlex.join(["sh", "-c", f'{script}; exec mpirun -np "$0" "$@"', "{ranks}"]),
    ]


def test_a_strong_study(tmp_path, run_on_device, device):
    folder, crowd = tmp_path / "study", len(os.sched_getaffinity(0)) + 1 if device == "cpu" else 3
    scale(folder, "--ranks", f"{crowd},1", "--", *CUBE, "--device", device, repeats=2, most=16)
    one, many = rows_of(folder)
    heading = (
        "ranks,nodes,size,seconds_per_step,spread,speedup,efficiency,exposed,shared_gpu,checksum"
    )
    assert ",".join(one).startswith(heading)
    expected = run_on_device(model="cube", n=600, steps=20).summary["checksum"]
    assert (one["checksum"], many["checksum"], one["speedup"]) == (expected, expected, "1")

    runs = [json.loads((folder / f"points/1-on-{r}.json").read_text()) for r in (1, 2)]
    a, b = (run["seconds"]["per_step"] for run in runs)
    assert float(one["seconds_per_step"]) == pytest.approx((a + b) / 2, rel=1e-5)
    assert float(one["spread"]) == pytest.approx(2 * abs(a - b) / (a + b), rel=1e-5)

    page = Page(folder)
    if device == "cpu" or many["shared_gpu"] == "true":
        assert "true" in (many["shared_cores"], many["shared_gpu"])
        assert (many["speedup"], many["efficiency"]) == ("", "")
        assert "does not measure scaling: ranks share" in page.text
    for words in (
        "checksums agree",
        "overlap off",
        "rank 1: exchange",
        "a model, not a measurement",
    ):
        assert words in page.text
    assert "the launchers differ" not in page.text
    assert all(link.startswith("#") for link in page.links)
    assert not list(folder.rglob("*.hdf5"))


@pytest.mark.parametrize(
    ("words", "sizes"),
    [
        (CUBE, [600, 1039]),
        ([*CUBE, "--box=2", "--softening=0.05"], [600, 1800]),
        (["nbody", ROOT / "inputs" / "lcdm.ini", "--n=16^3", "--steps=4"], [16**3, 24**3]),
        (["matmul", "random:40x64", "random:64x48", "--output", "c.npy"], [40, 58]),
        (["solve", "poisson:10x10x10", "random:1000x1", "--output=x.npy"], [1000, 2940]),
    ],
)
def test_a_weak_study_grows_the_problem_and_writes_no_result(tmp_path, device, words, sizes):
    scale(tmp_path / "study", "--ranks=1,3", "--weak", "--", *words, "--device", device)
    assert [int(row["size"]) for row in rows_of(tmp_path / "study")] == sizes
    assert not list(tmp_path.rglob("*.npy"))
    if words[0] == "solve":
        summary = json.loads((tmp_path / "study/points/3-on-1.json").read_text())
        assert summary["iterations"] == 100
        assert "--method=cg" in (tmp_path / "study/points/3-on-1.log").read_text()


def test_a_study_of_multigrid_times_whole_solves(tmp_path):
    words = ["solve", "poisson:12x12x12", "--preconditioner=amg", "--tolerance=1e-6"]
    scale(tmp_path / "study", "--ranks=1", "--", *words, "--device=cpu", most=2)
    summary = json.loads((tmp_path / "study/points/1-on-1.json").read_text())
    assert (summary["ending"], summary["tolerance"]) == ("converged", 1e-6)
    assert "cannot count the exchanges of multigrid" in Page(tmp_path / "study").text


def test_a_weak_solve_beside_a_strong_one(tmp_path):
    weak, strong = tmp_path / "weak", tmp_path / "<b>strong"
    words = ["--ranks=1", "--", "solve", "poisson:24x24x24", "--device=cpu"]
    assert "on 8 ranks about 1.96 times as many" in scale(weak, "--weak", *words, most=8)
    assert "more iterations" not in scale(strong, *words, most=2)
    slab = json.loads((strong / "points/2-slab-1.json").read_text())
    assert slab["rows"] == pytest.approx(24**3 / 2, rel=0.03)

    (row,) = rows_of(weak)
    peak = json.loads((weak / "points/1-peak.json").read_text())["bytes_per_second"]
    moved = 12 * (7 * 24**3 - 6 * 24**2) + 98 * 24**3
    rate = moved / float(row["seconds_per_step"])
    assert float(row["bytes_per_second"]) == pytest.approx(rate, rel=1e-4)
    assert float(row["share_of_peak"]) == pytest.approx(rate / peak, rel=1e-4)
    assert "Of a whole solve" in Page(weak).text

    scale(tmp_path / "both", "--compare", weak, strong)
    page = Page(tmp_path / "both", "comparison.html")
    ratio = float(rows_of(strong)[0]["seconds_per_step"]) / float(row["seconds_per_step"])
    assert all(text in page.text for text in (f"{ratio:.2f}", "weak from", "110,592", "<b>strong"))
    assert "A: These efficiencies are those of one iteration" in page.text
    assert "B: These" not in page.text
    assert "holds no study" in scale(tmp_path / "both", "--compare", weak, tmp_path, code=2)
    (tmp_path / "both" / "comparison.html").write_text("mine")
    assert "is in the way" in scale(tmp_path / "both", "--compare", weak, strong, code=2)


def test_a_study_of_a_box(tmp_path, device):
    words = ["nbody", "--model=lcdm", "--n=16^3", "--box=16Mpc", "--device", device]
    scale(tmp_path / "study", "--ranks=1,2", "--", *words, most=16)
    assert len({row["checksum"] for row in rows_of(tmp_path / "study")}) == 1
    assert "checksums agree" in Page(tmp_path / "study").text
    assert not list(tmp_path.rglob("*.hdf5"))


ON_SHARES = ["--gpu-shares", "--", *CUBE, "--transport=staged"]


def on_fake_gpus(mps):
    return mps.environment | {"SLABWISE_PROGRAM": str(FAKE_GPU_PROGRAM)}


def test_a_study_on_shares_gives_a_rank_the_same_share_at_every_count(tmp_path):
    folder, mps = tmp_path / "study", MockMps(tmp_path)
    scale(folder, "--ranks=1,2", *ON_SHARES, most=16, env=on_fake_gpus(mps))
    mps.assert_started_and_ended()
    timed = [launch for launch in mps.launches() if "--dry-run" not in launch["words"]]
    assert {launch["ranks"] for launch in timed} == {1, 2}
    assert {launch["CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"] for launch in timed} == {"50"}
    assert all("--gpu-ids=0" in launch["words"] for launch in timed)

    one, two = rows_of(folder)
    assert (one["gpu_shares"], two["gpu_shares"], two["shared_gpu"]) == ("2", "2", "true")
    text = Page(folder).text
    for words in ("on shares of one GPU", "cannot show a link", "checksums agree", "There is none"):
        assert words in text
    assert "share a GPU" not in text
    if two["shared_cores"] == "false":
        ratio = float(one["seconds_per_step"]) / float(two["seconds_per_step"])
        assert float(two["efficiency"]) == pytest.approx(ratio / 2, rel=1e-4)
        assert "each on 1/2 of the GPU" in text
        assert (folder / "scaling.png").read_bytes().startswith(b"\x89PNG")

    said = scale(folder, "--ranks=1,4", *ON_SHARES, code=2, env=on_fake_gpus(mps))
    assert "its 'gpu-shares' is 2, not 4" in said


@pytest.mark.parametrize(
    ("fault", "cause"), [("start", "no daemon today"), ("deaf", "did not run under MPS")]
)
def test_a_study_without_its_shares_fails(tmp_path, fault, cause):
    env = on_fake_gpus(MockMps(tmp_path, fault))
    assert cause in scale(tmp_path / "study", "--ranks=2", *ON_SHARES, code=1, env=env)


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 75), (signal.SIGKILL, -9)])
def test_mps_ends_with_an_interrupted_study(tmp_path, number, code):
    mps = MockMps(tmp_path, "slow")
    command = [ROOT / "scripts" / "scale", "--dir", tmp_path / "study", "--ranks=2", *ON_SHARES]
    with mps.started(command, on_fake_gpus(mps)) as study:
        os.killpg(study.pid, number)
        wait_until(lambda: number == signal.SIGKILL or mps.signals(), "a request to stop")
        mps.release()
        assert study.wait(60) == code
    wait_until(mps.has_ended, "MPS to end")
    assert mps.signals() == (["SIGUSR1"] if code == 75 else [])


def test_a_failed_point_is_reported_and_tried_again(tmp_path):
    folder, words = tmp_path / "study", ["--ranks=1,2,3", "--", *CUBE, "--device=cpu"]
    failing = launcher('[ "$0" != 2 ] || { echo "=<b>no</b> nodes" >&2; exit 9; }')
    scale(folder, *failing, *words, code=1)
    assert [row["error"] for row in rows_of(folder)] == ["", "exit 9: =<b>no</b> nodes", ""]
    assert "failed, with exit 9: =<b>no</b> nodes" in Page(folder).text
    assert "b" not in Page(folder).tags

    said = scale(folder, *words)
    assert ("ranks 2," in said, "ranks 1," in said, "ranks 3," in said) == (True, False, False)
    assert [row["error"] for row in rows_of(folder)] == [""] * 3
    assert "the launchers differ" in Page(folder).text


@pytest.mark.parametrize(("name", "code"), [("INT", 75), ("KILL", -9)])
def test_an_interrupted_sweep_goes_on(tmp_path, name, code):
    folder, words = tmp_path / "study", ["--ranks=1,2", "--", *CUBE, "--device=cpu"]
    scale(folder, *launcher(f'[ "$0" = 1 ] || {{ kill -{name} $PPID; exit; }}'), *words, code=code)
    first = (folder / "points/1-on-1.json").read_bytes()
    assert code < 0 or "was interrupted" in Page(folder).text
    scale(folder, *words)
    assert (folder / "points/1-on-1.json").read_bytes() == first
    assert (len(rows_of(folder)), "was interrupted" in Page(folder).text) == (2, False)
    assert "its 'n' is 600, not 700" in scale(folder, *words, "--n=700", code=2)


def test_checksums_that_disagree_fail_the_study(tmp_path):
    words = [*launcher('set -- "$@" --seed "$0"'), "--ranks=1,2", "--", *CUBE, "--device=cpu"]
    scale(tmp_path / "study", *words, code=1)
    assert "checksums DISAGREE" in Page(tmp_path / "study").text


def test_a_launcher_that_starts_other_rank_counts_is_caught(tmp_path):
    scale(tmp_path / "study", "--ranks=2", "--launcher=env X={ranks}", "--", *CUBE, code=1)
    assert "a job of 1, not of 2" in rows_of(tmp_path / "study")[0]["error"]


def test_a_run_files_name_stays_text(tmp_path):
    name = "<script>a & 'b'.ini"
    (tmp_path / name).write_text("model = cube\nn = 50\nt-end = 1e9\ndevice = cpu\ndir = mine\n")
    scale(tmp_path / "study", "--ranks=1", "--", "nbody", name)
    page = Page(tmp_path / "study")
    assert (shlex.quote(name) in page.text, "script" in page.tags) == (True, False)
    assert not (tmp_path / "mine").exists()


def test_a_study_does_not_go_on_with_a_changed_input(tmp_path):
    words = ["--ranks=1", "--", "nbody", "--input=b.txt", "--dt=0.1", "--device=cpu"]
    (tmp_path / "b.txt").write_text("1 0 0 0 0 0 0\n")
    scale(tmp_path / "study", *words)
    (tmp_path / "b.txt").write_text("1 0 0 0 0 0 0\n1 9 0 0 0 0 0\n")
    assert "its 'file for input' is 14 bytes" in scale(tmp_path / "study", *words, code=2)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--ranks=1,0", "--", *CUBE], "'0' is not a whole number"),
        (["--ranks=1", "--repeat=1", "--", *CUBE], "--help lists the options"),
        (["--ranks=1", *CUBE], "command goes after --"),
        (["--ranks=1", "--gpu-shares", "--", *CUBE], "a rank count above 1"),
        (["--ranks=2", "--gpu-shares", "--", *CUBE, "--device=cpu"], "needs a GPU"),
        (["--ranks=1", "--", "bench"], "after -- comes a command"),
        (["--ranks=1", "--launcher=absent", "--", *CUBE], "no command 'absent'"),
        (["--ranks=1", "--", *CUBE, "--sed=1"], "did you mean"),
        (["--ranks=1,2", "--weak", "--", "nbody", ROOT / "inputs/figure-eight.ini"], "cannot make"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_written(tmp_path, words, cause):
    assert cause in scale(tmp_path / "study", *words, code=2)
    assert not (tmp_path / "study").exists()


def test_a_strangers_report_is_not_replaced(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert "is in the way" in scale(tmp_path, "--ranks=1", "--", *CUBE, code=2)
    assert (tmp_path / "report.html").read_text() == "mine"
