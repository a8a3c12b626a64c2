"""A user's library settings change no fit."""

import numpy as np
import pytest

from miasuite.comparison.draws.arviz_adapter import az
from miasuite.studies.fit.loo import psis_loo


@pytest.mark.skipif(not az.__version__.startswith("0."), reason="ArviZ 1 has one scale")
def test_the_scale_of_arviz_is_ignored(rng):
    log_likelihood = rng.normal(-1, 0.1, (2, 200, 3))
    expected = psis_loo(log_likelihood, 1.0).pointwise
    with az.rc_context({"stats.ic_scale": "deviance"}):
        np.testing.assert_array_equal(psis_loo(log_likelihood, 1.0).pointwise, expected)
