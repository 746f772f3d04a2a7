"""A wrapper that makes a step of EM go further, by Anderson's (1965) extrapolation."""

from collections import deque
from collections.abc import Callable

import numpy as np

from irtlib.em.loop import Step

MEMORY = 9  # past steps that a leap draws on: about as many as EM has slow directions
# A leap may undo part of a move that overshoots. One that undoes more is aimed back at a saddle
# that EM is leaving, or would stand still and pass for convergence, so it is turned round.
MOST_UNDONE = 0.75
NEGLIGIBLE = 1e-7  # so short a move changes the objective by less than its rounding error


class Accelerated:
    """A step like `step`, whose target is a leap towards EM's limit. No fall is ever kept."""

    def __init__(self, step: Callable[[np.ndarray], Step]) -> None:
        self.step = step
        self.last: Step | None = None
        self.targets: deque[np.ndarray] = deque(maxlen=MEMORY)
        self.moves: deque[np.ndarray] = deque(maxlen=MEMORY)

    def __call__(self, x: np.ndarray) -> Step:
        now = self.step(x)
        if self.last and not now.objective >= self.last.objective:
            self._forget_all_but_the_last()  # the older steps misled the leap
            now = self._retreat(self.last)
            if now is self.last:  # nothing that floating point can resolve is higher
                return now._replace(target=now.x)
        self.last = now
        self.targets.append(now.target)
        self.moves.append(now.target - now.x)
        return now._replace(target=now.target + self._leap()) if len(self.moves) > 1 else now

    def _leap(self) -> np.ndarray:
        """Mix the recent targets with the weights that make their moves cancel most nearly."""
        targets, moves = np.array(self.targets), np.array(self.moves)
        changes = moves[1:] - moves[:-1]
        gram = changes @ changes.T
        gram += np.diag(1e-9 * gram.diagonal() + 1e-300)  # least squares, with a ridge
        leap = np.linalg.solve(gram, changes @ moves[-1]) @ (targets[:-1] - targets[1:])
        if leap @ moves[-1] < -MOST_UNDONE * moves[-1] @ moves[-1]:
            leap = -leap
        return leap / max(1, np.abs(leap).max())

    def _retreat(self, last: Step) -> Step:
        """The plain step from the last point, shortened until it rises."""
        move = last.target - last.x
        while np.abs(move).max() > NEGLIGIBLE:
            if (now := self.step(last.x + move)).objective >= last.objective:
                return now
            move = move / 4
        return last

    def _forget_all_but_the_last(self) -> None:
        while len(self.moves) > 1:
            self.moves.popleft()
            self.targets.popleft()
