"""Marginal maximum likelihood by EM: one loop, with an M-step for each family of models."""

from irtlib.em.ability_fit import LogisticFit
from irtlib.em.ability_models import Graded, Rasch, ThreePL, TwoPL
from irtlib.em.diagnostic_fit import DiagnosticFit
from irtlib.em.diagnostic_models import DINA, DINO, GDINA
from irtlib.em.population_finder import find_population

__all__ = [
    "DINA",
    "DINO",
    "GDINA",
    "DiagnosticFit",
    "Graded",
    "LogisticFit",
    "Rasch",
    "ThreePL",
    "TwoPL",
    "find_population",
]
