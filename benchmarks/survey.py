"""Time every public function and command on a small and a large input."""

import argparse
import re
import traceback
from contextlib import chdir
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import timeit

from benchmarks.drivers.calls import call
from benchmarks.measure import RESULTS, measure, python, record, repeated

SIZES = ("small", "large")
REPEATS = {"repeat_for": 0.2, "slow": 2}  # seconds
# drivers/calls.py makes the inputs that these name. "$" marks a command.
CALLS = [
    "$ python -c 'import irtlib'",
    "$ irtlib --help",
    "read_responses('big.csv')",
    "read_responses(frame)",
    "read_responses(marks_table, points=True), read_responses(classes, group='group')",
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
    "Rasch().fit(marks)",
    "TwoPL().fit(marks)",
    "Graded().fit(marks)",
    "TwoPL().fit(groups).groups",
    "fit.population_se",
    "group_fit.plausible_values(5)",
    "em.find_population(log)",
    "TwoPL().fit(exam, anchors=exam_fit.items[['a', 'b']][:5])",
    "DINA(q).fit(skill_exam), DINO(q).fit(skill_exam)",
    "GDINA(q).fit(skill_exam)",
    "BayesianTwoPL().fit(log)",
    "Factorization().fit(log)",
    "Hierarchical(app.item_features).fit(log)",
    "Hierarchical(course.item_features, join='concatenate').fit(course.responses)",
    "pyro_fit.to_pyro(log)",
    "Dynamic(course.item_features).fit(course.responses)",
    "dynamic_fit.predict_next(course.responses)",
    "dynamic_fit.mastery(course.responses)",
    "dynamic_fit.with_students(course.responses)",
    "dynamic_fit.path(course.responses, course.responses.student_ids[0])",
    "fit.predict(frame)",
    "pyro_fit.predict(frame)",
    "fit.predict_next(log)",
    "pyro_fit.predict_next(log)",
    "fit.with_answers(log)",
    "fit.score(log)",
    "pyro_fit.score(log)",
    "exam_bank.score(exam, 'eap')",
    "exam_bank.score(exam, 'map')",
    "exam_bank.score(exam, 'ml')",
    "exam_bank.score(exam, 'wle')",
    "skill_bank.score(skill_exam)",
    "marks_bank.score(marks)",
    "vector_bank.score(vector_log)",
    "huge_bank.information(np.linspace(-4, 4, 81))",
    "fisher_information(p, 1, 0)",
    "entropy(np.c_[p, 1 - p]), kl_divergence(np.c_[p, 1 - p], [0.5, 0.5])",
    "fit.save('copy.irt')",
    "load('saved.irt')",
    "evaluate(fit, log)",
    "evaluate(fit, log, sequential=True)",
    "metrics.summary(y, p)",
    "checks.item_statistics(log), checks.raw_scores(log), checks.alpha(exam)",
    "checks.distractors(choices)",
    "checks.dif(group_fit, groups), checks.reliability(group_fit.students)",
    "checks.item_fit(fit.bank, log), checks.observed_curves(fit.bank, log)",
    "checks.local_dependence(exam_fit.bank, exam)",
    "checks.dimensionality(exam_fit.bank, exam)",
    "report.write_report(fit, log, 'report.html')",
    "plot.item_curves(fit.bank, log).savefig('a.png'), plot.information(fit.bank).savefig('b.png')",
    "plot.calibration(y, {'fit': p}).savefig('a.png'), plot.learning_curve(curve).savefig('b.png')",
    "plot.adaptive_study(study).savefig('a.png')",
    "plot.student_path(student_path).savefig('a.png')",
    "explore.item_curve().to_html()",
    "explore.em_bound([2, 3, 7, 8], 10, (0.3, 0.8)).to_html()",
    "explore.kl_and_fisher(1, 0).to_html()",
    "explore.adaptive_test(huge_bank, design.replace(max_items=8)).to_html()",
    "explore.adaptive_diagnosis(skill_bank, cat.Design('entropy', max_items=8)).to_html()",
    "experiment.training_curve(BayesianTwoPL(), parts[0], parts[2])",
    "experiment.data_size_curve(TwoPL(), parts[0], parts[2])",
    "experiment.answers_seen_curve(part_fit, parts[0], parts[2])",
    "experiment.practice_curve(fit, experiment.with_opportunity(log))",
    "cat.simulate(pool, design, theta).steps",
    "cat.simulate(marks_bank, design, theta).steps",
    "cat.simulate(vector_bank, design, vectors).steps",
    "cat.simulate(stems, cat.Design(enemies='stem'), theta).steps",
    "cat.simulate(ItemBank(pool.items[9:]), piloting, theta, true_bank=pool).steps",
    "cat.replay(exam_bank, design, exam).examinees",
    "cat.compare(pool, designs, few)",
    "cat.sympson_hetter(pool, design, few, ceiling=0.3)",
    "cat.Session(huge_bank, design).next_item()",
    "session.next_item(), session.answer(rng.random() < 0.6)",
    "cat.Session.from_json(session.to_json(), huge_bank)",
    "$ irtlib fit log.csv --model 2pl --out fitted",
    "$ irtlib fit marks.csv --points --model graded --out graded",
    "$ irtlib fit classes.csv --group group --model 2pl --out grouped",
    "$ irtlib fit course.csv --model dynamic --out dynamic",
    "$ irtlib predict saved.irt log.csv --out predictions.csv",
    "$ irtlib score saved.irt log.csv --out scores.csv",
    "$ irtlib experiment course.csv --out experiment",
    "$ irtlib cat bank.csv --out study",
]


def time_small(text, folder):
    """In this process, since starting another would take far longer than the call."""
    try:
        with chdir(folder):
            run, _ = call(text, large=False)
            runs = repeated([timeit(run, number=1)], lambda: [timeit(run, number=1)], **REPEATS)
    except Exception:  # as with a driver, a failure is recorded and stops nothing
        traceback.print_exc()
        return {"failed": True}
    return {"seconds": median(seconds for (seconds,) in runs), "runs": len(runs)}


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
                if size == "small":
                    row = time_small(text, folder)
                else:
                    command = python("calls", "call", text=text, large=True)
                    row = measure(command, Path(folder), arguments.cap, **REPEATS)
                record(arguments.results, size, text, row)


if __name__ == "__main__":
    main()
