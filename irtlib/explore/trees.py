"""Adaptive tests to take: every way that a short test can go, found by the loop of `irtlib.cat`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from irtlib.banks.bank import Bank
from irtlib.banks.diagnostic_bank import DiagnosticBank
from irtlib.banks.item_bank import ItemBank
from irtlib.banks.scoring import Z_90, normalize
from irtlib.cat import Design, State
from irtlib.cat.constraints import NO_ITEM
from irtlib.cat.loop import REASONS, Loop
from irtlib.core import limits
from irtlib.core.errors import DataError
from irtlib.explore.figure import Figure
from irtlib.explore.frames import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    RED,
    SKY,
    Axis,
    Frame,
    Mark,
    Panel,
    number,
)
from irtlib.information import fisher_information, probability

MOST_QUESTIONS = 8  # each one more doubles the page
MOST_ATTRIBUTES = 10
INDICES = {"fisher": "information", "entropy": "expected fall in entropy"}
ENDINGS = {
    "pass": "the ability is clearly above the cut score",
    "fail": "the ability is clearly below the cut score",
    "se": "the standard error is small enough",
    "posterior": "one profile is probable enough",
    "custom": "its stopping rule is met",
    "max_items": "it has reached its full length",
    "bank_empty": "no question is left",
}


class Node(NamedTuple):
    """A test after some answers."""

    state: State
    before: State  # one answer earlier
    ending: str  # why it stops here, if it does
    items: list[int]  # else the next question, and then its two best rivals
    scores: list[float]  # that the selection rule gives them
    after: list[int]  # the nodes that a wrong and a right answer lead to


def adaptive_test(bank: ItemBank, design: Design, seed: int = 0) -> Figure:
    """Take an adaptive test, and watch the posterior and the next question.

    See "Maximum information".

    Parameters
    ----------
    bank : ItemBank
        The items to choose from.
    design : Design
        Any design of at most 8 questions.
    seed : int
        The figure asks what a :class:`~irtlib.cat.Session` with this seed would ask.

    Examples
    --------
    >>> import irtlib
    >>> bank = irtlib.datasets.simulate_bank(50)
    >>> irtlib.explore.adaptive_test(bank, irtlib.cat.Design("fisher", max_items=5))
    <Figure to play with: Take an adaptive test>
    """
    if not isinstance(bank, ItemBank):
        raise DataError(f"adaptive_test needs an ItemBank, not a {type(bank).__name__}.")
    nodes = _grow(bank, design, seed)
    reached = np.max([node.state.posterior[0] for node in nodes], axis=0) > 1e-3
    low, high = nodes[0].state.states[reached][[0, -1]]
    thetas, ability = np.linspace(low, high, 71), Axis("Ability θ", low, high)
    log_prior = -0.5 * ((thetas - bank.prior.mean) / bank.prior.sd) ** 2

    def density(state: State) -> np.ndarray:
        """The posterior on a grid that is fine enough to draw."""
        log_joint = log_prior.copy()
        for j, correct in zip(state.items[0], state.correct[0], strict=True):
            log_joint += bank.log_likelihood(thetas, j, correct)
        return normalize(log_joint[None])[0][0] / (thetas[1] - thetas[0])

    shown = {j for node in nodes for j in node.items}
    curves = {j: fisher_information(thetas, bank.a[j], bank.b[j], bank.c[j]) for j in shown}
    densities = Axis("Posterior density", 0, 1.05 * max(density(n.state).max() for n in nodes))
    heights = Axis("Information I(θ)", 0, 1.05 * np.max([*curves.values()], initial=1e-9))

    def frame(node: Node) -> Frame:
        state, estimator, now = node.state, node.state.estimator, density(node.state)
        (theta,), (se,) = (estimator.final if node.ending else estimator.interim)(state).values()
        belief = [Mark("area", thetas, now), Mark("line", thetas, now, BLUE, "now")]
        if state.step:
            belief.insert(0, Mark("line", thetas, density(node.before), GREY, "one answer ago"))
        if np.isfinite(theta):
            ends, level = theta + Z_90 * se * np.array([-1, 1]), 0.05 * densities.high
            belief += [
                Mark("span", ends, [level, level], BLACK, "90% interval"),
                Mark("dots", theta, level, BLACK, "estimate"),
            ]
            sentences = [
                f"The estimate is {number(theta)} with a standard error of {number(se)},",
                f"so the 90% interval runs from {number(ends[0])} to {number(ends[1])}.",
            ]
        else:
            theta = state.theta[0]
            sentences = [f"There is no finite estimate. The posterior mean is {number(theta)}."]
        if node.ending:
            title = "The questions that were asked"
            choice = [Mark("thin", thetas, curves[j]) for j in state.items[0]]
        else:
            j, title = node.items[0], "The best questions left"
            choice = [
                Mark("line", thetas, curves[k], series, _short(bank.question_ids[k]))
                for k, series in zip(node.items, (BLUE, RED, GREEN), strict=False)
            ]
            item = bank.a[j], bank.b[j], bank.c[j]
            choice += [Mark("dots", theta, fisher_information(theta, *item), BLUE)]
            values = [
                f"{name} = {number(x)}"
                for name, x in zip("abc" if item[2] else "ab", item, strict=False)
            ]
            sentences += [f"\n{bank.question_ids[j]} has {', '.join(values)}."]
            chance = number(float(probability(theta, *item)))
            sentences += [f"At the estimate, the chance of a right answer is {chance}."]
            sentences += _reasons(bank, design, node)
        choice += [Mark("thin", [theta, theta], [0, heights.high], GREY, "estimate")]
        panels = [
            Panel("What the test believes", ability, densities, belief),
            Panel(title, ability, heights, choice),
        ]
        return _frame(bank, node, panels, sentences)

    return Figure("Take an adaptive test", [frame(node) for node in nodes], [], _telling(nodes))


def adaptive_diagnosis(bank: DiagnosticBank, design: Design, seed: int = 0) -> Figure:
    """Take an adaptive diagnosis, and watch the mastery probabilities. See "Adaptive diagnosis".

    Parameters
    ----------
    bank : DiagnosticBank
        With at most 10 attributes.
    design : Design
        Any design of at most 8 questions.
    seed : int
        The figure asks what a :class:`~irtlib.cat.Session` with this seed would ask.

    Examples
    --------
    >>> import pandas as pd
    >>> import irtlib
    >>> q = pd.DataFrame({"question_id": ["A", "B", "C"], "add": [1, 0, 1], "carry": [0, 1, 1]})
    >>> bank = irtlib.DiagnosticBank(q, slip=0.1, guess=0.2)
    >>> irtlib.explore.adaptive_diagnosis(bank, irtlib.cat.Design("entropy"))
    <Figure to play with: Take an adaptive diagnosis>
    """
    if not isinstance(bank, DiagnosticBank):
        raise DataError(f"adaptive_diagnosis needs a DiagnosticBank, not a {type(bank).__name__}.")
    limits.check("attributes for a test to play with", len(bank.attributes), MOST_ATTRIBUTES)
    nodes, rows = _grow(bank, design, seed), max(len(bank.attributes), 4)

    def bars(title: str, x: str, y: str, names: Any, now: np.ndarray, before: np.ndarray) -> Panel:
        at = -np.arange(len(now))
        marks = [
            Mark("bars", now, at, SKY, "now"),
            Mark("rings", before, at, BLACK, "one answer ago"),
        ]
        for name, value, level in zip(names, now, at, strict=True):
            marks.append(Mark("text", 0, level, BLACK, f"{name}: {number(value)}"))
        names_axis = Axis(y, 0.6 - len(now), 0.75, numbered=False)
        return Panel(title, Axis(x, 0, 1.03), names_axis, marks, 30 + 40 * rows)

    def frame(node: Node) -> Frame:
        now, before, best = node.state.posterior[0], node.before.posterior[0], node.state.profile[0]
        level = (now / now[best]).round(9)  # so that ties are ties
        top = np.lexsort([np.arange(len(now)) != best, -level])[:rows]
        mastery = now @ bank.profiles, before @ bank.profiles
        names = [_short(name) for name in bank.attributes]
        panels = [
            bars("Skill by skill", "Mastery probability", "Skill", names, *mastery),
            bars(
                "The likeliest profiles",
                "Posterior probability",
                "Profile",
                bank.labels[top],
                now[top],
                before[top],
            ),
        ]
        tied = np.count_nonzero(level == 1)
        verdict = (
            f"{tied:,} profiles tie for the lead, each"
            if tied > 1
            else f"The likeliest profile is {bank.labels[best]},"
        )
        sentences = [f"{verdict} with probability {number(now[best])}."]
        if not node.ending:
            j = node.items[0]
            skills = " and ".join(np.compress(bank.q.iloc[j], bank.attributes))
            sentences += [f"\n{bank.question_ids[j]} tests {skills}."]
            sentences += [f"The chance of a right answer is {number(now @ bank.table[j])}."]
            sentences += _reasons(bank, design, node)
        return _frame(bank, node, panels, sentences)

    return Figure(
        "Take an adaptive diagnosis", [frame(node) for node in nodes], [], _telling(nodes)
    )


def _grow(bank: Bank, design: Design, seed: int) -> list[Node]:
    """Run the loop for one examinee, and give both answers to every question."""
    loop = Loop(bank, design).check()
    nodes: list[Node] = []
    if bank.has_points or design.pilot:
        raise DataError("A test to play with takes right-or-wrong items, and no pilot questions.")
    if loop.length > MOST_QUESTIONS:
        raise DataError(
            f"A test to play with has at most {MOST_QUESTIONS} questions, not {design.max_items}. "
            f"Use design.replace(max_items={MOST_QUESTIONS})."
        )

    def visit(state: State, before: State) -> int:
        here, ending = len(nodes), REASONS[loop.stop(state)[0]]
        if ending or (item := loop.select(state)[0]) == NO_ITEM:
            nodes.append(Node(state, before, ending or "bank_empty", [], [], []))
            return here
        precision = float if callable(design.select) else loop.estimator.index_type
        scores = np.minimum(loop.rule(bank, state), state.unasked, dtype=precision)[0]
        rivals = [
            j for j in np.argsort(-scores, kind="stable")[:3] if j != item and scores[j] > -np.inf
        ]
        items = [item, *rivals[:2]]
        nodes.append(Node(state, before, "", items, scores[items].tolist(), []))
        for correct in (False, True):
            branch = state.take(np.array([0]))  # a copy
            loop.update(branch, np.array([item]), np.array([correct]))
            nodes[here].after.append(visit(branch, state))
        return here

    start = loop.start(seed, np.array([0]))
    visit(start, start)
    return nodes


def _reasons(bank: Any, design: Design, node: Node) -> list[str]:
    """Why the next question was chosen."""
    if design.select == "random":
        return ["It was drawn at random."]
    rule = "selection" if callable(design.select) else design.select
    index = INDICES.get(rule, f"{rule} index")
    own, *others = (number(score, "#.3g") for score in node.scores)
    rival = f", against {others[0]} for {bank.question_ids[node.items[1]]}" if others else ""
    sentences = [f"Its {index} is {own}{rival}."]
    if node.scores[0] < max(node.scores):
        sentences += ["The design's limits on exposure or content passed over the best."]
    return sentences


def _frame(bank: Any, node: Node, panels: Sequence[Panel], sentences: Sequence[str]) -> Frame:
    state, ids = node.state, bank.question_ids
    if node.ending:
        headline = f"The test is over: {ENDINGS[node.ending]}."
    else:
        headline = f"Question {state.step + 1} is {ids[node.items[0]]}. How do you answer?"
    history = [(ids[j], bool(y)) for j, y in zip(state.items[0], state.correct[0], strict=True)]
    return Frame(headline, panels, sentences, history, node.after)


def _short(name: str) -> str:
    """A name that fits inside a panel. The sentences give it in full."""
    return name if len(name) <= 22 else f"{name[:13]}…{name[-8:]}"


def _telling(nodes: Sequence[Node]) -> int:
    """The node to print: after right, wrong and right, or as far that way as the test goes."""
    here = 0
    for correct in (1, 0, 1):
        here = nodes[here].after[correct] if nodes[here].after else here
    return here
