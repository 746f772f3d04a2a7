"""The real data sets that ship with irtlib, and simulators for checks against a known truth."""

from irtlib.datasets.app_log import SimulatedLog, simulate_log
from irtlib.datasets.shipped import RESPONSES, TABLES, load
from irtlib.datasets.simulated import simulate_bank, simulate_responses

__all__ = [
    "RESPONSES",
    "TABLES",
    "SimulatedLog",
    "load",
    "simulate_bank",
    "simulate_log",
    "simulate_responses",
]
