"""Each command gives the library's numbers, in the files that the manual names."""

import inspect
import io
import re
import shlex
import subprocess
import sys
from dataclasses import fields
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest

import irtlib
from irtlib.cli import app, comparing, flags, main
from irtlib.cli.fitting import MODELS
from irtlib.cli.ownership import is_ours
from irtlib.reading import read_table, write_table

NEEDS = {
    **dict.fromkeys(["dina", "dino", "gdina"], "--q q.csv"),
    **dict.fromkeys(["bayesian-2pl", "factorization", "dynamic"], "--max-iterations 20"),
    "hierarchical": "--max-iterations 20 --dims 2 --features features.csv",
}


def names(folder):
    return {path.name for path in Path(folder).iterdir()}


@pytest.mark.parametrize("model", MODELS)
def test_every_model_fits_predicts_and_scores(model, run):
    for _ in range(2):  # the second run must know the files of the first
        run(f"fit log.csv --model {model} --out out {NEEDS.get(model, '')}")
    assert names("out") == {"items.csv", "students.csv", "model.irt", "report.html"}
    fit = irtlib.load("out/model.irt")
    assert fit.model == MODELS[model]
    written = read_table("out/items.csv")[fit.items.columns].drop(columns="flag")
    np.testing.assert_allclose(written, fit.items.drop(columns="flag"), rtol=1e-6)
    printed = pd.read_csv(io.StringIO(run("predict out log.csv").out))
    np.testing.assert_allclose(printed["probability"], fit.predict("log.csv"), rtol=1e-6)
    run("score out/model.irt log.csv --out scores.csv")
    expected = fit.score("log.csv").select_dtypes("number")
    scores = read_table("scores.csv", "student_id")
    np.testing.assert_allclose(scores[expected.columns], expected, rtol=1e-6)


@pytest.mark.parametrize("model", ["rasch", "2pl"])
def test_items_csv_is_a_bank_with_its_prior(model, run):
    run(f"fit log.csv --model {model} --out out")
    assert {"prior_mean", "prior_sd"} <= set(read_table("out/items.csv"))
    run("score out/items.csv log.csv --out out")
    again, fitted = (read_table(f"out/{name}.csv", "student_id") for name in ("scores", "students"))
    pd.testing.assert_frame_equal(again, fitted, atol=1e-3)


@pytest.mark.parametrize("anchors", ["old/items.csv", "old/model.irt"])
def test_anchors_stay_fixed(anchors, run):
    log = pd.read_csv("log.csv")
    write_table(log[log["question_id"].isin(log["question_id"].unique()[:6])], "half.csv")
    run("fit half.csv --out old")
    run(f"fit log.csv --anchors {anchors} --out new")
    old, new = read_table("old/items.csv"), read_table("new/items.csv")
    assert len(new) == 12
    pd.testing.assert_frame_equal(new.loc[old.index, ["a", "b"]], old[["a", "b"]])


def test_reader_flags_and_messages_in_their_terms(run):
    Path("exam.csv").write_text("Who,q1,q2,q3\n=Al,A,B,\nBo,B,-1,C\nCy,A,A,C\n")
    line = "fit exam.csv --model rasch --student who --key ABC --missing=-1"
    assert "--blank wrong or --blank not-presented" in run(line, status=1).err
    assert "count as wrong: 1" in run(f"{line} --blank wrong").err
    assert read_table("irtlib_fit/students.csv", "student_id")["n"].to_dict() == {
        "=Al": 3,
        "Bo": 2,
        "Cy": 3,
    }
    assert "\n'=Al," in run("score irtlib_fit exam.csv --student who --key ABC --wrong=-1,").out


def test_a_warning_is_one_plain_line(run):
    write_table(pd.concat([pd.read_csv("log.csv")] * 2), "twice.csv")
    (line,) = [line for line in run("fit twice.csv").err.splitlines() if "Repeated" in line]
    assert line.startswith("Warning: Repeated answers were dropped: 960 of 1,920 rows.")


