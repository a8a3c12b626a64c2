"""A Bayes factor is given only between evidences that are probabilities over displays."""

import numpy as np
import pytest

import miasuite
from miasuite import Font
from miasuite.models.backend import without_c_compiler
from miasuite.reports.priors import priors_page

with without_c_compiler():
    import pymc as pm
    import pytensor.tensor as pt

FONT = Font("three", tuple("ABC"), ("x", "y"), ((True, False), (False, True), (True, True)))
WORLD = {"lexicon": {"AB": 3, "CC": 2, "BA": 1}, "font": FONT}
SHOWN = "A{?1}"


def written(observe):
    """The standard model, with its features observed by `observe(p, present)`."""

    def model(specification, display):
        p_letter = np.where(np.eye(3), 0.95, 0.025)
        with pm.Model() as built:
            word = pm.Categorical("word", np.exp(specification.log_prior))
            spelling = pt.constant(specification.spellings)[word]
            letters = pm.Categorical("letters", pt.constant(p_letter)[spelling])
            p = pt.constant(np.where(FONT.matrix, 0.95, 0.05))[letters]
            observe(p[display.observed], display.present[display.observed])
        return built

    return model


def declared(p, present):
    pm.Bernoulli("features", p, observed=present)


def potential(constant):
    return lambda p, present: pm.Potential(
        "seen", pt.log(pt.where(present, p, 1 - p)).sum() + constant(present)
    )


def with_a_coin(p, present):
    declared(p, present)
    pm.Bernoulli("coin", 0.001, observed=1)


def built(observe):
    specification = miasuite.specification(2, **WORLD)
    return written(observe)(specification, specification.display(SHOWN))


def study_of(model, **options):
    models = {"ours": "standard", "theirs": model}
    return miasuite.priors(SHOWN, model=models, trials=100, cycles=1, **WORLD, **options)


@pytest.mark.parametrize(
    "model",
    [
        lambda: written(potential(lambda _: 7.0)),
        lambda: written(with_a_coin),
        lambda: built(declared),
    ],
    ids=["a potential", "another observation", "built"],
)
def test_the_standard_model_in_another_form_ties_with_itself(model):
    ours, theirs = study_of(model()).results
    assert theirs.log_bayes_factor == pytest.approx(0, abs=1e-9)
    assert theirs.normalised_log_evidence == pytest.approx(ours.log_evidence)
    plain = miasuite.posterior(SHOWN, model=model(), **WORLD)
    assert theirs.log_evidence == plain.log_evidence
    assert "not normalised" in str(plain)


@pytest.mark.parametrize(
    ("model", "options", "reason"),
    [
        (lambda: written(potential(lambda seen: 3.0 * len(seen))), {}, "up to a constant"),
        (lambda: written(potential(lambda seen: 1.0 * (len(seen) > 1))), {}, "up to a constant"),
        (lambda: written(lambda p, seen: declared(p[:2], seen[:2])), {}, "does not add up"),
        (lambda: built(with_a_coin), {}, "cannot be shown another"),
        (lambda: written(declared), {"temperature": 2}, "temperature other than 1"),
    ],
    ids=["each feature", "one feature", "a feature ignored", "built", "tempered"],
)
def test_there_is_none_where_an_evidence_is_not_normalised(model, options, reason):
    study = study_of(model(), **options)
    theirs = study.results[1]
    assert (theirs.log_bayes_factor, theirs.normalised_log_evidence) == (None, None)
    assert {pair.bayes_factor for pair in study.displays[0].pairs} == {None}
    assert reason in theirs.not_normalised
    assert reason in priors_page(study)
