"""The installed tree and the packages, used away from the checkout."""

import csv
import json
import os
import re
import shutil
import tarfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from cluster import AGAIN_IF_MPI_CRASHES, Cluster
from harness import PROGRAM, ROOT, THIS_PYTHON, execute, read_snapshot, succeed
from jobs import contents, read_summary

BUILD = PROGRAM.parent
AFTER_ANY_BUILD = ["flock", BUILD / "build.lock"]  # other tests call scripts/run
NO_OVERRIDES = ["env", "-u", "SLABWISE_PROGRAM"]

pytestmark = pytest.mark.skipif(
    not (BUILD / "cmake_install.cmake").exists() or not shutil.which("cmake"),
    reason="needs CMake, and the folder in which the program was built",
)


def output(*command: object, cwd: Path | None = None) -> str:
    result = execute([*NO_OVERRIDES, *command], env=THIS_PYTHON, cwd=cwd)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def pack(kind: str, folder: Path) -> None:
    """If told that the build is not Make's, CPack leaves alone what other tests are running."""
    settings = ["--config", BUILD / "CPackConfig.cmake", "-D", "CPACK_CMAKE_GENERATOR=Ninja"]
    output(*AFTER_ANY_BUILD, "cpack", "-G", kind, *settings, "-B", folder)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """Installed, then moved to a name with a space. No test may leave a trace in it."""
    folder = tmp_path_factory.mktemp("install")
    output(*AFTER_ANY_BUILD, "cmake", "--install", BUILD, "--prefix", folder / "first")
    moved = (folder / "first").rename(folder / "my programs")
    before = contents(moved)
    yield moved
    assert contents(moved) == before


def test_a_ready_run_closes_its_orbit_and_is_drawn(prefix: Path, tmp_path: Path) -> None:
    run_file = prefix / "share/slabwise/inputs/figure-eight.ini"
    succeed("nbody", run_file, "--device=cpu", program=prefix / "bin/slabwise", cwd=tmp_path)
    folder = tmp_path / "runs/nbody-001"
    first, *_, last = map(read_snapshot, sorted(folder.glob("snapshot_*")))
    assert last["Time"] > 6
    assert last["Coordinates"] == pytest.approx(first["Coordinates"], abs=1e-4)

    for snapshot in sorted(folder.glob("snapshot_*"))[1:]:
        snapshot.unlink()  # an animation takes long
    output(prefix / "bin/slabwise-plot", folder)
    for name in ("bodies", "energy", "radii"):
        assert np.std(Image.open(folder / f"plots/{name}.png").convert("RGB")) > 0.05 * 255
    assert output(prefix / "bin/slabwise-plot", "--help").startswith("usage: slabwise-plot ")


def test_a_study_launches_the_installed_program(prefix: Path, tmp_path: Path) -> None:
    study = [prefix / "bin/slabwise-scale", "--ranks=1,2", "--repeats=1", "--dir", tmp_path]
    output(*study, "--", "nbody", "--model=cube", "--n=200", "--steps=3", "--device=cpu")
    one, two = csv.DictReader((tmp_path / "scaling.csv").read_text().splitlines())
    assert (one["ranks"], two["ranks"], one["checksum"]) == ("1", "2", two["checksum"])
    (log, *_) = tmp_path.rglob("points/*.log")
    assert str(prefix / "bin/slabwise") in log.read_text()


@AGAIN_IF_MPI_CRASHES
def test_a_job_script_launches_the_installed_program(
    prefix: Path, tmp_path: Path, slurm: Cluster
) -> None:
    script = prefix / "share/slabwise/slurm/run.sbatch"
    words = ["nbody", "--model=cube", "--n=50", "--steps=2", "--device=cpu", "--dir=run"]
    spy = 'launcher=(sh -c \'echo "starting $0"; exec "$0" "$@"\')'
    job = slurm.submit(tmp_path, script, *words, site=spy, env={"SLABWISE_PROGRAM": ""})
    assert job.end() == (0, 0), job.said()
    assert f"starting {prefix}/bin/slabwise\n" in job.said()
    assert read_summary(tmp_path / "run")["steps"] == 2


