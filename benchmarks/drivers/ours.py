"""irtlib at its default settings, from a DataFrame to the result tables."""

from importlib import import_module

import pandas as pd

import irtlib
from benchmarks.next_answers import METHODS


def import_torch():
    """Outside the clock, as for the peers."""
    import_module("irtlib.sparse.training")


def _fitting(model, table, **reading):
    def run():
        fit = model.fit(irtlib.read_responses(table, **reading) if reading else table, seed=0)
        return fit, fit.items, fit.students

    return run, lambda result: result[1].sort_index(key=lambda ids: ids.astype(int))


def dense(model="TwoPL"):
    return _fitting(getattr(irtlib, model)(), pd.read_csv("wide.csv"))


def sparse(model="TwoPL"):
    if model != "TwoPL":
        import_torch()
    return _fitting(getattr(irtlib, model)(), pd.read_parquet("long.parquet"))


def points(model):
    wide = pd.read_csv("wide.csv")
    return _fitting(getattr(irtlib, model)(), wide, points=True)


def dif():
    wide = pd.read_csv("wide.csv").join(pd.read_csv("groups.csv"))

    def run():
        responses = irtlib.read_responses(wide, group="group")
        return irtlib.checks.dif(irtlib.TwoPL().fit(responses), responses)

    return run, lambda table: table


def dina():
    q = pd.read_csv("q.csv").rename_axis("question_id")
    return _fitting(irtlib.DINA(q), pd.read_csv("wide.csv"))


def held_out():
    run, _ = sparse("BayesianTwoPL")
    test = pd.read_parquet("test.parquet")
    return run, lambda result: pd.DataFrame({"p": result[0].predict(test)})


def next_answers(method):
    import_torch()
    log = pd.read_parquet("long.parquet"), pd.read_parquet("test.parquet")
    topics = pd.read_csv("topics.csv")
    return lambda: METHODS[method](*log, topics), lambda p: pd.DataFrame({"p": p})


def _testing(bank, design, truth):
    def run():
        result = irtlib.cat.simulate(bank(), design, truth, seed=0)
        return result.examinees, result.exposure

    return run, lambda result: result[0]


def adaptive(ceiling=None, **settings):
    items = pd.read_csv("items.csv").rename_axis("question_id")
    items["content"] = ["ABCDE"[j % 5] for j in items.index]
    truth = pd.read_csv("theta.csv")["theta"].to_numpy()
    design = irtlib.cat.Design(max_items=30, **settings)
    if ceiling:  # its calibration is a separate call, which the survey times
        design = irtlib.cat.sympson_hetter(irtlib.ItemBank(items), design, truth[:2000], ceiling)
    return _testing(lambda: irtlib.ItemBank(items), design, truth)


def several_abilities():
    items = pd.read_csv("items.csv").rename_axis("question_id")
    design, truth = irtlib.cat.Design(max_items=30), pd.read_csv("theta.csv").to_numpy()
    return _testing(lambda: irtlib.MultidimensionalBank(items), design, truth)


def diagnosis(select):
    q, items = pd.read_csv("q.csv").rename_axis("question_id"), pd.read_csv("dina_items.csv")
    slip, guess = items["slip"].to_numpy(), items["guess"].to_numpy()
    design = irtlib.cat.Design(select, max_items=30)
    truth = pd.read_csv("profiles.csv").to_numpy()
    return _testing(lambda: irtlib.DiagnosticBank(q, slip=slip, guess=guess), design, truth)
