"""The PyPI package mirt."""

import mirt
import pandas as pd
from mirt.cat import CATEngine, MCATEngine
from mirt.cat.mcat_stopping import MaxItemsMCATStop
from mirt.cat.stopping import MaxItemsStop
from mirt.diagnostics.dif import compute_dif
from mirt.estimation.priors import BetaPrior, LogNormalPrior, NormalPrior

NAMES = {"discrimination": "a", "difficulty": "b", "guessing": "c"}
PRIORS = {
    "discrimination": LogNormalPrior(0, 0.5),
    "difficulty": NormalPrior(0, 2),
    "guessing": BetaPrior(5, 17),
}


def _items(fit):
    return pd.DataFrame(fit.model.parameters).rename(columns=NAMES)


def dense(model="2PL", **options):
    answers = pd.read_csv("wide.csv").to_numpy()
    priors = PRIORS if model == "3PL" else None
    return lambda: mirt.fit_mirt(answers, model=model, priors=priors, **options), _items


def sparse(**options):
    log = pd.read_parquet("long.parquet")
    wide = log.pivot(index="student_id", columns="question_id", values="correct")
    answers = wide.fillna(-1).to_numpy(int)
    return lambda: mirt.fit_mirt(answers, compute_standard_errors=False, **options), _items


def points(model, **options):
    answers = pd.read_csv("wide.csv").to_numpy()

    def items(fit):
        a, steps = fit.model.parameters.values()
        return pd.DataFrame(steps, columns=["b1", "b2", "b3"]).assign(a=a)

    return lambda: mirt.fit_mirt(answers, model=model, **options), items


def dif(**options):
    answers, group = pd.read_csv("wide.csv").to_numpy(), pd.read_csv("groups.csv")["group"]

    def run():
        return compute_dif(answers, group.to_numpy(), p_adjust="fdr_bh", **options)

    return run, lambda test: pd.DataFrame({"flagged": test["p_value_adjusted"] < 0.05})


def dina():
    answers, q = pd.read_csv("wide.csv").to_numpy(), pd.read_csv("q.csv").to_numpy()
    return lambda: mirt.fit_cdm(answers, q), lambda fit: pd.DataFrame(fit[0].parameters)


def adaptive(examinees, select="MFI"):
    items, theta = pd.read_csv("items.csv"), pd.read_csv("theta.csv")["theta"].to_numpy()
    model = mirt.models.ThreeParameterLogistic(len(items))
    model.set_parameters(**{name: items[column].to_numpy() for name, column in NAMES.items()})
    model._is_fitted = True  # its engine refuses known parameters otherwise

    def run():
        engine = CATEngine(model, select, MaxItemsStop(30), "EAP", max_items=30, seed=0)
        return engine.run_batch_simulation(theta[:examinees])

    return run, lambda tests: pd.DataFrame({"theta": [test.theta for test in tests]})


def several_abilities(examinees, estimate="EAP"):
    items, theta = pd.read_csv("items.csv"), pd.read_csv("theta.csv").to_numpy()
    model = mirt.models.MultidimensionalModel(len(items), theta.shape[1])
    slopes, intercepts = items.filter(like="delta").to_numpy(), -items["beta"].to_numpy()
    model.set_parameters(slopes=slopes, intercepts=intercepts)
    model._is_fitted = True

    def run():
        stop = MaxItemsMCATStop(30)
        engine = MCATEngine(model, stopping_rule=stop, scoring_method=estimate, seed=0)
        return engine.run_batch_simulation(theta[:examinees])

    return run, lambda tests: pd.DataFrame([test.theta for test in tests]).add_prefix("theta_")
