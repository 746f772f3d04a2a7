"""Means and variances that pass through a model in the place of draws, for the loss in loss.py.

Only what is exact is allowed: sums, products with constants, and picking or joining columns.
Anything else raises an error, so the loss can never train another model than the one written.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F

from irtlib.sparse.kernels import InnerProducts, MatrixProduct, SparseMatrix

FIRST, OTHERS = np.s_[..., 0], np.s_[..., 1:]


class Source(NamedTuple):
    """Where some noise comes from: which sample sites, and by which steps."""

    sites: frozenset[str]
    steps: tuple[str, ...] = ()

    def then(self, step: object) -> "Source":
        return Source(self.sites, (*self.steps, repr(step)))

    def beside(self) -> "Source | None":
        """If this is the first column of a table, the other columns, which are independent."""
        table = Source(self.sites, self.steps[:-1])
        return table.then(OTHERS) if self == table.then(FIRST) else None


class LikeTensor:
    """Just enough of a tensor to be the parameter of a Pyro distribution."""

    shape: Any
    expand: Callable[[Any], Any]

    def size(self) -> torch.Size:
        return self.shape

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.broadcast_tensors:
            shape = np.broadcast_shapes(*(value.shape for value in args))
            return [value.expand(shape) for value in args]
        if func is torch.cat and kwargs == {"dim": -1}:
            return _side_by_side(args[0])
        return NotImplemented


@dataclass(frozen=True, eq=False)
class Uncertain(LikeTensor):
    """mean + the sum of c * e over independent sources of noise e, each with E e = 0.

    `noise` holds (c, Var e) by source. The same noise on both sides of a sum has its c added, so
    the variance, the sum of c² Var e, allows for the correlation.
    """

    mean: torch.Tensor
    noise: dict[Source, tuple[Any, torch.Tensor]]

    @classmethod
    def of(cls, value: Any) -> "Uncertain":
        return value if isinstance(value, cls) else cls(torch.as_tensor(value), {})

    @property
    def shape(self) -> torch.Size:
        return self.mean.shape

    @property
    def var(self) -> torch.Tensor:
        terms = [var if _is_one(c) else c**2 * var for c, var in self.noise.values()]
        total = sum(terms[1:], terms[0]) if terms else self.mean.new_zeros(())
        return total.expand(self.shape)

    def expand(self, shape: Any) -> "Uncertain":
        return self if shape == self.shape else replace(self, mean=self.mean.expand(shape))

    def __add__(self, value: Any) -> "Uncertain":
        other, noise = Uncertain.of(value), dict(self.noise)
        _check_independent(self.noise.keys() - other.noise.keys(), other.noise)
        for source, (c, var) in other.noise.items():
            noise[source] = (noise[source][0] + c if source in noise else c, var)
        return Uncertain(self.mean + other.mean, noise)

    def __mul__(self, constant: Any) -> "Uncertain":
        if isinstance(constant, LikeTensor):
            raise TypeError("it multiplies two unknowns")
        noise = {
            source: (constant if _is_one(c) else c * constant, var)
            for source, (c, var) in self.noise.items()
        }
        return Uncertain(self.mean * constant, noise)

    def __sub__(self, other: Any) -> "Uncertain":
        return self + other * -1

    __radd__, __rmul__ = __add__, __mul__

    def __getitem__(self, index: Any) -> "Uncertain":
        def pick(x: Any) -> Any:
            return x.expand(self.shape)[index] if torch.is_tensor(x) and x.ndim else x

        if index not in [(..., None), FIRST, OTHERS]:
            raise TypeError(f"it indexes an unknown by {index!r}")
        noise = {s.then(index): (pick(c), pick(var)) for s, (c, var) in self.noise.items()}
        return Uncertain(self.mean[index], noise)

    def __rmatmul__(self, x: SparseMatrix) -> "Uncertain":
        """x @ H for independent weights H, whose variance is x² @ Var H."""
        (source, (c, var)), *others = self.noise.items()
        if others or source.steps or not _is_one(c) or not isinstance(x, SparseMatrix):
            raise TypeError("it multiplies a matrix by anything but independent weights")
        noise = {source.then(x): (1, MatrixProduct.apply(x, x.values**2, var))}
        return Uncertain(MatrixProduct.apply(x, x.values, self.mean), noise)


@dataclass(frozen=True, eq=False)
class Logits(LikeTensor):
    """z = <theta_i, delta_j> - beta_j for each answer, with the three independent."""

    theta: Uncertain
    delta: Any
    beta: Any
    answers: SparseMatrix
    order: Any

    @property
    def shape(self) -> torch.Size:
        return self.answers.values.shape

    def expand(self, shape: Any) -> "Logits":
        if shape != self.shape:
            raise TypeError("it repeats the answers")
        return self

    def moments(self, thouless: bool) -> tuple[torch.Tensor, torch.Tensor]:
        """E z, and Var z = Var beta + the sum over dimensions of

        (E theta)² Var delta + Var theta (E delta)² + Var theta Var delta.
        """
        theta, delta, beta = self.theta, Uncertain.of(self.delta), Uncertain.of(self.beta)
        _check_independent(theta.noise, [*delta.noise, *beta.noise])
        _check_independent([s for s in beta.noise if s.beside() not in delta.noise], delta.noise)
        _check_columns(theta, delta)
        theta_var, item = theta.var, torch.cat([beta.mean[:, None], delta.mean], dim=1)
        mean = InnerProducts.apply(F.pad(theta.mean, (1, 0), value=-1), item, self.answers)
        second_moment = theta.mean**2 + theta_var
        if thouless:
            second_moment = second_moment - thouless_term(theta_var)
        by_student = F.pad(torch.cat([second_moment, theta_var], dim=1), (1, 0), value=1)
        by_question = torch.cat([beta.var[:, None], delta.var, delta.mean**2], dim=1)
        var = InnerProducts.apply(by_student, by_question, self.answers)
        return mean[self.order], var[self.order]


def thouless_term(theta_var: torch.Tensor) -> torch.Tensor:
    """What multiplies Var delta in the term Var theta Var delta, beyond the general dimension.

    That term charges mean field for a dimension's mere presence, and prunes ones that are needed.
    Leaving it out is the correction of Thouless, Anderson and Palmer (1977).
    """
    return F.pad(theta_var[:, 1:], (1, 0))


def _side_by_side(values: list[Any]) -> Uncertain:
    pieces = list(map(Uncertain.of, values))
    _check_columns(*pieces)
    sources: list[Source] = []
    for piece in pieces:
        _check_independent(sources, piece.noise)
        sources += piece.noise
    var = torch.cat([piece.var for piece in pieces], dim=-1)
    joined = Source(frozenset().union(*(source.sites for source in sources))).then(id(var))
    return Uncertain(torch.cat([piece.mean for piece in pieces], dim=-1), {joined: (1, var)})


def _check_independent(these: Any, those: Any) -> None:
    for one, other in product(these, those):
        if shared := one.sites & other.sites:
            raise TypeError(f"it uses the site {min(shared)!r} in two ways")


def _check_columns(*values: Uncertain) -> None:
    """The variances of columns add up only if no noise is shared between them."""
    for value in values:
        for source, (c, var) in value.noise.items():
            if var.shape[-1:] != value.shape[-1:]:
                reached = torch.atleast_2d(c * value.mean.new_ones(value.shape[-1])).any(dim=0)
                if reached.sum() > 1:
                    raise TypeError(f"it uses the site {min(source.sites)!r} in several columns")


def _is_one(c: Any) -> bool:
    return not torch.is_tensor(c) and c == 1
