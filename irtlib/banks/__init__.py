"""Banks of items: one table P[score, item, state] with a prior, and the scores that follow."""