def test_experiment(run):
    log = pd.read_csv("log.csv")
    write_table(log[: 12 * 20], "few.csv")
    printed = run("experiment few.csv --split response --out out").out
    assert {"metrics.csv", "predictions.csv", "calibration.png", "curve_training.png"} <= names(
        "out"
    )
    metrics, predictions = (
        read_table("out/metrics.csv", "model"),
        pd.read_csv("out/predictions.csv"),
    )
    for model in ("QuestionMean", "BayesianTwoPL", "Factorization"):
        loss = irtlib.metrics.log_loss(predictions["correct"], predictions[model])
        assert metrics.loc[model, "log_loss"] == pytest.approx(loss)
        assert model in printed
    assert all(map(is_ours, Path("out").iterdir()))


def test_cat_on_an_ability_bank(run):
    bank = irtlib.datasets.simulate_bank(60, seed=1)
    write_table(bank.items.assign(content=["x", "y"] * 30), "bank.csv")
    run("cat bank.csv --select random,fisher --examinees 300 --max-items 8 --content-bounds x=2:3")
    summary = read_table("irtlib_cat/summary.csv", "design")
    assert summary.loc["fisher", "rmse"] < summary.loc["random", "rmse"]
    assert not summary["content_violations"].any()
    np.testing.assert_allclose(read_table("irtlib_cat/exposure.csv").sum(), 8)
    assert {"study.csv", "study.png", "exposure.png"} <= names("irtlib_cat")
    assert all(map(is_ours, Path("irtlib_cat").iterdir()))


def test_cat_on_a_diagnostic_bank(run):
    write_table(read_table("q.csv").assign(slip=0.1, guess=0.2), "bank.csv")
    run("cat bank.csv --examinees 300 --max-items 3")
    recovery = read_table("irtlib_cat/summary.csv", "design")["profile_recovery"]
    assert recovery["entropy"] > recovery["random"]
    assert all(map(is_ours, Path("irtlib_cat").iterdir()))


@pytest.mark.parametrize("command", ["", "fit", "predict", "score", "experiment", "cat"])
def test_the_examples_in_the_help_parse(command, capsys):
    assert main([*command.split(), "--help"]) == 0
    examples = re.findall(r"^ +irtlib (?!.*--help)(.*)", capsys.readouterr().out, re.MULTILINE)
    assert examples
    for example in examples:
        assert app.parse_args(shlex.split(example))[0].__name__ == example.split()[0]


