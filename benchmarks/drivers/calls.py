"""The survey's driver: one call or command, with the inputs that it names made beforehand."""

import ast
import builtins
import os
import re
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

import irtlib
from benchmarks import data
from benchmarks.drivers.ours import import_torch

# An input's name, and the expression that makes it. `size(small, large)` picks by the size.
INPUTS = {
    "app": "datasets.simulate_log(size(200, 40_000), size(100, 5_000), 30, seed=1)",
    "log": "app.responses",
    "frame": "log.to_frame()",
    "course": "datasets.simulate_log(size(200, 4_000), size(100, 500), 30, seed=2)",
    "parts": "split(course.responses)",
    "fit": "TwoPL().fit(log)",
    "pyro_fit": "BayesianTwoPL().fit(log)",
    "part_fit": "TwoPL().fit(parts[0])",
    "y": "frame['correct'].to_numpy()",
    "p": "fit.predict(frame)",
    "exam_bank": "datasets.simulate_bank(size(20, 60), guessing=True)",
    "theta": "rng.normal(size=size(200, 50_000))",
    "exam": "datasets.simulate_responses(exam_bank, theta)",
    "exam_fit": "TwoPL().fit(exam)",
    "letters": "exam.to_wide().map({0: 'B', 1: 'A'}.get)",
    "choices": "read_responses(letters, key=dict.fromkeys(letters, 'A'))",
    "q": "data.dina_items(rng, size(20, 60))[1].rename_axis('question_id')",
    "skill_bank": "DiagnosticBank(q, slip=np.full(len(q), 0.1), guess=np.full(len(q), 0.2))",
    "profiles": "rng.integers(2, size=(len(theta), 6))",
    "skill_exam": "datasets.simulate_responses(skill_bank, profiles)",
    "pool": "datasets.simulate_bank(size(100, 1_000), guessing=True)",
    "few": "theta[:2_000]",
    "huge_bank": "datasets.simulate_bank(size(100, 50_000), guessing=True)",
    "design": "cat.Design()",
    "session": "cat.Session(huge_bank, design.replace(max_items=50), seed=0)",
    "designs": "{name: cat.Design(name) for name in ('fisher', 'kl', 'random')}",
    "study": "cat.compare(pool, designs, few)",
    "marks_bank": "ItemBank(data.points_items(rng, size(20, 60)).rename_axis('question_id'))",
    "marks": "datasets.simulate_responses(marks_bank, theta)",
    "marks_table": "marks.to_wide()",
    "classes": "exam.to_wide().assign(group=np.where(rng.normal(theta) > 0, *'AB'))",
    "groups": "read_responses(classes, group='group')",
    "group_fit": "TwoPL().fit(groups)",
    "dynamic_fit": "Dynamic(course.item_features).fit(course.responses)",
    "student_path": "dynamic_fit.path(course.responses, course.responses.student_ids[0])",
    "vector_bank": "MultidimensionalBank(data.loadings(rng, len(pool)).rename_axis('question_id'))",
    "vectors": "rng.normal(size=(len(theta), 4))",
    "vector_log": "datasets.simulate_responses(vector_bank, vectors, answers_per_student=20)",
    "piloting": "cat.Design(pilot=pool.question_ids[:9], pilot_count=3)",
    "stems": "ItemBank(pool.to_frame().assign(stem=np.arange(len(pool)) // 3))",
    "curve": "experiment.answers_seen_curve(part_fit, parts[0], parts[2])",
}
# A file's name, and the expression that writes it to `path`.
FILES = {
    "big.csv": "data.text_log(path, size(250, 500_000), size(100, 50_000))",
    "log.csv": "frame.to_csv(path, index=False)",
    "course.csv": "course.responses.to_frame().to_csv(path, index=False)",
    "marks.csv": "marks_table.to_csv(path)",
    "classes.csv": "classes.to_csv(path)",
    "bank.csv": "pool.to_frame().to_csv(path)",
    "saved.irt": "fit.save(path)",
}
# These are kept between processes.
SLOW_TO_MAKE = {"app", "fit", "pyro_fit", "dynamic_fit", "exam_fit", "group_fit", "choices", "p"}


class Names(dict):
    """A namespace that makes each input, and imports each of irtlib's names, when first asked."""

    def __missing__(self, name):
        kept = Path(f"{name}.joblib")
        if name not in INPUTS and name not in dir(irtlib):
            raise KeyError(name)
        if name not in INPUTS:
            self[name] = getattr(irtlib, name)
        elif kept.exists():
            self[name] = joblib.load(kept)
        else:
            self[name] = eval(INPUTS[name], self)
            if name in SLOW_TO_MAKE:
                joblib.dump(self[name], kept)
        return self[name]


def call(text, large):
    names = Names(np=np, pd=pd, data=data, rng=np.random.default_rng(0))
    names["size"] = lambda small, big: big if large else small
    for path, writer in FILES.items():
        if path in text and not Path(path).exists():
            names["path"] = path
            eval(writer, names)
    if text.startswith("$ "):
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        return lambda: subprocess.run(text[2:], shell=True, check=True), None
    code = compile(text, "<survey>", "eval")
    for name in ast.walk(ast.parse(text)):
        if isinstance(name, ast.Name) and not hasattr(builtins, name.id):
            names[name.id]
    if re.search("Bayesian|Factorization|Hierarchical|Dynamic|dynamic_fit|to_pyro", text):
        import_torch()
    return lambda: eval(code, names), None
