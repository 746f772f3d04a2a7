"""EM for the models of one ability. Start at `models.py`; the M-step is in `newton.py`."""
