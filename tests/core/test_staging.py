"""Every writer keeps a file's permissions, and leaves nothing of a killed run."""

import os
import subprocess
import sys

import pytest

import irtlib
from irtlib.cli import main
from irtlib.core import staging
from irtlib.reading import write_table

posix = pytest.mark.skipif(os.name != "posix", reason="modes and links differ on Windows")
ANSWERS = [[1, 0, 1], [0, 0, 1], [1, 1, 1], [0, 1, 0]]


@pytest.fixture(params=["items.csv", "model.irt", "report.html", "students.csv"])
def writer(request, tmp_path):
    """A path, and what writes it: three functions, and the command line."""
    fit, path = irtlib.Rasch().fit(ANSWERS), tmp_path / "out" / request.param
    write_table(irtlib.read_responses(ANSWERS).to_frame(), log := tmp_path / "log.csv")
    return path, {
        "items.csv": lambda: write_table(fit.items, path),
        "model.irt": lambda: fit.save(path),
        "report.html": lambda: irtlib.report.write_report(fit, ANSWERS, path),
        "students.csv": lambda: main(["fit", str(log), "--out", str(path.parent)]),
    }[request.param]


@posix
def test_permissions_are_the_usual_ones_and_then_kept(writer, tmp_path):
    path, write = writer
    write()
    (plain := tmp_path / "plain").touch()
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o600)
    os.utime(path, (0, 0))
    write()
    assert path.stat().st_mode & 0o777 == 0o600
    assert path.stat().st_mtime > 0


def test_the_next_write_removes_what_a_killed_run_left(writer, tmp_path):
    path, write = writer
    script = (
        "import os, sys\n"
        "from irtlib.core.staging import whole_or_nothing\n"
        "with whole_or_nothing(sys.argv[1]) as scratch:\n"
        "    scratch.write_text('grades')\n"
        "    os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", script, path])
    assert list(tmp_path.rglob(".*"))
    write()
    assert not list(tmp_path.rglob(".*"))


def test_a_living_run_and_a_users_folder_are_left_alone(tmp_path):
    (tmp_path / ".irtlib-backup").mkdir()
    with staging.whole_or_nothing(tmp_path / "first") as first:
        first.write_text("1")
        with staging.whole_or_nothing(tmp_path / "second") as second:
            second.write_text("2")
    assert {path.name for path in tmp_path.iterdir()} == {"first", "second", ".irtlib-backup"}


@posix
def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to("file")
    with staging.whole_or_nothing(tmp_path / "link") as scratch:
        scratch.write_text("new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "file").read_text() == "new"
