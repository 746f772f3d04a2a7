import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import irtlib
from irtlib import checks, datasets, report
from irtlib.report import page, questions, students

pytestmark = pytest.mark.filterwarnings("ignore::irtlib.IrtWarning")


class Page(HTMLParser):
    """What a browser would find: the elements, and the words outside scripts and styles."""

    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.pieces = [], [], []
        self.feed(markup)
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        if self.cdata_elem is None:
            self.pieces.append(data)


def render(model, responses, **options):
    markup = report.render_report(model.fit(responses), responses, **options)
    assert not re.search(r"\b(nan|inf)\b", markup)
    return Page(markup)


def class_sheet(seed=0):
    """25 simulated students' options on 20 questions, whose right answer is always A."""
    rng = np.random.default_rng(seed)
    y = datasets.simulate_responses(datasets.simulate_bank(20), rng.normal(0.5, 1, 25), seed=seed)
    y = y.to_wide()
    return pd.DataFrame(np.where(y, "A", rng.choice(list("BCD"), y.shape)), y.index, y.columns)


@pytest.mark.parametrize(("kind", "columns"), [("ability", 2), ("skills", 2)])
def test_an_absent_student_is_given_no_result(kind, columns):
    sheet = (class_sheet() == "A").astype(float)
    sheet.loc["Absent"] = np.nan
    q = pd.DataFrame({"question_id": sheet.columns, "skill": 1})
    model = irtlib.Rasch() if kind == "ability" else irtlib.DINA(q)
    assert f"Absent {'– ' * (2 + columns)}No answers" in render(model, sheet).text


def test_timss():
    data = datasets.load("timss11")
    fit = irtlib.TwoPL().fit(data)
    found = Page(report.render_report(fit, data))
    assert "115,983 answers by 4,668 students to 174 questions" in found.text
    assert "Separates poorly M051075" in found.text
    assert "M051031A with M051031B" in found.text
    assert f"{checks.reliability(fit.students):.2f} reliability" in found.text
    item = fit.items.loc["M051227"]
    assert f"{item.b:.2f} ± {item.b_se:.2f} {item.a:.2f} ± {item.a_se:.2f}" in found.text
    assert found.tags.count("svg") == 174 + 4
    assert all(value.startswith("#") for name, value in found.attributes if name in ("href", "src"))


def test_a_small_class_is_told_what_its_data_support():
    data = irtlib.read_responses(class_sheet(), key="B" + "A" * 19)
    text = render(irtlib.TwoPL(), data).text
    assert "Check the key q1" in text
    assert "Option A drew more students than the key" in text
    assert "do not compare questions by their discrimination" in text
    assert all(note in text for note in data.notes)


def test_wrong_keys_are_found_in_small_classes_with_few_false_alarms():
    alarms = []
    for seed in range(30):
        key = ["B" if j == seed % 20 else "A" for j in range(20)]
        data = irtlib.read_responses(class_sheet(seed), key=key)
        concern = report.review_questions(irtlib.TwoPL().fit(data), data)["concern"]
        alarms.append(np.roll(concern[data.question_ids] == "Check the key", -seed))
    assert np.mean(alarms, axis=0)[0] > 0.65
    assert np.mean(alarms, axis=0)[1:].mean() < 0.02


@pytest.mark.parametrize("model", [irtlib.Rasch(), irtlib.TwoPL(), irtlib.ThreePL()])
def test_a_wrong_key_comes_first_in_a_large_class(model):
    sheet = pd.concat([class_sheet(seed) for seed in range(16)], ignore_index=True)
    data = irtlib.read_responses(sheet, key="A" * 19 + "B")
    concern = report.review_questions(model.fit(data), data)["concern"]
    assert concern.index[0] == "q20" and concern.iloc[0] == "Check the key"


