"""The README and the book's prose pages: their examples run, and they leave nothing public out.

A page's ``python`` blocks and the ``irtlib`` lines of its ``sh`` blocks run in order, in a folder
that holds whichever of the `inputs` the page names.
"""

import doctest
import inspect
import pkgutil
import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import irtlib
from irtlib import datasets
from irtlib.cli import main

ROOT = Path(__file__).parent.parent
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("book/**/*.md"))]
}
BLOCK = re.compile(r"^( *)```(python|sh|bash)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def inputs():
    """The tables that stand in for the reader's own files."""
    timss = datasets.load("timss11")
    earlier, later = (timss.take(timss.student % 8 == k).to_frame() for k in (0, 1))
    bank = datasets.simulate_bank(100, n_contents=2).items.reset_index()
    bank["content"] = bank["content"].map({"area1": "algebra", "area2": "geometry"})
    exam = datasets.load("ecpe").to_wide().astype(int)
    marks = exam.iloc[:200, :6]
    quiz = pd.DataFrame(np.where(marks, list("BADCAB"), "E"), marks.index, marks.columns)
    return {
        **dict.fromkeys(["log.csv", "autumn.csv", "last_year.csv"], earlier),
        **dict.fromkeys(["new.csv", "spring.csv", "this_year.csv"], later),
        **dict.fromkeys(["exam.xlsx", "your_file.xlsx"], exam[:200].reset_index()),
        "resit.csv": exam[200:230].reset_index(),
        "quiz.xlsx": quiz.reset_index(),
        "pairs.csv": earlier[["student_id", "question_id"]].head(20),
        "questions.csv": datasets.load("timss11_items"),
        "q.csv": datasets.load("ecpe_q"),
        "bank.csv": bank,
        "course.xlsx": bank.rename(columns={"question_id": "item"}),
    }


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if BLOCK.search(text)])
def test_the_examples_run(page, inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in inputs.items():
        if name in PAGES[page] and name.endswith(".xlsx"):
            table.to_excel(name, sheet_name="Bank" if "item" in table else "Answers", index=False)
        elif name in PAGES[page]:
            table.to_csv(name, index=False)
    namespace = {}
    for _, language, block in BLOCK.findall(PAGES[page]):
        code = textwrap.dedent(block)
        if language == "python":
            exec(compile(code, f"<a block of {page}>", "exec"), namespace)
        else:
            for line in re.findall(r"^irtlib (.*)", code.replace("\\\n", " "), re.MULTILINE):
                assert main(shlex.split(line, comments=True)) == 0, line


def public_objects():
    """Each public name and what it stands for: those of irtlib, and of its modules' __all__."""
    for name in irtlib.__all__:
        found = getattr(irtlib, name)
        if inspect.ismodule(found):
            yield from ((inner, getattr(found, inner)) for inner in getattr(found, "__all__", ()))
        else:
            yield name, found


def test_every_public_name_is_in_the_manual():
    """A class or a function has its docstring shown, and a constant is at least named."""
    manual = "\n".join(PAGES.values())
    targets = re.findall(r"^\.\. auto(?:class|exception|function|module):: ([\w.]+)", manual, re.M)
    shown = [pkgutil.resolve_name(target) for target in targets]
    missing = [
        name
        for name, found in public_objects()
        if not (
            found in shown or inspect.getmodule(found) in shown
            if callable(found)
            else re.search(rf"[`.]{name}\b", manual)
        )
    ]
    assert not missing


def test_each_module_that_the_manual_names_comes_with_import_irtlib():
    manual = "\n".join(PAGES.values())
    modules = set(re.findall(r"^\.\. autofunction:: irtlib\.(\w+)\.", manual, re.M))
    assert modules and not modules - set(irtlib.__all__)


def test_each_docstring_example_can_be_pasted(tmp_path):
    """Doctest lends an example its module's names, which a reader does not have."""
    for name, found in public_objects():
        for test in doctest.DocTestFinder().find(found, name) if callable(found) else ():
            code = "".join(example.source for example in test.examples)
            (tmp_path / f"{found.__module__}.{test.name}.py").write_text(code, encoding="utf-8")
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert any(tmp_path.glob("*.py")) and result.returncode == 0, result.stdout


@pytest.mark.parametrize("command", ["fit", "predict", "score", "experiment", "cat"])
def test_every_flag_is_in_the_manual(command, capsys):
    assert main([command, "--help"]) == 0
    flag = r"--[a-z][a-z-]*"
    flags = set(re.findall(rf"^\W ({flag})", capsys.readouterr().out, re.MULTILINE))
    assert flags and not flags - set(re.findall(flag, PAGES["book/reference/command_line.md"]))
