"""Students who are not one population. See "Populations, linking and fairness"."""