def test_an_adaptive_log_does_not_put_sound_keys_in_doubt():
    bank, truth = datasets.simulate_bank(200), np.random.default_rng(0).normal(size=1500)
    steps = irtlib.cat.simulate(bank, irtlib.cat.Design(max_items=15), truth).steps
    log = steps[["student_id", "question_id", "correct"]]
    table = report.review_questions(irtlib.TwoPL().fit(log), log).query("n >= 100")
    assert (table["item_rest"] < 0).any()
    assert set(table["concern"]) <= {"", "Uncertain"}
    for model in (irtlib.TwoPL(), irtlib.experiment.QuestionMean()):
        assert "The questions were not judged" in render(model, log).text


def test_users_text_stays_text():
    odd = "<script>alert('$1 & $2')</script><img src=x>"
    sheet = class_sheet().rename(index={"s1": odd + "s"}, columns={"q1": odd + "q"})
    data = irtlib.read_responses(sheet.replace("B", "<IMG>"), key=["<IMG>", *"A" * 19])
    q = pd.DataFrame({"question_id": data.question_ids, odd: 1, "right": np.arange(20) % 2})
    for model in (irtlib.Rasch(), irtlib.DINA(q)):
        found = render(model, data, title=odd, notes=[odd])
        assert found.tags.count("script") == 1 and "img" not in found.tags
        assert odd + "s" in found.text and odd + "q" in found.text and "<IMG>" in found.text


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("ThreePL", "Guessing"),
        ("DINO", "Slip"),
        ("GDINA", "commonest profiles"),
        ("BayesianTwoPL", "Test information"),
        ("Factorization", "Test information"),
    ],
)
def test_every_kind_of_fit(name, phrase):
    data = datasets.load("ecpe")
    data = data.take(data.student < 300)
    inputs = [datasets.load("ecpe_q")] if "DIN" in name else []
    assert phrase in render(getattr(irtlib, name)(*inputs), data).text