def test_the_tools_put_their_python_packages_in_the_users_cache(
    prefix: Path, tmp_path: Path
) -> None:
    """This Python has no packages, and stands in for pip and for the environment's own."""
    python = tmp_path / "python3"
    python.write_text(
        f'#!/bin/sh\necho "$0 $*" >>"{tmp_path}/log"\n'
        'case "$*" in\n*h5py*) exit 1 ;;\n'
        '"-m venv "*) mkdir -p "$3/bin" && cp "$0" "$3/bin/python" ;;\nesac\n'
    )
    python.chmod(0o755)
    variables = [f"PATH={tmp_path}:{os.environ['PATH']}", f"XDG_CACHE_HOME={tmp_path}/cache"]
    output(*variables, prefix / "bin/slabwise-plot", "DIR")
    own, scripts = tmp_path / "cache/slabwise/venv/bin/python", prefix / "share/slabwise/scripts"
    assert (tmp_path / "log").read_text().splitlines()[-2:] == [
        f"{own} -m pip install -q -r {scripts}/requirements.txt",
        f"{own} {scripts}/plot_run.py DIR",
    ]


def test_the_man_page_has_all_that_help_says(prefix: Path) -> None:
    source = (prefix / "share/man/man1/slabwise.1").read_text()
    page = " ".join(re.sub(r"\\(f.|&|:)", "", source).replace(r"\-", "-").split())
    page = page.replace(r"\(ha", "^")
    sections = {text.split()[0]: text for text in page.split(".SH slabwise ")[1:]}
    assert list(sections) == re.findall(r"^  ([a-z]+) ", succeed("--help").stdout, re.MULTILINE)
    for command, section in sections.items():
        options = re.findall(r"^  (--.*)((?:\n {6}.*)+)", succeed(command, "--help").stdout, re.M)
        assert options
        for title, first in re.findall(r"\.SS ([\w ]+) As for (\w+)\.", section):
            section += sections[first].split(f".SS {title} ")[1].split(".SS ")[0]
        for heading, meaning in options:
            assert " ".join(f".TP {heading.replace('|', ', ')} {meaning}".split()) in section


def test_the_manuals_links_lead_to_installed_files(prefix: Path) -> None:
    pages = list((prefix / "share/doc/slabwise").rglob("*.md"))
    assert len(pages) == len([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
    for page in pages:
        for target in re.findall(r"\]\(((?:docs/)?[\w/-]+\.(?:md|png))", page.read_text()):
            assert (page.parent / target).exists(), (page, target)


def test_no_installed_script_or_page_names_the_checkout(prefix: Path) -> None:
    own_path = re.escape(os.fsencode(ROOT)) + rb"/(scripts|slurm|inputs|build|\.deps)"
    assert not [
        path for path, text in contents(prefix / "share").items() if re.search(own_path, text)
    ]


def test_the_tarball_holds_a_program_that_runs(prefix: Path, tmp_path: Path) -> None:
    pack("TGZ", tmp_path)
    (tarball,) = tmp_path.glob("*.tar.gz")
    with tarfile.open(tarball) as archive:
        names = {Path(*Path(entry.name).parts[1:]) for entry in archive if not entry.isdir()}
    assert names == {path.relative_to(prefix) for path in contents(prefix)}

    output("tar", "-xf", tarball, "--strip-components=1", "-C", tmp_path)
    solve = ["solve", "poisson:6x6x6", "--output=x.npy", "--device=cpu"]
    succeed(*solve, ranks=2, program=tmp_path / "bin/slabwise", cwd=tmp_path)
    assert np.load(tmp_path / "x.npy") == pytest.approx(1, abs=1e-6)


def test_the_debian_package_asks_for_its_libraries_and_its_launcher(tmp_path: Path) -> None:
    if not shutil.which("dpkg-shlibdeps") or not shutil.which("file"):
        pytest.skip("needs dpkg-dev and file")
    if not mpi_library().startswith(("/lib/", "/usr/lib/")):
        pytest.skip("needs a build with Debian's MPI")
    pack("DEB", tmp_path)
    (package,) = tmp_path.glob("*.deb")
    depends = output("dpkg-deb", "--field", package, "Depends")
    for name in (
        "libhdf5-",
        "libjansson",
        "libzip",
        "libfftw3-single",
        r"\b(openmpi-bin|mpich)(,|$)",
    ):
        assert re.search(name, depends), depends

    output("dpkg-deb", "--extract", package, tmp_path)
    words = ["nbody", "--model=cube", "--n=50", "--steps=2", "--device=cpu", "--json"]
    packaged, built = (
        json.loads(succeed(*words, program=program, cwd=tmp_path).stdout)["checksum"]
        for program in (tmp_path / "usr/bin/slabwise", PROGRAM)
    )
    assert packaged == built


def mpi_library() -> str:
    return "".join(re.findall(r"libmpi\S* => (\S+)", output("ldd", PROGRAM))[:1])
