"""Experiments, sweeps and comparisons of priors."""
