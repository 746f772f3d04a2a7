"""The PyPI package pyBKT: Bayesian knowledge tracing, with each topic as a skill."""

import pandas as pd
from pyBKT.models import Model

NAMES = {"student_id": "user_id", "topic": "skill_name"}


def next_answers(**options):
    topics = pd.read_csv("topics.csv")
    train, test = (
        pd.read_parquet(f"{part}.parquet").merge(topics).rename(columns=NAMES)
        for part in ("long", "test")
    )
    train["order_id"], test["order_id"] = train.index, test.index

    def run():
        model = Model(seed=0, **options)
        model.fit(data=train.copy())
        return model.predict(data=test.copy())

    return run, lambda rows: rows.sort_values("order_id")["correct_predictions"].to_frame("p")
