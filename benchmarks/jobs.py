"""What is timed, against what, and the target."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from benchmarks import accuracy, data
from benchmarks.measure import python, r

ours = partial(python, "ours")
mirt = partial(python, "pypi_mirt", environment="numpy")
catsim = partial(python, "pypi_catsim", environment="numpy")
py_irt = partial(python, "pypi_py_irt", environment="torch")
torch_measure = partial(python, "pypi_torch_measure", environment="torch")
pybkt = partial(python, "pypi_pybkt", environment="bkt")

EXAMINEES = 10_000
FEW = 200  # examinees, for the peers that test one at a time
FEWER = 8  # where each of them has four abilities


@dataclass
class Job:
    title: str
    write: Callable  # puts the data into a folder
    evaluate: Callable
    entrants: dict[str, Callable]  # by name; ours begin with "irtlib"
    speedup: float | None = None  # the target, over the fastest peer
    cap: float = 20  # seconds for one run of a peer
    real: bool = False  # whether it needs the folder of a real log
    data_sets: int = 1  # where chance decides one data set's error, pool it over several
    scale: dict[str, float] = field(default_factory=dict)  # for peers given fewer examinees

    @property
    def has_peers(self):
        return not all(name.startswith("irtlib") for name in self.entrants)


def two_pl(students, questions, **options):
    entrants = {
        "irtlib": ours("dense"),
        "PyPI mirt": mirt("dense"),
        "PyPI mirt, SQUAREM": mirt("dense", accelerate="squarem"),
        "R mirt": r("mirt", "2PL"),
        "TAM": r("TAM", "2PL"),
    }
    title = f"2PL by EM, {students:,} × {questions}, with errors"
    write = partial(data.dense, students=students, questions=questions)
    return Job(title, write, accuracy.dense, entrants, **options)


def points(name, graded):
    model, peer = ("Graded", "GRM") if graded else ("TwoPL", "GPCM")
    entrants = {
        "irtlib": ours("points", model=model),
        "PyPI mirt": mirt("points", model=peer),
        "PyPI mirt, SQUAREM": mirt("points", model=peer, accelerate="squarem"),
        "R mirt": r("mirt", "graded" if graded else "GPCM"),
    }
    if not graded:  # TAM has no graded model
        entrants["TAM"] = r("TAM", "GPCM")
    write = partial(data.points, students=20_000, questions=40, graded=graded)
    title = f"{name} by EM, 20,000 × 40, four scores, with errors"
    return Job(title, write, partial(accuracy.points, graded=graded), entrants, speedup=10)


def dif(title, peers):
    write = partial(data.two_groups, students=10_000, questions=30)
    return Job(title, write, accuracy.dif, {"irtlib": ours("dif"), **peers}, speedup=20)


def adaptive(title, entrants, examinees=EXAMINEES, **options):
    write = partial(data.adaptive, examinees=examinees)
    return Job(title, write, accuracy.adaptive, entrants, **options)


def large_log(students, questions):
    return Job(
        f"{students * 20 // 10**6} million responses, {students:,} × {questions:,}",
        partial(data.sparse, students=students, questions=questions, answers=20),
        accuracy.parameters,
        {f"irtlib {model}": ours("sparse", model=model) for model in ("TwoPL", "BayesianTwoPL")},
    )


def study(examinees):
    return adaptive(f"A study of {examinees:,} examinees", {"irtlib": ours("adaptive")}, examinees)


def rules():
    selections = ("random", "kl", "posterior_kl", "entropy", "a_stratified")
    settings = {
        "fisher": {},
        **{name: {"select": name} for name in selections},
        "a_stratified, b-blocking": {"select": "a_stratified", "blocking": "b"},
        "a_stratified, content blocking": {"select": "a_stratified", "blocking": "content"},
        **{f"estimate {name}": {"estimate": name} for name in ("map", "ml", "wle")},
        "stop by standard error": {"stop_se": 0.3},
        "stop by pass or fail": {"cut_score": 0.0},
        "randomesque": {"randomesque": 5},
        "Sympson–Hetter": {"ceiling": 0.2},
        "content shares": {"content_shares": dict.fromkeys("ABCDE", 0.2)},
        "content bounds": {"content_bounds": dict.fromkeys("ABCDE", (4, 8))},
    }
    entrants = {f"irtlib {name}": ours("adaptive", **design) for name, design in settings.items()}
    for name in ("random", "kl", "pwkl", "hkl", "mpwkl", "gdi", "entropy"):
        entrants[f"irtlib diagnosis, {name}"] = ours("diagnosis", select=name)
    return adaptive("Every rule, constraint and estimator", entrants)


JOBS = {
    "2pl-small": two_pl(1_000, 20, speedup=4, data_sets=20),
    "2pl-medium": two_pl(20_000, 50, speedup=10),
    "2pl-large": two_pl(100_000, 100, speedup=12),
    "2pl-sparse": Job(
        "2PL by EM, 20,000 × 1,000, 30 answers each; ours with errors, the peer's without",
        partial(data.sparse, students=20_000, questions=1_000, answers=30),
        accuracy.sparse,
        {
            "irtlib": ours("sparse"),
            "PyPI mirt": mirt("sparse"),
            "PyPI mirt, SQUAREM": mirt("sparse", accelerate="squarem"),
        },
        speedup=10,
    ),
    "3pl": Job(
        "3PL by EM, 20,000 × 50, with priors and errors",
        partial(data.dense, students=20_000, questions=50, guessing=True),
        accuracy.dense,
        {
            "irtlib": ours("dense", model="ThreePL"),
            "PyPI mirt": mirt("dense", model="3PL"),
            "PyPI mirt, SQUAREM": mirt("dense", model="3PL", accelerate="squarem"),
            "R mirt": r("mirt", "3PL"),
        },
        speedup=36,
    ),
    "partial-credit": points("Generalized partial credit", graded=False),
    "graded": points("Graded response", graded=True),
    "dif": dif(
        "Two groups of 5,000 × 30: the fit, and DIF for every question",
        {"PyPI mirt": mirt("dif"), "R mirt": r("mirt", "DIF")},
    ),
    "dif-screen": dif(
        "The same, where the peer screens by Wald tests in place of its default test",
        {"PyPI mirt, Wald": mirt("dif", method="wald")},
    ),
    "dina": Job(
        "DINA by EM, 20,000 × 30, 6 attributes",
        partial(data.dina, students=20_000, questions=30),
        accuracy.dina,
        {"irtlib": ours("dina"), "PyPI mirt": mirt("dina"), "CDM": r("CDM", "DINA")},
        speedup=10,
    ),
    "ednet": Job(
        "Variational 2PL on the EdNet sample",
        data.ednet,
        accuracy.held_out,
        {
            "irtlib": ours("held_out"),
            "py-irt": py_irt("held_out"),
            "py-irt, hierarchical priors": py_irt("held_out", priors="hierarchical"),
            "torch-measure": torch_measure("held_out"),
        },
        speedup=31,
        cap=50,
        real=True,
    ),
    "cloze": Job(
        "Dynamic on the cloze log: the fit, and each next answer of new students",
        data.cloze,
        accuracy.held_out,
        {
            "irtlib": ours("next_answers", method="Dynamic"),
            "Regression on counts": ours("next_answers", method="Regression on counts"),
            "pyBKT": pybkt("next_answers"),
            "pyBKT, one start": pybkt("next_answers", num_fits=1),
        },
        cap=50,
        real=True,
    ),
    "cat-fisher": adaptive(
        f"Adaptive test, maximum information, 30 of 500 3PL items, {EXAMINEES:,} examinees",
        {
            "irtlib": ours("adaptive"),
            "PyPI mirt": mirt("adaptive", examinees=EXAMINEES),
            "catsim, by ML": catsim("adaptive", examinees=FEW),
        },
        speedup=15,
        scale={"catsim, by ML": EXAMINEES / FEW},
    ),
    "cat-kl": adaptive(
        "The same by global KL",
        {
            "irtlib": ours("adaptive", select="kl"),
            "PyPI mirt": mirt("adaptive", examinees=FEW, select="KL"),
        },
        speedup=336,
        scale={"PyPI mirt": EXAMINEES / FEW},
    ),
    "cat-abilities": Job(
        f"Adaptive test of four abilities, 30 of 500 items, {EXAMINEES:,} examinees",
        partial(data.several_abilities, examinees=EXAMINEES),
        accuracy.adaptive,
        {
            "irtlib": ours("several_abilities"),
            "PyPI mirt": mirt("several_abilities", examinees=FEWER),
            "PyPI mirt, by MAP": mirt("several_abilities", examinees=FEWER, estimate="MAP"),
        },
        speedup=20,
        cap=40,
        scale=dict.fromkeys(["PyPI mirt", "PyPI mirt, by MAP"], EXAMINEES / FEWER),
    ),
    "cat-rules": rules(),
    "log-1m": large_log(50_000, 5_000),
    "log-10m": large_log(500_000, 50_000),
    "log-100m": large_log(5_000_000, 500_000),
    "study-100k": study(100_000),
    "study-1m": study(1_000_000),
}
ON_REQUEST = {"log-100m"}

RULES_WITHIN = 10  # times our own maximum information
# job: (the job a tenth of its size, the most that the time may grow, the most megabytes)
GROWTH = {
    "log-10m": ("log-1m", 12, 2000),
    "log-100m": ("log-10m", 12, 8000),
    "study-1m": ("study-100k", 12, 2000),
}
