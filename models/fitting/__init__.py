"""The PyMC models that `fit` samples, whose unknowns are continuous."""
