import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import irtlib
from irtlib import cat, datasets, plot
from irtlib.experiment import Curve


def drawn(figure):
    assert figure._repr_png_().startswith(b"\x89PNG")  # what a notebook shows
    return figure.axes


def test_item_curves_show_the_bank_and_leave_matplotlib_alone():
    odd = r"$\nonsense$ costs $5"
    y = datasets.load("lsat7").to_frame().replace({"question_id": {"q2": odd}})
    bank, settings = irtlib.TwoPL().fit(y).bank, mpl.rcParams.copy()
    axes = drawn(plot.item_curves(bank, y))
    theta, p = axes[1].lines[0].get_data()
    assert np.allclose(p, bank.probability(theta)[odd])
    assert axes[1].get_title("left").replace(r"\$", "$") == odd
    assert len(axes) == 5 and not plt.get_fignums()
    assert all(mpl.rcParams[name] == settings[name] for name in settings if name != "backend")
    with pytest.raises(irtlib.DataError, match="q9"):
        plot.item_curves(bank, y, ["q9"])


def test_information():
    bank = datasets.simulate_bank(10, guessing=True)
    left, right = drawn(plot.information(bank))
    theta, total = left.lines[0].get_data()
    assert np.allclose(total, bank.information(theta).sum(axis=1))
    assert np.allclose(right.lines[0].get_ydata() ** -2, total)


def test_calibration():
    (ax,) = drawn(plot.calibration([0, 1, 1, 1], {"model": [0.25, 0.25, 0.95, 0.95]}))
    assert np.allclose(ax.lines[1].get_xydata(), [[0.25, 0.5], [0.95, 1]])


@pytest.mark.parametrize("x", ["step", "training_answers", "answers_seen", "opportunity"])
def test_learning_curve(x):
    values = dict.fromkeys(["log_loss", "auc", "predicted", "observed", "se"], (0.1, 0.2, 0.3, 0.4))
    table = pd.DataFrame({"model": list("aabb"), x: [1, 2, 1, 2], **values})
    ax = drawn(plot.learning_curve(Curve(x=x, table=table, predictions=table)))[0]
    assert np.allclose(ax.lines[1].get_xydata(), [[1, 0.3], [2, 0.4]])


def test_adaptive_study_and_exposure():
    bank, truth = datasets.simulate_bank(30), np.random.default_rng(0).normal(size=200)
    designs = {rule: cat.Design(select=rule, max_items=5) for rule in ("random", "fisher")}
    table = cat.compare(bank, designs, truth)
    expected = table.query("design == 'fisher' and metric == 'rmse' and by == 'position'")
    assert np.allclose(drawn(plot.adaptive_study(table))[0].lines[1].get_ydata(), expected["value"])
    (ax,) = drawn(plot.exposure({"design": pd.Series([0.1, 0.7, 0.2])}))
    assert list(ax.lines[0].get_ydata()) == [0.7, 0.2, 0.1]


def test_series_differ_by_more_than_colour():
    names = ["QuestionMean", "first", "second"]
    table = pd.DataFrame({"model": names, "step": 1, "log_loss": 0.5, "auc": 0.7})
    curves = drawn(plot.learning_curve(Curve("step", table, table)))[0].lines
    calibrations = drawn(plot.calibration([0, 1], dict.fromkeys(names, (0.2, 0.7))))[0].lines[1:]
    for lines in (curves, calibrations):
        assert [line.get_marker() for line in lines] == [plot.MARKERS[k] for k in (6, 0, 1)]
        assert [line.is_dashed() for line in lines] == [True, False, True]


def test_use_style():
    with mpl.rc_context():
        mpl.rcdefaults()
        plot.use_style()
        assert mpl.rcParams["axes.prop_cycle"].by_key()["color"] == plot.COLORS


def test_figures_of_points():
    items = pd.DataFrame({"a": [1.0, 0.5], "b1": [-1, 0], "b2": [1, 0.5]})
    bank = irtlib.ItemBank(items)
    responses = irtlib.datasets.simulate_responses(bank, np.linspace(-2, 2, 200))
    thetas, curve = plot.item_curves(bank, responses).axes[0].lines[0].get_data()
    odds = np.exp([0 * thetas, thetas + 1, 2 * thetas])
    np.testing.assert_allclose(curve, [0, 0.5, 1] @ odds / odds.sum(axis=0))
