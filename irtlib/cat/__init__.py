"""Adaptive tests of ability and of attribute profiles (Part IV).

A :class:`Design` says how a test selects, estimates and stops. One loop runs it, for simulated
examinees (:func:`simulate`), recorded answers (:func:`replay`) or a live :class:`Session`.
"""

from irtlib.banks.item_bank import ESTIMATORS
from irtlib.cat.ability_rules import ABILITY_RULES
from irtlib.cat.design import Design
from irtlib.cat.diagnosis_rules import DIAGNOSIS_RULES
from irtlib.cat.exposure import sympson_hetter
from irtlib.cat.result import Result
from irtlib.cat.running import replay, simulate
from irtlib.cat.session import Session
from irtlib.cat.state import State
from irtlib.cat.study import compare, overview

__all__ = [
    "ABILITY_RULES",
    "DIAGNOSIS_RULES",
    "ESTIMATORS",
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
