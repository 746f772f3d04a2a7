"""Time every public function and command on a small and a large input."""

import argparse
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import RESULTS, measure, python, record

SIZES = ("small", "large")
# drivers/calls.py makes the inputs that these name. "$" marks a command.
CALLS = [
    "$ python -c 'import irtlib'",
    "$ irtlib --help",
    "read_responses('big.csv')",
    "read_responses(frame)",
    "read_responses(letters, key=dict.fromkeys(letters, 'A'))",
    "log.to_frame(), exam.to_wide()",
    "datasets.load('timss11')",
    "datasets.simulate_log(len(app.students), len(app.items))",
    "datasets.simulate_responses(exam_bank, theta)",
    "split(log, by='within_question')",
    "split(log, by='response')",
    "split(log, by='assignment')",
    "split(log, by='time')",
    "split(log, by='new_students'), split(log, by='new_questions')",
    "Rasch().fit(log)",
    "TwoPL().fit(log)",
    "ThreePL().fit(log)",
    "TwoPL().fit(exam, anchors=exam_fit.items[['a', 'b']][:5])",
    "DINA(q).fit(skill_exam), DINO(q).fit(skill_exam)",
    "GDINA(q).fit(skill_exam)",
    "BayesianTwoPL().fit(log)",
    "Factorization().fit(log)",
    "Hierarchical(app.item_features).fit(log)",
    "fit.predict(frame)",
    "pyro_fit.predict(frame)",
    "fit.score(log)",
    "pyro_fit.score(log)",
    "exam_bank.score(exam, 'eap')",
    "exam_bank.score(exam, 'map')",
    "exam_bank.score(exam, 'ml')",
    "exam_bank.score(exam, 'wle')",
    "skill_bank.score(skill_exam)",
    "huge_bank.information(np.linspace(-4, 4, 81))",
    "fisher_information(p, 1, 0)",
    "entropy(np.c_[p, 1 - p]), kl_divergence(np.c_[p, 1 - p], [0.5, 0.5])",
    "fit.save('copy.irt')",
    "load('saved.irt')",
    "evaluate(fit, log)",
    "metrics.summary(y, p)",
    "checks.item_statistics(log), checks.raw_scores(log), checks.alpha(exam)",
    "checks.distractors(choices)",
    "checks.item_fit(fit.bank, log), checks.observed_curves(fit.bank, log)",
    "checks.local_dependence(exam_fit.bank, exam)",
    "checks.dimensionality(exam_fit.bank, exam)",
    "report.write_report(fit, log, 'report.html')",
    "plot.item_curves(fit.bank, log).savefig('a.png'), plot.information(fit.bank).savefig('b.png')",
    "plot.calibration(y, {'fit': p}).savefig('a.png'), plot.learning_curve(curve).savefig('b.png')",
    "plot.adaptive_study(study).savefig('a.png')",
    "explore.item_curve().to_html()",
    "explore.adaptive_test(huge_bank, design.replace(max_items=8)).to_html()",
    "explore.adaptive_diagnosis(skill_bank, cat.Design('entropy', max_items=8)).to_html()",
    "experiment.training_curve(BayesianTwoPL(), parts[0], parts[2])",
    "experiment.data_size_curve(TwoPL(), parts[0], parts[2])",
    "experiment.answers_seen_curve(part_fit, parts[0], parts[2])",
    "experiment.practice_curve(fit, experiment.with_opportunity(log))",
    "cat.simulate(pool, design, theta).steps",
    "cat.replay(exam_bank, design, exam).examinees",
    "cat.compare(pool, designs, few)",
    "cat.sympson_hetter(pool, design, few, ceiling=0.3)",
    "cat.Session(huge_bank, design).next_item()",
    "session.next_item(), session.answer(rng.random() < 0.6)",
    "cat.Session.from_json(session.to_json(), huge_bank)",
    "$ irtlib fit log.csv --model 2pl --out fitted",
    "$ irtlib predict saved.irt log.csv --out predictions.csv",
    "$ irtlib score saved.irt log.csv --out scores.csv",
    "$ irtlib experiment course.csv --out experiment",
    "$ irtlib cat bank.csv --out study",
]


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.survey", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="time only the calls that match")
    parser.add_argument("--size", choices=SIZES, help="only this size")
    parser.add_argument("--cap", type=float, default=40, help="seconds allowed for any one run")
    parser.add_argument("--results", type=Path, default=RESULTS, help="the file to merge into")
    arguments = parser.parse_args()
    for size in [arguments.size] if arguments.size else SIZES:
        with TemporaryDirectory() as folder:
            for text in filter(re.compile(arguments.pattern).search, CALLS):
                command = python("calls", "call", text=text, large=size == "large")
                row = measure(command, Path(folder), arguments.cap, repeat_for=0.2)
                record(arguments.results, size, text, row)


if __name__ == "__main__":
    main()
