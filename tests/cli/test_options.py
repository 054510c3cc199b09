import pytest

from harness import ROOT, flags, refusal, succeed, write_table
from reference import cluster


def used(result):
    lines = (result.dir / "run.ini").read_text().splitlines()
    return dict(line.split(" = ", 1) for line in lines if " = " in line)


def test_run_ini_repeats_the_run_from_anywhere(run, tmp_path):
    path = write_table(tmp_path / 'a "b" #c; d\'s.txt', *cluster(60, seed=10))
    first = run(input=path, units="gadget", softening="50pc", steps=7, snapshot_at="1e-4", G=3)
    assert used(first).items() >= {"softening": "0.05", "# device": "cpu", "G": "3"}.items()
    assert run(first.dir / "run.ini", ranks=3).output() == first.output()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_run_file_takes_what_people_type(run, tmp_path, encoding):
    (tmp_path / "sub").mkdir()
    write_table(tmp_path / "sub" / "bodies.txt", *cluster(5, seed=10))
    lines = [
        "[nbody]",
        "; note",
        "INPUT = 'bodies.txt'  # here",
        "T_End=2d-1 ; why",
        "",
        'dt: "0.1"',
    ]
    lines += ["Save_Forces = Yes", "precision\u00a0=\u00a0SINGLE\u00a0"]
    (tmp_path / "sub" / "my.ini").write_bytes("\r\n".join(lines).encode(encoding))
    settings = used(run(config=tmp_path / "sub" / "my.ini"))
    expected = {"t-end": "0.2", "dt": "0.1", "save-forces": "true", "precision": "single"}
    assert settings.items() >= expected.items()


def test_the_command_line_wins_and_replaces_rivals(run):
    settings = used(
        run(ROOT / "inputs" / "figure-eight.ini", "--dt=0.5", model="cube", n=9, steps=1)
    )
    assert settings.items() >= {"dt": "0.5", "model": "cube", "steps": "1"}.items()
    assert not {"input", "t-end"} & set(settings)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("softning = 1", "line 2: unknown key 'softning'; did you mean 'softening'?"),
        ("model = cube", "line 2: model is given twice"),
        ("input = x", "give model or input, not both"),
        ("dt 0.1", "expected 'key = value'"),
        ("dt = 0,1", "use a decimal point"),
        ("steps = many", "steps: 'many' is not a count"),
        ('dir = "open', "a quote is never closed"),
    ],
)
def test_a_bad_run_file_is_refused_with_its_line(tmp_path, line, message):
    (tmp_path / "my.ini").write_text(f"model = cube\n{line}\n")
    assert message in refusal("nbody", "my.ini", "--steps", 1, cwd=tmp_path)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "no command"),
        ("nbdy", "did you mean 'nbody'?"),
        ("nbody --steps 1", "give --input FILE, --model NAME"),
        ("nbody --model cube", "give --t-end T or --steps N"),
        ("nbody --model cube --steps 1 --t-end 1", "not both"),
        ("nbody --model cube --steps", "--steps: needs a value"),
        ("nbody --model king --steps 1", "not one of: plummer, hernquist, cube, merger"),
        ("nbody --model cube --steps 1 --n 0", "the least is 1"),
        ("nbody --model cube --steps 1 --dt -1", "not above zero"),
        ("nbody --model cube --t-end -1", "before the input's time"),
        ("nbody --model cube --t-end 1 --dt 1e-300", "more than a run can take"),
        ("nbody --model cube --t-end 1 --dt 1 --snapshot-every 1e-9", "the limit is a million"),
        ("nbody --model cube --steps 1 --softening 3kpc", "N-body units"),
        ("nbody --model cube --steps 1 --diagnostics-every 5", "such as 10steps"),
        ("nbody --model cube --steps 1 --ranks 4", "--ranks goes with --dry-run"),
        ("nbody --model cube --steps 1 --device cpu --transport nccl", "needs GPUs"),
        ("nbody --model cube --steps 1 stray", "unexpected argument 'stray'"),
        ("inspect", "needs a file"),
        ("inspect .", "is a folder"),
        ("bench nothing", "needs the name of a benchmark"),
    ],
)
@pytest.mark.both_builds
def test_bad_usage_is_explained(tmp_path, words, message):
    assert message in refusal(*words.split(), cwd=tmp_path)


def test_bodies_given_as_a_run_file_point_to_input():
    assert "data goes after --input" in refusal("nbody", ROOT / "inputs" / "figure-eight.txt")


def test_a_missing_run_file_is_only_called_missing(tmp_path):
    error = refusal("nbody", "typo.ini", cwd=tmp_path)
    assert error.startswith("slabwise: error: typo.ini: cannot read: No such file")


@pytest.mark.gpu
def test_gpu_ids_choose_the_gpu(run, tmp_path):
    problem = {"model": "cube", "n": 99, "steps": 0, "device": "gpu"}
    summary = run(**problem, gpu_ids="0", ranks=2).summary
    assert [rank["gpu"] for rank in summary["per_rank"]] == [0, 0]
    assert summary["shared_gpu"]
    assert "no GPU 99" in refusal("nbody", *flags(problem), "--gpu-ids", "0,99", cwd=tmp_path)


def test_help_appears_once_on_any_number_of_ranks():
    assert succeed("nbody", "--help", ranks=3).stdout.count("--snapshot-at T,...") == 1


def test_the_reference_page_is_current():
    assert (ROOT / "docs/reference/options.md").read_text() == succeed("--reference").stdout
