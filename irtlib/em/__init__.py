"""Marginal maximum likelihood by EM: one loop, with an M-step for each family of models."""

from irtlib.em.ability.fit import LogisticFit
from irtlib.em.ability.models import Graded, Rasch, ThreePL, TwoPL
from irtlib.em.diagnosis.fit import DiagnosticFit
from irtlib.em.diagnosis.models import DINA, DINO, GDINA
from irtlib.em.population.finder import find_population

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
