"""The figures with sliders: an item's curves, EM's bound, and KL against Fisher information."""

from collections.abc import Iterator, Sequence
from itertools import product
from numbers import Integral, Real

import numpy as np
from scipy.integrate import simpson
from scipy.stats import binom

from irtlib.banks.scoring import normalize
from irtlib.core.errors import DataError
from irtlib.explore.figure import Figure
from irtlib.explore.frames import BLACK, BLUE, GREY, RED, Axis, Frame, Mark, Panel, Slider, number
from irtlib.information import bernoulli_kl, fisher_information, probability

ROUNDS = 5  # of EM


def item_curve() -> Figure:
    """An item's curve and its information, as a, b and c move. See "Item response models".

    Examples
    --------
    >>> import irtlib
    >>> irtlib.explore.item_curve()
    <Figure to play with: An item's curve and its information>
    """
    values = np.arange(2, 11) / 4, np.arange(-4, 5) / 2, np.arange(4) / 10
    sliders = [
        _slider("Discrimination a", values[0], 1, ".2f"),
        _slider("Difficulty b", values[1], 0, ".1f"),
        _slider("Guessing c", values[2], 0, ".1f"),
    ]
    settings = list(product(*values))
    frames = [_item_frame(*setting) for setting in settings]
    return Figure(
        "An item's curve and its information", frames, sliders, settings.index((2, 1, 0.2))
    )


def _item_frame(a: float, b: float, c: float) -> Frame:
    thetas = b + np.sinh(np.linspace(-2.5, 2.5, 61))  # closest together where the curves bend
    near = b + np.linspace(0, 1, 101)
    peak = near[fisher_information(near, a, b, c).argmax()]
    at_b, most = float(probability(b, a, b, c)), float(fisher_information(peak, a, b, c))
    curve = [
        Mark("line", thetas, probability(thetas, 1, 0), GREY, "a = 1, b = 0, c = 0"),
        Mark("thin", [-4, b, b], [at_b, at_b, 0], GREY),
        Mark("line", thetas, probability(thetas, a, b, c), BLUE, "this item"),
        Mark("dots", b, at_b, BLUE, "θ = b"),
    ]
    information = [
        Mark("line", thetas, fisher_information(thetas, 1, 0), GREY, "a = 1, b = 0, c = 0"),
        Mark("area", thetas, fisher_information(thetas, a, b, c)),
        Mark("line", thetas, fisher_information(thetas, a, b, c), BLUE, "this item"),
        Mark("dots", peak, most, BLUE, "peak"),
    ]
    ability = Axis("Ability θ", -4, 4)
    low, high = probability([-1, 1], a, b, c)
    return Frame(
        f"a = {number(a)}, b = {number(b, '.1f')}, c = {number(c, '.1f')}",
        [
            Panel("Who gets it right", ability, Axis("Probability P(θ)", 0, 1), curve),
            Panel("Whom it measures best", ability, Axis("Information I(θ)", 0, 1.65), information),
        ],
        [
            f"At θ = b the chance of a right answer is {number(at_b)}.",
            f"It is {number(low)} at θ = −1 and {number(high)} at θ = 1.",
            f"The information peaks at {number(most)},",
            f"where θ = {number(peak)}.",
        ],
    )


def em_bound(scores: Sequence[int], length: int, p: tuple[float, float]) -> Figure:
    """EM's bound touching the likelihood and climbing, a half-step at a time.

    Some students studied for a quiz and some did not. EM estimates the share who did.
    See "The EM algorithm".

    Parameters
    ----------
    scores : sequence of int
        Each student's number of right answers.
    length : int
        The number of questions, at most 100.
    p : (float, float)
        The chance of a right answer without study and with it, each from 0.01 to 0.99.

    Examples
    --------
    >>> import irtlib
    >>> irtlib.explore.em_bound([4, 6, 8, 9, 9], length=10, p=(0.5, 0.8))
    <Figure to play with: EM's bound and the log-likelihood>
    """
    if not (isinstance(length, Integral) and 1 <= length <= 100):
        raise DataError(f"length must be a whole number from 1 to 100, not {length!r}.")
    possible = np.arange(length + 1)
    if np.ndim(scores) != 1 or not len(scores) or not np.isin(scores, possible).all():
        raise DataError(f"scores must be one or more whole numbers from 0 to {length}.")
    if np.shape(p) != (2,) or p[0] == p[1]:
        raise DataError(f"p must be a pair of different probabilities, not {p!r}.")
    log_f = binom.logpmf(possible[:, None], length, [_within("p", x, 0.01, 0.99) for x in p])
    students = np.bincount(np.asarray(scores, dtype=int), minlength=length + 1)
    starts = np.arange(1, 20, 2) / 20
    steps = ["start", *(f"{half}-step {t + 1}" for t in range(ROUNDS) for half in "EM")]
    sliders = [Slider("Step", steps), _slider("First guess of π", starts, 0.05, ".2f")]
    runs = [_em_frames(log_f, students, start) for start in starts]
    frames = [frame for step in zip(*runs, strict=True) for frame in step]
    printed = steps.index("M-step 1") * len(starts)
    return Figure("EM's bound and the log-likelihood", frames, sliders, printed)


