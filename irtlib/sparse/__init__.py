"""Bayesian models for sparse logs, fitted by stochastic variational inference in Pyro.

The Pyro functions are in bilinear.py, and the classes that users call are in models.py.
Only ``fit`` imports torch. The result is plain arrays, which predict and score without it.
"""

from irtlib.sparse.fit import SparseFit
from irtlib.sparse.models import BayesianTwoPL, Factorization, Hierarchical

__all__ = ["BayesianTwoPL", "Factorization", "Hierarchical", "SparseFit"]