def test_help_needs_no_pandas():
    command = [sys.executable, "-X", "importtime", "-m", "irtlib", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "irtlib.cli" in imported
    assert not re.search(r"\b(pandas|numpy)\b", imported)


def test_the_flags_keep_up_with_the_library():
    keywords = list(inspect.signature(irtlib.read_responses).parameters)[1:]
    assert {field.name for field in fields(flags.Reading)} == {*keywords, "out_of"}
    assert tuple(irtlib.experiment.SPLITS) == comparing.SPLITS
    assert get_args(flags.Estimator) == irtlib.cat.ESTIMATORS


@pytest.mark.parametrize(
    ("typed", "name", "value"),
    [
        ("fit x --model 2PL", "model", "2pl"),
        ("fit --model=dina x --model Bayesian-2pl", "model", "bayesian-2pl"),
        ("fit x --blank not-presented", "blank", "not_presented"),
        ("fit x --blank not_presented", "blank", "not_presented"),
        ("fit x --missing=-1,9 --missing 8", "missing", ["-1", "9", "8"]),
        ("fit x --missing -1", "missing", ["-1"]),
        ("fit x --missing -", "missing", ["-"]),
        ("fit x --missing=-,.", "missing", ["-", "."]),
        ("fit x --wrong ''", "wrong", [""]),
        ("fit x --ignore '[Total], a b'", "ignore", ["[Total]", "a b"]),
        ("fit x --group None", "group", "None"),
        ("fit x --key 0132", "key", "0132"),
        ("fit x --prior none", "prior", "none"),
        ("fit --points x", "points", True),
        ("fit x --out-of 4", "points", "4"),
        ("experiment --split new-students", "split", "new_students"),
        (
            "cat x --content-bounds a=1:2 b=c=0:3",
            "content_bounds",
            [("a", (1, 2)), ("b=c", (0, 3))],
        ),
    ],
)
def test_spellings_of_a_flag(typed, name, value):
    given = app.parse_args(shlex.split(typed))[1].arguments
    assert (given | given.get("reading", flags.AS_USUAL).options())[name] == value


@pytest.mark.parametrize(
    "line",
    [
        "",
        "fits log.csv",
        "fit",
        "fit log.csv q.csv",
        "fit log.csv --mod rasch",
        "fit log.csv --model 4pl",
        "fit log.csv --dims 0",
        "fit log.csv --seed -1",
        "fit log.csv --out",
        "cat q.csv --content-bounds x=3",
    ],
)
def test_bad_usage_has_its_own_status(line, run):
    run(line, status=2)
    assert not Path("irtlib_fit").exists()


def test_version(run):
    assert run("--version").out == f"irtlib {irtlib.__version__}\n"


def test_predict_takes_the_wide_file_that_was_fitted(run):
    write_table(irtlib.read_responses("log.csv").to_wide(), "wide.csv")
    run("fit wide.csv --out out")
    wide, long = (
        pd.read_csv(io.StringIO(run(f"predict out {name}.csv").out), index_col=[0, 1])
        for name in ("wide", "log")
    )
    np.testing.assert_allclose(wide.loc[long.index, "probability"], long["probability"])
    assert "give the model.irt" in run("predict out/items.csv log.csv", status=1).err


def test_the_question_flag_names_the_ids_of_every_table(run):
    run("fit log.csv --model dina --q q.csv --out usual")
    for name in ("log.csv", "q.csv"):
        Path(name).write_text(Path(name).read_text().replace("question_id", "problem"))
    run("fit log.csv --model dina --q q.csv --question problem --out other")
    assert Path("other/items.csv").read_text() == Path("usual/items.csv").read_text()


@pytest.mark.parametrize("model", ["2pl", "dina --q q.csv"])
def test_an_absent_student_has_empty_cells(model, run):
    wide = irtlib.read_responses("log.csv").to_wide()
    wide.loc["Absent"] = np.nan
    write_table(wide, "wide.csv")
    run(f"fit wide.csv --model {model} --out out")
    run("score out wide.csv --out out")
    for name in ("students", "scores"):
        table = pd.read_csv(f"out/{name}.csv", index_col=0)
        assert table.loc["Absent"].dropna().to_dict() == {"n": 0}
        assert table["points"].dropna().equals(wide.sum(axis=1).drop("Absent"))
        assert (table["out_of"].dropna() == 12).all()
    assert irtlib.load("out/model.irt").students.loc["Absent"].notna().all()


def test_a_profile_stays_text(run):
    run("fit log.csv --model dina --q q.csv --out out")
    cells = pd.read_csv("out/students.csv", dtype=str)["profile"]
    assert pd.to_numeric(cells, errors="coerce").isna().all()
    written = read_table("out/students.csv", "student_id")["profile"]
    assert written.tolist() == irtlib.load("out/model.irt").students["profile"].tolist()


def test_items_csv_has_the_verdicts_of_the_report(run):
    wide = irtlib.read_responses("log.csv").to_wide()
    write_table(wide.assign(q3=1 - wide["q3"]), "wide.csv")
    assert "Check the key: 'q3'" in run("fit wide.csv --out out").out
    assert read_table("out/items.csv").loc["q3", "concern"] == "Check the key"
    assert len(irtlib.ItemBank("out/items.csv")) == 12


def test_cat_on_several_abilities_with_enemies(run):
    rng = np.random.default_rng(0)
    columns = {"beta": rng.normal(size=24), "delta_1": 1.0, "delta_2": rng.normal(size=24)}
    stems = [f"1.{k}" for k in range(1, 13)] * 2  # 1.1 and 1.10 are two stems
    write_table(pd.DataFrame(columns | {"Stem": stems}).rename_axis("question_id"), "bank.csv")
    run("cat bank.csv --examinees 100 --max-items 12 --enemies Stem --aim theta_2")
    exposure = read_table("irtlib_cat/exposure.csv")
    np.testing.assert_allclose(exposure.groupby(stems).sum(), 1)
    summary = read_table("irtlib_cat/summary.csv", "design")
    assert summary.loc["fisher", "rmse_aim"] < summary.loc["random", "rmse_aim"]
    assert all(map(is_ours, Path("irtlib_cat").iterdir()))


@pytest.mark.parametrize("model", ["rasch", "graded"])
def test_points_from_file_to_later_scores(model, run):
    rng = np.random.default_rng(0)
    marks = pd.DataFrame(rng.binomial([1, 4, 4, 3], rng.beta(2, 2, (60, 1)))).add_prefix("q")
    write_table(marks.rename_axis("student_id"), "marks.csv")
    write_table(marks[marks["q1"] < 4].rename_axis("student_id"), "resit.csv")
    assert "--points" in run("fit marks.csv", status=1).err
    run(f"fit marks.csv --points --model {model} --out out")
    students = read_table("out/students.csv", "student_id")
    assert students["points"].tolist() == marks.sum(axis=1).tolist()
    assert (students["out_of"] == 12).all()
    for saved in ("out", "out/items.csv"):
        run(f"score {saved} resit.csv --out out")
        scores = read_table("out/scores.csv", "student_id")
        pd.testing.assert_frame_equal(scores, students.loc[scores.index], atol=1e-3)
    run("predict out resit.csv --out out")
    run("cat out --examinees 50 --select fisher --out out")
    assert all(map(is_ours, Path("out").iterdir()))


def test_the_dynamic_model_counts_every_attempt(run):
    write_table(pd.concat([pd.read_csv("log.csv")] * 2), "twice.csv")
    run("fit twice.csv --model dynamic --features features.csv --max-iterations 5 --out out")
    run("score out twice.csv --out out")
    for name in ("students", "scores"):
        assert (read_table(f"out/{name}.csv", "student_id")["n"] == 24).all()
    assert "as of the student" in Path("out/report.html").read_text(encoding="utf-8")
    assert pd.read_csv("out/mastery.csv")["n"].tolist() == [12] * 160
    assert all(map(is_ours, Path("out").iterdir()))
    assert "no bank" in run("cat out", status=1).err


def test_the_population_that_was_found_is_told_and_can_be_overruled(run):
    rng, grade = np.random.default_rng(0), np.repeat([0, 1, 2], 300)
    logit = (1.2 * grade + rng.normal(size=900))[:, None] - np.linspace(-1, 3.5, 30)
    asked = abs(np.arange(30) - (7 + 8 * grade)[:, None]) < 7
    answers = pd.DataFrame(np.where(asked, rng.logistic(size=logit.shape) < logit, np.nan))
    write_table(irtlib.read_responses(answers, blank="not_presented").to_frame(), "forms.csv")
    printed = run("fit forms.csv --out found").out
    (finding,) = irtlib.load("found/model.irt").findings
    assert finding[:40] in printed
    assert finding[:40] in Path("found/report.html").read_text(encoding="utf-8")
    run("fit forms.csv --population single --out single")
    assert irtlib.load("single/model.irt").population.design == "single"


def test_a_drifted_anchor_is_named_and_can_be_held(run):
    bank = irtlib.datasets.simulate_bank(15)
    now = irtlib.ItemBank(bank.items.assign(b=bank.b - 1.5 * (bank.question_ids == "q4")))
    truth = np.random.default_rng(0).normal(size=1000)
    write_table(irtlib.datasets.simulate_responses(now, truth).to_frame(), "now.csv")
    write_table(bank.items, "bank.csv")
    told = run("fit now.csv --anchors bank.csv --out out")
    assert "Drifted anchor: 'q4'." in told.out and "--no-free-drifted" in told.err
    run("fit now.csv --anchors bank.csv --no-free-drifted --out out")
    np.testing.assert_allclose(read_table("out/items.csv")["b"], bank.b)


def test_the_log_of_an_adaptive_test_is_fitted_and_scored(run):
    bank, truth = irtlib.datasets.simulate_bank(100), np.random.default_rng(0).normal(size=500)
    steps = irtlib.cat.simulate(bank, irtlib.cat.Design(select="a_stratified"), truth).steps
    write_table(steps[["student_id", "question_id", "correct"]], "adaptive.csv")
    run("fit adaptive.csv --out out")
    assert set(read_table("out/items.csv")["concern"].dropna()) <= {"Uncertain"}
    run("score out adaptive.csv --method map --out out")
    assert len(read_table("out/scores.csv", "student_id")) == 500


def test_names_and_groups_stand_beside_the_ids(run):
    wide = irtlib.read_responses("log.csv").to_wide()
    write_table(wide.assign(Name=[f"Zoë {k}" for k in range(80)], room=["x", "y"] * 40), "wide.csv")
    for _ in range(2):
        run("fit wide.csv --group room --out out")
    students = read_table("out/students.csv", "student_id")
    assert students.iloc[3, :2].to_dict() == {"name": "Zoë 3", "group": "y"}
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "Zoë 3" in page and "<h2>Groups</h2>" in page
