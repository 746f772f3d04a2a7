"""The integrals over ability that Chang and Ying's index needs. See "Global information"."""

import numpy as np
from scipy.special import spence

from irtlib.banks.item_bank import ItemBank


def antiderivatives(bank: ItemBank, thetas: np.ndarray) -> np.ndarray:
    """Of logit P and of log(1 - P), in closed form, as [theta, 2, item].

    With z = a(theta - b) and s(z) = log(1 + e^z):

    log(1 - P) = log(1 - c) - s(z),  and  logit P = z + s(log c - z) - log(1 - c).
    """
    a, c = np.where(np.abs(bank.a) < 1e-4, 1e-4, bank.a), bank.c
    t = thetas[:, None] - bank.b
    z, flat = a * t, t * np.log1p(-c)
    guessing = _softplus_integral(np.log(np.maximum(c, 1e-300)) - z) / a
    return np.stack([t * z / 2 - guessing - flat, flat - _softplus_integral(z) / a], axis=1)


def _softplus_integral(z: np.ndarray) -> np.ndarray:
    """The integral of log(1 + e^t) up to z, which is the dilogarithm -Li2(-e^z)."""
    tail = -spence(1 + np.exp(-np.abs(z)))
    return np.where(z > 0, z**2 / 2 + np.pi**2 / 6 - tail, tail)
