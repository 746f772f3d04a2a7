"""Draw the picture that opens the README and the book. Usage: python book/tools/cover.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import irtlib
from irtlib.plot import COLORS

irtlib.plot.use_style()
timss = irtlib.datasets.load("timss11")
bank = irtlib.TwoPL().fit(timss).bank
truth = np.random.default_rng(0).normal(size=2000)
lengths = np.arange(1, 26)
figure, (answers, curves, race) = plt.subplots(1, 3, figsize=(9, 2.7))

log = timss.to_frame().query("assignment_id == 'booklet01'")
table = log.pivot(index="student_id", columns="question_id", values="correct").head(40)
table = table.loc[table.mean(axis=1).sort_values().index, table.mean().sort_values().index]
answers.imshow(table.astype(float), cmap="Blues", vmin=-0.1, vmax=1.3, aspect="auto")
answers.set(title="From answers (dark is right)", xlabel="Question", ylabel="Student")
answers.set(xticks=[], yticks=[])

curves.plot(bank.probability(np.linspace(-4, 4, 81))[table.columns], c=COLORS[0], ls="-", lw=0.7)
curves.set(title="to a curve for each question", xlabel="Ability θ", ylabel="Chance of success")

for rule, name in [("fisher", "adaptive"), ("random", "random")]:
    steps = irtlib.cat.simulate(bank, irtlib.cat.Design(select=rule, max_items=25), truth).steps
    errors = steps["theta"].to_numpy().reshape(len(truth), -1) - truth[:, None]
    race.plot(lengths, np.sqrt(np.mean(errors**2, axis=0)), label=name)
race.set(title="to a shorter test (simulated)", xlabel="Questions asked", ylabel="RMSE of ability")
race.set_ylim(0)
race.legend()

figure.savefig(Path(__file__).parents[1] / "_static/cover.png", dpi=160)