def _em_frames(log_f: np.ndarray, students: np.ndarray, share: float) -> Iterator[Frame]:
    """One run of EM, from log p(score | group) and the number of students with each score."""

    def log_joint(share: float) -> np.ndarray:
        return log_f + np.log([1 - share, share])

    def height(share: float) -> float:
        return students @ normalize(log_joint(share))[1]

    def elbo(q: np.ndarray, share: float) -> float:
        return students @ (q * (log_joint(share) - np.log(q))).sum(axis=1)

    shares = 0.5 - 0.499 * np.cos(np.linspace(0, np.pi, 61))  # closest together at the steep ends
    curve = [height(s) for s in shares]
    rise = max(max(curve) - min(height(0.05), height(0.95)), 0.1)
    heights = Axis("Log-likelihood (nats)", max(curve) - 1.25 * rise, max(curve) + 0.1 * rise)
    scores, seen, guesses = np.arange(len(students)), students > 0, [share]

    def frame(headline: str, explanation: str, q: np.ndarray | None = None) -> Frame:
        now, posterior = height(share), normalize(log_joint(share))[0]
        hill = [Mark("line", shares, curve, BLUE, "log-likelihood ℓ")]
        groups = [Mark("line", scores, posterior[:, 1], BLUE, "posterior at this π")]
        numbers = f"Now π = {number(share, '.3f')} and ℓ = {number(now, '.3f')}"
        if q is not None:
            bound = elbo(q, share)
            numbers += f" = ELBO {number(bound, '.3f')} + KL {number(now - bound, '.3f')}"
            hill += [
                Mark("line", shares, [elbo(q, s) for s in shares], RED, "bound (ELBO)"),
                Mark("dots", guesses, [height(s) for s in guesses], GREY),
                Mark("span", [share, share], [bound, now], BLACK, "gap (KL)"),
                Mark("rings", share, bound, RED),
            ]
            groups += [Mark("rings", scores[seen], q[seen, 1], RED, "frozen q")]
        hill += [Mark("dots", share, now, BLUE)]
        right = Axis("Number right", -0.03 * scores[-1], 1.03 * scores[-1])
        panels = [
            Panel("The climb", Axis("Share who studied, π", 0, 1), heights, hill),
            Panel(
                "The students", right, Axis("Probability of having studied", -0.05, 1.05), groups
            ),
        ]
        return Frame(headline, panels, [numbers + ".\n", explanation])

    yield frame(
        "Start from a guess, and move the step slider", "The first E-step will build a bound here."
    )
    for t in range(1, ROUNDS + 1):
        q = normalize(log_joint(share))[0]
        yield frame(
            f"E-step {t}: hold π, and close the gap",
            "Setting q to the posterior makes the new bound touch ℓ.",
            q,
        )
        share = np.clip(students @ q[:, 1] / students.sum(), 1e-9, 1 - 1e-9)
        guesses = [*guesses, share]
        yield frame(
            f"M-step {t}: hold q, and climb the bound",
            "The top of the bound is at the mean of q. There the posterior has moved away from q, "
            "which opens a gap.",
            q,
        )


def kl_and_fisher(a: float, b: float, c: float = 0.0) -> Figure:
    """An item's KL divergence against Fisher's parabola, over a shrinking interval.

    The area under the divergence is Chang and Ying's index. See "Kullback-Leibler divergence".

    Parameters
    ----------
    a, b, c : float
        The item, with a from 0.2 to 3, b from -3 to 3 and c from 0 to 0.5.

    Examples
    --------
    >>> import irtlib
    >>> irtlib.explore.kl_and_fisher(a=2, b=0)
    <Figure to play with: KL divergence and Fisher's parabola>
    """
    item = _within("a", a, 0.2, 3), _within("b", b, -3, 3), _within("c", c, 0, 0.5)
    widths, truths = [0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 2.5, 3], np.arange(-4, 5) / 2
    sliders = [
        _slider("Half-width δ", widths, 3, ".2f"),
        _slider("True ability θ₀", truths, 1, ".1f"),
    ]
    settings = list(product(widths, truths))
    frames = [_kl_frame(item, *setting) for setting in settings]
    return Figure("KL divergence and Fisher's parabola", frames, sliders, settings.index((0.5, 1)))


def _kl_frame(item: tuple[float, float, float], delta: float, truth: float) -> Frame:
    information = float(fisher_information(truth, *item))

    def curves(others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        divergence = bernoulli_kl(probability(truth, *item), probability(others, *item))
        return divergence, information * (others - truth) ** 2 / 2

    inside = truth + delta * np.linspace(-1, 1, 41)

    def panel(title: str, reach: float) -> Panel:
        others = truth + reach * np.linspace(-1, 1, 41)
        divergence, parabola = curves(others)
        marks = [
            Mark("area", inside, curves(inside)[0], BLUE, "θ₀ ± δ"),
            Mark("line", others, divergence, BLUE, "KL(θ₀ ‖ θ)"),
            Mark("line", others, parabola, RED, "½ I(θ₀)(θ − θ₀)²"),
        ]
        nats = Axis("Divergence (nats)", 0, 1.05 * max(*divergence, *parabola))
        return Panel(title, Axis("Alternative ability θ", others[0], others[-1]), nats, marks)

    exact, approximate = simpson(curves(inside), x=inside)
    return Frame(
        f"Abilities within δ = {number(delta)} of θ₀ = {number(truth, '.1f')}",
        [panel("From afar", 3), panel("The interval, magnified", delta)],
        [
            f"The Fisher information is I(θ₀) = {number(information, '#.3g')}.",
            f"Over the interval, the area under the divergence is {number(exact, '#.3g')}",
            f"and the area under the parabola is {number(approximate, '#.3g')}.",
            f"Their ratio is {number(exact / approximate, '.3f')}.",
        ],
    )


def _slider(label: str, values: Sequence[float] | np.ndarray, start: float, form: str) -> Slider:
    return Slider(label, [number(value, form) for value in values], list(values).index(start))


def _within(name: str, value: float, low: float, high: float) -> float:
    if not (isinstance(value, Real) and low <= value <= high):
        raise DataError(f"{name} must be a number from {low} to {high}, not {value!r}.")
    return float(value)
