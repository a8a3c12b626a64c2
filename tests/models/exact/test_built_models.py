"""A built model with no display arrays answers only for the display that it was built on."""

import numpy as np
import pytest

import miasuite
from miasuite import InputError
from miasuite.models.backend import without_c_compiler

SPECIFICATION = miasuite.specification(3, lexicon="figure8-unequal")
FIRST, SECOND = "{1?????????????}__", "{?1????????????}__"


def built(text, form):
    display = SPECIFICATION.display(text)
    seen, present = display.observed, display.present
    with without_c_compiler():
        import pymc as pm
        import pytensor.tensor as pt

        with pm.Model() as model:
            word = pm.Categorical("word", np.exp(SPECIFICATION.log_prior))
            p_letter = np.where(np.eye(26), 0.95, 0.05 / 25)[SPECIFICATION.spellings]
            letters = pm.Categorical("letters", pt.constant(p_letter)[word])
            p = pt.constant(np.where(SPECIFICATION.font.matrix, 0.95, 0.05))[letters]
            if form == "whole":
                pm.Bernoulli("features", pt.where(seen, p, np.float64(0.5)), observed=present)
            else:
                pm.Bernoulli(form, p[seen], observed=present[seen])
    return model


@pytest.mark.parametrize("form", ["features", "whole"])
@pytest.mark.parametrize(
    ("own", "other"), [("E__", "_E_"), ("FOX", "FO_"), ("FO_", "HO_"), (FIRST, SECOND)]
)
def test_another_display_is_refused(form, own, other):
    model = built(own, form)
    expected = miasuite.reference(SPECIFICATION, own).words
    assert miasuite.reference(SPECIFICATION, own, model).words == pytest.approx(expected)
    with pytest.raises(InputError, match="features are not those of"):
        miasuite.reference(SPECIFICATION, other, model)


def test_so_is_evidence_that_cannot_be_told():
    with pytest.raises(InputError, match="cannot be shown to be"):
        miasuite.reference(SPECIFICATION, "HEX", built("FOX", "seen"))
