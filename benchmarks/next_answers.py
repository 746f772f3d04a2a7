"""Predict each next answer of new students in three real logs, and time the fits.

    python -m benchmarks.next_answers FOLDER

The logs may not be passed on. The manual's page on ability that changes says where they come from
and which files FOLDER must hold.
"""

import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, sparse
from scipy.special import expit

import irtlib
from benchmarks.data import read_cloze

Log = tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame | None]  # train, test and item features


def read_three_line_files(folder: Path, name: str) -> Log:
    """Each student has three lines: a header, the questions and the answers."""

    def read(part: str) -> pd.DataFrame:
        lines = (folder / f"{name}_{part}1.csv").read_text().split()
        rows = [
            (f"{part}{student}", question, int(answer))
            for student, (asked, given) in enumerate(zip(lines[1::3], lines[2::3], strict=True))
            for question, answer in zip(asked.split(","), given.split(","), strict=True)
        ]
        return pd.DataFrame(rows, columns=["student_id", "question_id", "correct"])

    return pd.concat([read("train"), read("valid")], ignore_index=True), read("test"), None


def regression_on_counts(
    train: pd.DataFrame, test: pd.DataFrame, topics: pd.DataFrame | None
) -> np.ndarray:
    """The logistic regression of Gervet et al. (2020), for logs that are in order of time.

    It has an intercept for each question, and weights for log(1 + earlier right answers) and
    log(1 + earlier attempts): in all, in each topic, and at the question. Without topics, each
    question is one.
    """
    log = pd.concat([train, test], ignore_index=True)
    topic = log["question_id"]
    if topics is not None:
        topic = topic.map(topics.set_index("question_id").iloc[:, 0])

    def in_columns(values: np.ndarray, labels: pd.Series) -> sparse.csr_array:
        return sparse.csr_array((values, (log.index, labels.factorize()[0])))

    everything = pd.Series(0, log.index)
    blocks = [in_columns(np.ones(len(log)), labels) for labels in (everything, log["question_id"])]
    levels = [(everything, everything), (topic, topic)]  # what is counted, and what has a weight
    if topics is not None:
        levels.append((log["question_id"], everything))
    for counted, labels in levels:
        answers = log["correct"].groupby([log["student_id"], counted])
        for count in (answers.cumcount(), answers.cumsum() - log["correct"]):
            blocks.append(in_columns(np.log1p(count.to_numpy()), labels))
    x = sparse.hstack(blocks, format="csr")
    x_train, y = x[: len(train)], train["correct"].to_numpy()
    scale = 1 / np.sqrt(1 + x_train.power(2).sum(axis=0) / 4)  # evens out the curvature

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        w = scale * scaled
        z = x_train @ w
        value = np.sum(np.logaddexp(0, z) - y * z) + w @ w / 2
        return value, scale * (x_train.T @ (expit(z) - y) + w)

    found = optimize.minimize(loss, np.zeros(x.shape[1]), jac=True, method="L-BFGS-B", tol=1e-7)
    return expit(x[len(train) :] @ (scale * found.x))


def constant_ability(train: pd.DataFrame, test: pd.DataFrame, _: object) -> np.ndarray:
    every_attempt = irtlib.read_responses(train, repeats="all")
    return irtlib.TwoPL(population="single").fit(every_attempt).predict_next(test)


METHODS: dict[str, Callable[..., np.ndarray]] = {
    "TwoPL": constant_ability,
    "Regression on counts": regression_on_counts,
    "Dynamic": lambda train, test, topics: irtlib.Dynamic(topics).fit(train).predict_next(test),
}


def main(folder: Path) -> None:
    warnings.simplefilter("ignore", irtlib.IrtWarning)
    logs = {
        "cloze": read_cloze(folder),
        "Statics": read_three_line_files(folder, "statics"),
        "ASSISTments 2015": read_three_line_files(folder, "assist2015"),
    }
    irtlib.Dynamic(steps=1).fit([[0, 1], [1, 1]])  # so that no time below includes the imports
    print(
        "| Log | Method | AUC | Log loss | Calibration error | Seconds |\n|---|---|" + "---:|" * 4
    )
    for name, (train, test, topics) in logs.items():
        for method, predict in METHODS.items():
            start = time.process_time()
            p = predict(train, test, topics)
            seconds = time.process_time() - start
            auc, loss, ece = irtlib.metrics.summary(test["correct"], p)[["auc", "log_loss", "ece"]]
            print(f"| {name} | {method} | {auc:.4f} | {loss:.3f} | {ece:.3f} | {seconds:.1f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
