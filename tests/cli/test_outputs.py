"""Bad input gets one message, and a run that fails leaves every file as it was."""

import shutil
import signal
from pathlib import Path

import pytest

from irtlib.cli.flags import STOPS
from irtlib.report.page import Report

RELEASED = Path(__file__).parents[1] / "fixtures" / "outputs_0.1"


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit absent.csv --out out", "Cannot open absent.csv"),
        ("fit q.csv --out out", "--student"),
        ("fit log.csv --model dina --out new", "needs --q"),
        ("fit log.csv --q q.csv", "--q goes with --model dina"),
        ("fit log.csv --model factorization --dims 9999", "Too large"),
        ("fit log.csv --model bayesian-2pl --prior none", "does not go with"),
        ("fit log.csv --model dina --q q.csv --anchors out", "same kind"),
        ("fit log.csv --out q.csv", "is a file"),
        ("fit log.csv --anchors out/items.csv --out out", "would be overwritten"),
        ("fit log.csv --anchors out --out out", "is an input"),
        ("score out log.csv --out q.csv", "did not write it"),
        ("predict log.csv log.csv", "not a saved irtlib model"),
        ("score out log.csv --out log.csv", "would be overwritten"),
        ("score out log.csv --out out/model.irt", "should end in .csv"),
        ("experiment log.csv --split time", "time"),
        ("cat q.csv", "a and b"),
        ("cat out --select pwkl", "pwkl"),
        ("cat out --examinees 9000000000", "Too large"),
    ],
)
def test_bad_input(line, message, run):
    run("fit log.csv --model rasch --out out")
    before = everything()
    *_, last = run(line, status=1).err.splitlines()
    assert last.startswith("Error: ") and message in last
    assert everything() == before


@pytest.mark.parametrize("stop", STOPS)
@pytest.mark.parametrize("folder", ["out", "new/deep"])
def test_an_interrupt_while_writing(stop, folder, run, monkeypatch, request):
    # A shell's background job ignores some of these, and the command leaves that as it is.
    inherited = signal.signal(stop, signal.SIG_DFL)
    request.addfinalizer(lambda: signal.signal(stop, inherited))
    run("fit log.csv --model rasch --out out")
    before = everything()
    monkeypatch.setattr(Report, "render", lambda *_, **__: signal.raise_signal(stop))
    assert "Nothing was written" in run(f"fit log.csv --out {folder}", status=130).err
    assert everything() == before


def test_one_file_in_the_way_stops_them_all(run):
    run("fit log.csv --model rasch --out out")
    Path("out/students.csv").unlink()
    Path("out/students.csv").mkdir()
    before = everything()
    assert "students.csv" in run("fit log.csv --out out", status=1).err
    assert everything() == before


@pytest.mark.parametrize(
    ("command", "name", "content"),
    [
        ("fit log.csv", "students.csv", b"student_id,name\r\ns1,Ana\r\n"),
        ("fit log.csv", "students.csv", b"student_id,theta,se,n,grade\r\ns1,0,1,2,B\r\n"),
        ("fit log.csv", "students.csv", b"student_id,theta,se,n\ns1,0,1,2\n"),
        ("fit log.csv", "items.csv", b"question_id,a,b\r\nq1,1,0\r\n"),
        ("fit log.csv", "report.html", b"<!doctype html><p>My report"),
        ("fit log.csv", "model.irt", b"notes"),
        ("experiment log.csv", "calibration.png", b"\x89PNG Matplotlib"),
        ("cat features.csv", "summary.csv", b"design,cost\r\n"),
    ],
)
def test_a_users_own_file_is_never_replaced(command, name, content, run):
    Path(name).write_bytes(content)
    before = everything()
    assert f"{name} would be overwritten" in run(f"{command} --out .", status=1).err
    assert everything() == before


def test_a_users_own_file_among_ours_is_never_replaced(run):
    run("fit log.csv --out out")
    shutil.copy("q.csv", "out/items.csv")
    assert "did not write it" in run("fit log.csv --out out", status=1).err


def test_the_files_of_the_first_release_are_ours(run):
    shutil.copytree(RELEASED, "out")
    before = everything()
    run("fit log.csv --out out")
    changed = {path.name for path, content in everything().items() if content != before[path]}
    assert changed == {"items.csv", "students.csv", "model.irt", "report.html"}


def test_a_closed_terminal_does_not_stop_a_run_under_nohup(run, monkeypatch):
    hang_up = getattr(signal, "SIGHUP", signal.SIGTERM)
    monkeypatch.setattr(Report, "render", lambda *_, **__: signal.raise_signal(hang_up) or "page")
    usual = signal.signal(hang_up, signal.SIG_IGN)
    try:
        run("fit log.csv --out out")
    finally:
        signal.signal(hang_up, usual)
    assert Path("out/report.html").read_text() == "page"
