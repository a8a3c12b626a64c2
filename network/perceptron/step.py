"""The digital perceptron: a McCulloch-Pitts unit, trained by Rosenblatt's rule.

Weights are one array, as for the analog unit: a weight for each cue, and last the bias, which is
minus the threshold.
"""

import numpy as np

from miasuite.network.perceptron.analog import with_bias
from miasuite.support.arrays import Bools, Floats


def activity(weights: Floats, patterns: Bools) -> Floats:
    """Heaviside's step: 1 for each row of `patterns` whose net input passes the threshold."""
    return np.asarray(with_bias(patterns) @ weights > 0, dtype=np.float64)


def train(patterns: Bools, rewarded: Bools) -> Floats:
    """The weights (trial, weight) after each trial of `patterns` (trial, cue), starting from zero.

    An error adds the input to the weights, or takes it away. From zero, a rate changes nothing.
    """
    path = [np.zeros(patterns.shape[1] + 1)]
    for inputs, reward in zip(with_bias(patterns), rewarded, strict=True):
        path.append(path[-1] + (float(reward) - (inputs @ path[-1] > 0)) * inputs)
    return np.array(path[1:])