@pytest.mark.parametrize(
    "y",
    [
        [[1, 0], [0, 1]],
        [[1, 1, 1], [1, 1, 1]],
        [[1, 0, 1]],
        [[1], [0], [1]],
        [[1, 0, np.nan], [np.nan] * 3, [1, 1, np.nan]],
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_tiny_and_degenerate_tests(y):
    assert "Few answers" in render(irtlib.TwoPL(), np.array(y, float)).text


def test_the_page_is_bounded_and_keeps_the_worst(monkeypatch):
    monkeypatch.setattr(page, "MOST_STUDENTS", 120)
    monkeypatch.setattr(questions, "MOST_ROWS", 30)
    monkeypatch.setattr(questions, "MOST_CURVES", 10)
    abilities = np.random.default_rng(0).normal(size=400)
    y = datasets.simulate_responses(datasets.simulate_bank(60), abilities).to_wide()
    y["q60"] = 1 - y["q60"]
    found = render(irtlib.TwoPL(), y)
    assert found.tags.count("tr") == 30 + 120 + 2
    assert found.tags.count("svg") == 10 + 4
    assert "Notes q60 400" in found.text and "The first 120 students" in found.text


def test_a_fit_that_did_not_converge_says_so():
    assert "did not converge" in render(irtlib.TwoPL(max_iterations=1), datasets.load("lsat7")).text


def test_other_responses_are_refused_and_the_old_report_stays(tmp_path):
    data, path = datasets.load("lsat6"), tmp_path / "report.html"
    fit = irtlib.Rasch().fit(data)
    report.write_report(fit, data, path)
    with pytest.raises(irtlib.DataError, match="fitted to"):
        report.write_report(fit, datasets.load("ecpe"), path)
    assert path.read_text(encoding="utf-8") == report.render_report(fit, data)
    assert list(tmp_path.iterdir()) == [path]


def test_a_question_mean_fit_has_a_report():
    text = render(irtlib.experiment.QuestionMean(), class_sheet() == "A").text
    assert "The spread of raw scores" in text and "Ability" not in text


def test_each_student_has_points_and_answers():
    sheet = pd.DataFrame({"student_id": ["Ana", "Bo"], "q1": ["A", "B"], "q2": ["C", "A"]})
    found = render(irtlib.Rasch(), irtlib.read_responses(sheet, key="AA"))
    assert re.search("Ana 1 / 2 50% .* ✓ C Bo 1 / 2 50% .* B ✓", found.text)
    assert [value for name, value in found.attributes if name == "title"] == ["q1", "q2"] * 2


def test_long_records_are_cut_and_in_the_order_of_the_questions(monkeypatch):
    monkeypatch.setattr(students, "MOST_ANSWERS", 5)
    monkeypatch.setattr(students, "MOST_ANSWERS_EACH", 2)
    rows = ["a 1 1", "b 3 0", "b 1 1", "c 1 0", "c 2 0", "b 2 0"]
    log = pd.DataFrame(map(str.split, rows), columns=["student_id", "question_id", "correct"])
    assert students.answer_strips(irtlib.read_responses(log), 3) == {
        0: '<b title="1">✓</b>',
        1: '<b title="1">✓</b><u title="3">✗</u><small>and 1 more</small>',
        2: '<u title="1">✗</u><u title="2">✗</u>',
    }


def test_a_pass_mark_is_declared_at_the_top():
    data = irtlib.read_responses([[4, 1], [2, 3], [0, 2]], pass_mark=2)
    top, _, rest = render(irtlib.Rasch(), data).text.partition("What stands out")
    assert "0 5 / 7 71%" in rest  # the points, not the passes
    assert "Points were cut to right or wrong at a pass mark of 2" in top


def test_a_huge_class_is_checked_on_a_sample(monkeypatch):
    monkeypatch.setattr(questions, "AMPLE_ANSWERS", 300)
    data = datasets.load("lsat7")
    review = questions.Review(irtlib.TwoPL().fit(data), data)
    assert 250 < len(review.sample.student_ids) < 350
    assert (review.questions["n"] == 1000).all()


def test_a_direction_in_doubt_is_declared_and_blames_no_question():
    y = datasets.simulate_responses(datasets.simulate_bank(20), np.linspace(-2, 2, 300)).to_wide()
    y.iloc[:, :12] = 1 - y.iloc[:, :12]
    text = render(irtlib.TwoPL(), y).text
    assert "may be upside down" in text.partition("What stands out")[0]
    assert "Check the key q" not in text and "20 of 20 questions need attention" in text


@pytest.mark.parametrize("model", [irtlib.Rasch(), irtlib.ThreePL(), irtlib.Graded()])
def test_points(model):
    rng, most = np.random.default_rng(0), np.array([1, 4, 4, 10, 2, 1])
    y = rng.binomial(2 * most, rng.beta(3, 2, (150, 1))) / 2
    found = render(model, irtlib.read_responses(y, points=True))
    answers = " ".join(f"{points:g}" for points in y[7])
    assert re.search(rf" 7 {y[7].sum():g} / 22 \S+ \S+ ± \S+ {answers} 8 ", found.text)
    assert f"{y.mean(axis=0).sum() / 22:.0%} of the points" in found.text
    assert "0 of 6 questions need attention" in found.text


def test_very_long_records_are_sampled_but_every_listed_question_has_its_curve(monkeypatch):
    monkeypatch.setattr(questions, "AMPLE_RECORD", 50)
    monkeypatch.setattr(questions, "MOST_CURVES", 20)
    data = datasets.simulate_responses(datasets.simulate_bank(300), np.linspace(-2, 2, 30))
    review = questions.Review(irtlib.TwoPL().fit(data), data)
    assert 30 < len(review.tested.question_ids) < 70
    rows = review.rows(students.question_labels(data.question_ids))
    assert ["curve" in row for row in rows] == [True] * 20 + [False] * 280
