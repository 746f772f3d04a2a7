"""The bank that a fit scores with."""

from typing import Any

from irtlib.banks.bank import Bank


def bank_of(model: Any) -> Bank | None:
    """A bank itself, or a fit's, even one that is unfit for new tests. Some fits have none."""
    if isinstance(model, Bank):
        return model
    return getattr(model, "scoring_bank", None) or getattr(model, "bank", None)
