"""Every error, probability, flag and decision that irtlib reports, against simulated truth."""
