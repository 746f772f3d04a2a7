"""Simulated banks, answers and app logs, for checking a method against a known truth."""

from irtlib.simulation.app_log import SimulatedLog, simulate_log
from irtlib.simulation.banks import simulate_bank, simulate_responses

__all__ = ["SimulatedLog", "simulate_bank", "simulate_log", "simulate_responses"]
