"""The formula of the dynamic model, in operations that NumPy and torch share.

    logit P(y_t = 1) = <theta_t, delta_j> + gain_t - beta_j
    theta_t = keep_t * theta_(t-1) + sqrt(1 - keep_t^2) * noise,    part by part
    gain_t = <practice_t, w_0 + u_j1 w_1 + ... + u_jR w_R>

Practice helps an average question by the weights w_0. Questions differ from that in a few
patterns, w_1 to w_R: one may be quick to learn and another quick to forget.
"""

from typing import Any, NamedTuple

import numpy as np

PATTERNS = 3  # R. On real logs, two did nearly as well as four.


class Item(NamedTuple):
    """The columns of a table of questions."""

    beta: Any
    novelty: Any  # the log of how much faster than usual the state moves on reaching the question
    u: Any
    delta: Any

    @classmethod
    def of(cls, table: Any) -> "Item":
        return cls(table[:, 0], table[:, 1], table[:, 2 : 2 + PATTERNS], table[:, 2 + PATTERNS :])


class Context(NamedTuple):
    """What is known of each answer before it is given."""

    question: Any
    share: Any  # [answer, part]
    practice: Any  # [answer, level x measure]
    gaps: Any  # [2, answer, part]: log(1 + answers) and log(1 + time) since the part was last used


def gain(item: Item, context: Context, w: Any) -> Any:
    """What practice adds to the logit. `item` has a row for each answer."""
    by_pattern = context.practice @ w
    return by_pattern[:, 0] + (by_pattern[:, 1:] * item.u).sum(1)


def log_keep(gaps: Any, rate: Any) -> Any:
    """A part fades as a power of the number of answers, and of the time, since it was last used."""
    return -(gaps[0] * rate[0] + gaps[1] * rate[1])


def terms(item: Item, context: Context, w: Any, rate: Any) -> tuple[Any, Any, Any]:
    """Each answer's loadings, its intercept net of practice, and log(keep)."""
    return (
        item.delta * context.share,
        item.beta - gain(item, context, w),
        log_keep(context.gaps, rate) * np.e ** item.novelty[:, None],
    )
