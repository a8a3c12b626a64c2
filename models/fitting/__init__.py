"""PyMC models with continuous unknowns, for fitting to experiments."""
