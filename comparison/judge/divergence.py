"""Distances between categorical distributions. Every KL is KL(sampler ‖ reference), in nats."""

import numpy as np

from miasuite.support.arrays import Floats


def kl_divergence(sampler: Floats, log_reference: Floats) -> float:
    """Σ q log(q / p). The reference comes in logs, since it can be too small for a float."""
    seen = sampler > 0
    return max(0.0, float((sampler[seen] * (np.log(sampler[seen]) - log_reference[seen])).sum()))


def total_variation(sampler: Floats, reference: Floats) -> float:
    """Half the absolute difference along the last axis; the largest, if there are leading axes."""
    return float(np.abs(sampler - reference).sum(axis=-1).max() / 2)
