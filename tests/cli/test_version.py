"""What `--version` says, and how the build learns the commit."""

import re
import shutil
from pathlib import Path

import pytest

from harness import PROGRAM, ROOT, execute, succeed

pytestmark = pytest.mark.both_builds

SCRIPT = Path("cmake/WriteCommit.cmake")


def test_the_first_line_is_the_version_alone_and_the_libraries_follow() -> None:
    first, *others = succeed("--version", ranks=2).stdout.splitlines()
    assert re.fullmatch(r"slabwise \d+\.\d+\.\d+", first)
    named = dict(line.split(maxsplit=1) for line in others)
    assert len(named) == len(others)
    assert re.fullmatch("[0-9a-f]{12}(-modified)?|unknown", named.pop("commit"))
    assert re.search(r"\d+\.\d+\.\d+", named["MPI"])[0] in execute(["mpirun", "--version"]).stdout
    assert ("libnccl" in execute(["ldd", PROGRAM]).stdout) <= (named.pop("NCCL") != "none")
    assert re.fullmatch(r"1\d\.\d|none", named.pop("CUDA"))
    assert set(named) == {"MPI", "HDF5", "BLAS", "FFTW", "Jansson", "xxHash", "libzip", "zlib"}
    assert all(re.search(r"\d\.\d", value) for value in named.values())


def git(folder: Path, *words: object) -> str:
    settings = ["-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
    result = execute(["git", *settings, *words], cwd=folder)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def commit_found(source: Path, output: Path) -> str:
    result = execute(["cmake", f"-DSOURCE={source}", f"-DOUTPUT={output}", "-P", source / SCRIPT])
    assert result.returncode == 0, result.stderr
    return output.read_text().split('"')[1]


@pytest.fixture
def repository(tmp_path: Path) -> Path:
    if not shutil.which("git") or not shutil.which("cmake") or not (ROOT / ".git").exists():
        pytest.skip("needs git, CMake and a clone")
    folder = tmp_path / "a clone"
    (folder / "cmake").mkdir(parents=True)
    for name in (SCRIPT, ".gitattributes"):
        shutil.copy(ROOT / name, folder / name)
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "First")
    git(folder, "tag", "-a", "v1", "-m", "A tag does not stand in for the commit")
    return folder


def test_the_commit_is_written_again_only_when_it_changes(repository: Path, tmp_path: Path) -> None:
    output, head = tmp_path / "commit.c", git(repository, "rev-parse", "HEAD")[:12]
    assert commit_found(repository, output) == head
    written = output.stat().st_mtime_ns
    assert (commit_found(repository, output), output.stat().st_mtime_ns) == (head, written)

    (repository / ".gitattributes").write_text("")
    assert commit_found(repository, output) == f"{head}-modified"
    git(repository, "commit", "-am", "Second")
    assert commit_found(repository, output) == git(repository, "rev-parse", "HEAD")[:12] != head


def test_an_archive_knows_its_commit_and_a_copy_takes_no_other(
    repository: Path, tmp_path: Path
) -> None:
    git(repository, "archive", "-o", tmp_path / "source.tar", "HEAD")
    (tmp_path / "source").mkdir()
    assert execute(["tar", "-xf", "source.tar", "-C", "source"], cwd=tmp_path).returncode == 0
    head = git(repository, "rev-parse", "HEAD")[:12]
    assert commit_found(tmp_path / "source", tmp_path / "commit.c") == head

    shutil.copytree(repository / "cmake", repository / "copy/cmake")
    assert commit_found(repository / "copy", tmp_path / "commit.c") == "unknown"
