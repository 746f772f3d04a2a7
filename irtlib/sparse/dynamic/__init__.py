"""Ability that changes. See the chapter of that name.

Read ``terms.py`` for the formula and ``pyro_model.py`` for the priors. ``practice.py`` counts what
a student has practised, and ``filtering.py`` carries the belief about them from answer to answer.
"""
