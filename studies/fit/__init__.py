"""Fitted priors: their diagnostics, ranking, predictive checks and files."""
