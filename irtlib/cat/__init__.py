"""Adaptive tests of one ability, of several, and of attribute profiles (Part IV).

A :class:`Design` says how a test selects, estimates and stops. One loop runs it, for simulated
examinees (:func:`simulate`), recorded answers (:func:`replay`) or a live :class:`Session`.

Read loop.py first, then rules.py (what to ask) and estimators.py (what an answer says).
"""

from irtlib.banks.item_bank import ESTIMATORS
from irtlib.cat.design import Design
from irtlib.cat.result import Result
from irtlib.cat.rules import ABILITY_RULES, DIAGNOSIS_RULES, MULTIDIMENSIONAL_RULES
from irtlib.cat.running import replay, simulate
from irtlib.cat.session import Session
from irtlib.cat.state import State
from irtlib.cat.study import compare, overview, sympson_hetter

__all__ = [
    "ABILITY_RULES",
    "DIAGNOSIS_RULES",
    "ESTIMATORS",
    "MULTIDIMENSIONAL_RULES",
    "Design",
    "Result",
    "Session",
    "State",
    "compare",
    "overview",
    "replay",
    "simulate",
    "sympson_hetter",
]
