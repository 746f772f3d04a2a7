"""The inputs, written into a folder for every package to read. Two are real logs.

Ids are positions: question j is row j of items.csv, which holds the true parameters.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from scipy.special import expit, softmax

ATTRIBUTES, ABILITIES = 6, 4
STEPS = ["b1", "b2", "b3"]  # between four scores


def _write(folder, **tables):
    for name, table in tables.items():
        table = pa.Table.from_pandas(pd.DataFrame(table), preserve_index=False)
        pyarrow.csv.write_csv(table, folder / f"{name}.csv")


def _logistic_items(rng, questions, guessing=False):
    a, b = rng.lognormal(0.1, 0.3, questions), rng.normal(size=questions)
    c = rng.uniform(0.1, 0.3, questions) if guessing else 0.0
    return pd.DataFrame({"a": a, "b": b, "c": c})


def points_items(rng, questions):
    items = _logistic_items(rng, questions)
    offsets = np.array([-1, 0, 1]) + rng.uniform(-0.3, 0.3, (questions, 3))
    items[STEPS] = 0.7 * items[["b"]].to_numpy() + offsets
    return items[["a", *STEPS]]


def loadings(rng, questions):
    """Each item draws on one ability mainly, and a little on the others."""
    items, delta = _logistic_items(rng, questions), rng.uniform(0, 0.4, (questions, ABILITIES))
    delta[items.index, items.index % ABILITIES] = items["a"]
    columns = {f"delta_{k + 1}": column for k, column in enumerate(delta.T)}
    return pd.DataFrame({"beta": items["a"] * items["b"], **columns})


def dina_items(rng, questions):
    q = rng.random((questions, ATTRIBUTES)) < 0.2
    q[np.arange(questions), np.arange(questions) % ATTRIBUTES] = True  # no row is empty
    q[:ATTRIBUTES] = np.eye(ATTRIBUTES)  # every profile can be told from every other
    items = pd.DataFrame(rng.uniform(0.05, 0.25, (questions, 2)), columns=["guess", "slip"])
    return items, pd.DataFrame(q.astype(int)).add_prefix("skill_")


def logistic_table(items, theta):
    """P(correct) [theta, question]."""
    a, b, c = items.reindex(columns=["a", "b", "c"], fill_value=0.0).to_numpy().T
    return c + (1 - c) * expit(a * (theta[:, None] - b))


def points_table(items, theta, graded):
    """P(score) [theta, question, score], by the graded or the generalized partial credit model."""
    z = items[["a"]].to_numpy() * (theta[:, None, None] - items[STEPS].to_numpy())
    if graded:
        return -np.diff(expit(z), prepend=1, append=0)
    return softmax(np.insert(z.cumsum(axis=-1), 0, 0, axis=-1), axis=-1)


def dina_table(items, q, profiles):
    """P(correct) [profile, question]."""
    return np.where((1 - profiles) @ q.to_numpy().T == 0, 1 - items["slip"], items["guess"])


def dense(folder, students, questions, guessing=False, seed=0):
    rng = np.random.default_rng(seed)
    items = _logistic_items(rng, questions, guessing)
    p = logistic_table(items, rng.normal(size=students))
    _write(folder, items=items, wide=rng.binomial(1, p))


def points(folder, students, questions, graded):
    rng = np.random.default_rng(0)
    items = points_items(rng, questions)
    p = points_table(items, rng.normal(size=students), graded)
    _write(folder, items=items, wide=rng.multinomial(1, p).argmax(axis=-1))


def two_groups(folder, students, questions):
    """The second group is half an SD weaker, and finds one question in ten 0.5 harder."""
    rng = np.random.default_rng(0)
    items, group = _logistic_items(rng, questions), np.arange(students) % 2
    items["dif"] = items.index % 10 == 0
    theta = rng.normal(size=students) - group / 2
    harder = items.assign(b=items["b"] + items["dif"] / 2)
    p = np.where(group[:, None], logistic_table(harder, theta), logistic_table(items, theta))
    _write(folder, items=items, groups={"group": group}, wide=rng.binomial(1, p))


def dina(folder, students, questions):
    rng = np.random.default_rng(0)
    items, q = dina_items(rng, questions)
    p = dina_table(items, q, rng.integers(2, size=(students, ATTRIBUTES)))
    _write(folder, items=items, q=q, wide=rng.binomial(1, p))


def _sparse_log(students, questions, answers):
    rng = np.random.default_rng(0)
    items, theta = _logistic_items(rng, questions), rng.normal(size=(students, 1))
    # One question from each of `answers` equal parts of the bank, so that no pair repeats.
    edges = np.arange(answers + 1) * questions // answers
    question = rng.integers(edges[:-1], edges[1:], size=(students, answers))
    question = rng.permutation(questions)[question]
    p = expit(items["a"].to_numpy()[question] * (theta - items["b"].to_numpy()[question]))
    log = {
        "student_id": np.repeat(np.arange(students), answers),
        "question_id": question.ravel(),
        "correct": (rng.random(p.shape) < p).ravel().astype(np.int8),
    }
    return items, pd.DataFrame(log, copy=False)


def sparse(folder, students, questions, answers):
    items, log = _sparse_log(students, questions, answers)
    log.to_parquet(folder / "long.parquet")
    _write(folder, items=items)


def text_log(path, students, questions):
    """A CSV file of 20 answers a student, with ids such as s12 and q345."""
    _, log = _sparse_log(students, questions, 20)
    for column, count in (("student_id", students), ("question_id", questions)):
        ids = pd.Index([f"{column[0]}{i}" for i in range(count)])
        log[column] = ids[log[column]]
    pyarrow.csv.write_csv(pa.Table.from_pandas(log), path)


def adaptive(folder, examinees):
    rng = np.random.default_rng(0)
    slip_and_guess, q = dina_items(rng, 500)
    _write(
        folder,
        items=_logistic_items(rng, 500, guessing=True),
        theta={"theta": rng.normal(size=examinees)},
        dina_items=slip_and_guess,
        q=q,
        profiles=rng.integers(2, size=(examinees, ATTRIBUTES)),
    )


def several_abilities(folder, examinees):
    rng = np.random.default_rng(0)
    theta = pd.DataFrame(rng.normal(size=(examinees, ABILITIES))).add_prefix("theta_")
    _write(folder, items=loadings(rng, 500), theta=theta)


def cloze(folder, source):
    """Every fifth student is held out. A question's topic is its sentence."""
    train, test, topics = read_cloze(source)
    train.to_parquet(folder / "long.parquet", index=False)
    test.to_parquet(folder / "test.parquet", index=False)
    _write(folder, topics=topics.set_axis(["question_id", "topic"], axis=1))


def read_cloze(source):
    log = pd.read_csv(source / "cloze.csv.gz").drop(columns="phase")
    is_test = log["student_id"] % 5 == 0
    return log[~is_test], log[is_test], pd.read_csv(source / "cloze_items.csv")


def ednet(folder, source):
    """The sample's own split, less the test rows whose student or question is not in training."""
    log = pd.read_csv(source / "ednet_kt1_sample.csv.gz")
    train, test = (
        log.loc[log["split"] == part, ["student_id", "question_id", "correct"]]
        for part in ("train", "test")
    )
    for column in ("student_id", "question_id"):
        train[column], ids = pd.factorize(train[column])
        test[column] = ids.get_indexer(test[column])
    train.to_parquet(folder / "long.parquet", index=False)
    test[(test >= 0).all(axis=1)].to_parquet(folder / "test.parquet", index=False)
