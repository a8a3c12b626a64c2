"""A model's layers are found where it has them, and never where it has not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import pytest
from worlds import ROOT, SMALL_FONT, fits, state_counts

import miasuite
from miasuite import Display
from miasuite.comparison.draws.clamped import network_for_views
from miasuite.comparison.settling.course import course_of
from miasuite.comparison.settling.law import exact_settling
from miasuite.models import pymc_model
from miasuite.models.exact import layers
from miasuite.models.exact.layers import has_closed_form, layers_of
from miasuite.models.exact.word_posterior import marginals_of, posterior_of
from miasuite.models.simulation import can_simulate, simulate_paths
from miasuite.network.sampling import run_trials

WORLD = {"lexicon": {"ABC": 5, "ABD": 2, "CDA": 3, "DDB": 1}, "font": SMALL_FONT}
NOISY = {**WORLD, "letter_reliability": 0.8, "feature_reliability": 0.8}


def example(name):
    return f"{ROOT}/examples/models/{name}.py:model"


def by_potential(specification, display, gain=lambda display: 1.0, offset=0.0):
    """The standard model, with its features summed in NumPy."""
    agrees = specification.font.matrix == display.present[:, None]
    right = specification.feature_reliability
    each = (
        gain(display) * np.log(np.where(agrees, right, 1 - right))
        + offset * specification.font.matrix
    )
    fit = (each * display.observed[:, None]).sum(axis=-1)
    p_letter = pymc_model.letter_probabilities(specification)
    with pm.Model() as model:
        word = pm.Categorical("word", np.exp(specification.log_prior))
        spelling = pt.constant(specification.spellings)[word]
        letters = pm.Categorical("letters", pt.constant(p_letter)[spelling])
        pm.Potential("seen", pt.constant(fit)[np.arange(display.length), letters])
    return model


def fading(specification, display):
    return by_potential(specification, display, lambda shown: 1 / (1 + shown.observed.mean()))


def uneven(specification, display):
    return by_potential(specification, display, offset=0.5)


CASES = {name: example(name) for name in ("confusion", "position", "context", "crowding", "font")}
CASES |= {"potential": by_potential, "fading": fading}


@pytest.mark.parametrize("name", CASES)
def test_many_views_agree_with_the_model_read_in_full(name, rng):
    spec = miasuite.specification(3, model=CASES[name], temperature=0.7, **NOISY)
    assert (layers_of(spec) is not None) == (name in ("confusion", "position", "potential"))
    values = rng.integers(-1, 2, (2, 3, 3))
    many = marginals_of(spec, values)
    for view, *found in zip(values, *many, strict=True):
        one = posterior_of(spec, Display.from_values(view, SMALL_FONT))
        for ours, read in zip(found, (one.words, one.letters, one.log_evidence), strict=True):
            assert ours == pytest.approx(read, abs=1e-7)


@pytest.mark.parametrize("name", ["confusion", "position"])
def test_the_network_on_stacked_views_follows_each_views_exact_law(name, rng):
    spec = miasuite.specification(3, model=example(name), **NOISY)
    shown = [spec.display(text) for text in ("A_D", "[CD]DB")]
    draws = run_trials(network_for_views(spec), np.stack([d.values for d in shown]), 30_000, 2, rng)
    states = np.array(list(np.ndindex(4, 4, 4, 4)))
    laws = [exact_settling(posterior_of(spec, each)).law(2) for each in shown]
    chances = [np.exp(law.log_probability_of(states)) for law in laws]
    for place, part in enumerate((slice(30_000), slice(30_000, None))):
        counts = state_counts(spec, miasuite.Draws(draws.words[part], draws.letters[part]))
        assert [fits(counts, each) for each in chances] == [place == 0, place == 1]


@pytest.mark.parametrize("name", ["confusion", "context", "crowding"])
def test_stages_under_a_users_model_follow_its_law_and_not_one_out_of_step(name):
    spec = miasuite.specification(3, model=example(name), **NOISY)
    draws = miasuite.sample("AB_ 2 ABD 1 CDA 1", trials=60_000, model=spec.model, **NOISY).draws
    states = np.array(list(np.ndindex(4, 4, 4, 4)))
    for text, is_right in (("AB_ 2 ABD 1 CDA 1", True), ("AB_ 2 ABD 1 CDA 2", False)):
        law = miasuite.reference(spec, text)
        chances = np.exp(law.log_probability(states[:, 0], states[:, 1:]))
        assert fits(state_counts(spec, draws), chances) == is_right


def test_the_two_ways_to_an_exact_law_agree_through_stages():
    spec = miasuite.specification(3, **NOISY)
    stages = spec.stimulus("AB_ 2 ABD 1 CDA 2")
    ours, read = (course_of(each, stages) for each in (spec, replace(spec, model=by_potential)))
    for cycle in range(1, 6):
        assert read.distances(cycle) == pytest.approx(ours.distances(cycle), abs=1e-8)


def test_displays_are_drawn_from_the_model(rng):
    spec = miasuite.specification(3, model=example("crowding"), parameters={"share": 0.5}, **NOISY)
    first = simulate_paths(spec, 40_000, 0.0, rng).values[:, :2, 0] @ [2, 1]
    displays = [f"{{{a}??}}{{{b}??}}_" for a in "01" for b in "01"]
    for each, is_right in ((spec, True), (spec.standard, False)):
        evidence = np.exp([posterior_of(each, text).log_evidence for text in displays])
        assert fits(np.bincount(first), evidence) == is_right


@pytest.mark.parametrize("model", [fading, uneven])
def test_a_model_that_generates_no_features_is_not_simulated(model):
    assert can_simulate(miasuite.specification(3, model=by_potential, **NOISY))
    with pytest.raises(miasuite.InputError, match="no displays can be drawn"):
        miasuite.simulate(trials=2, model=model, **NOISY)


def test_an_edit_to_the_declared_model_reaches_a_fit(monkeypatch):
    trials = pd.DataFrame({"display": ["A_D", "_D_", "A_D"], "response": ["ABD", "DDB", "ABC"]})

    def fitted_and_exact():
        layers._standard_layers.cache_clear()
        found = miasuite.fit(trials, "frequency", lapse=0.0, **NOISY).fits["frequency"].elpd
        rows = trials.itertuples(index=False)
        return found, sum(np.log(miasuite.posterior(d, **NOISY).words[word]) for d, word in rows)

    before, _ = fitted_and_exact()
    edited = np.array([[0.7, 0.2, 0.05, 0.05], [0.1, 0.6, 0.2, 0.1], *[[0.25] * 4] * 3])
    with monkeypatch.context() as patch:
        patch.setattr(pymc_model, "letter_probabilities", lambda _: edited)
        after, exact = fitted_and_exact()
        assert not has_closed_form(miasuite.specification(3, **WORLD))
    layers._standard_layers.cache_clear()
    assert after == pytest.approx(exact) != pytest.approx(before, abs=0.05)


def odd_on(text):
    def model(specification, display):
        return by_potential(specification, display, lambda shown: 1 - (shown.text == text) / 2)

    return model


def test_a_model_with_a_rule_for_a_letter_alone_is_read_on_each_view():
    def model(specification, display):
        gain = 1 - (display.observed.any(axis=1).sum() == 1 and display.observed.sum() == 3) / 2
        return by_potential(specification, display, lambda _: gain)

    row = miasuite.run(["__D"], hide=1e-9, trials=2, exact_only=True, model=model, **NOISY).table
    words = miasuite.posterior("__D", model=model, **NOISY).words
    assert row["exact_probability"].item() == pytest.approx(max(words.values()))


@pytest.mark.parametrize(
    "call",
    [
        lambda items, **given: miasuite.run(items, hide=0.1, trials=2, exact_only=True, **given),
        lambda items, **given: miasuite.simulate(items=items, sampler="exact", **given),
        lambda items, **given: miasuite.fit(items, "frequency", lapse=0.0, **given),
    ],
)
def test_a_model_with_a_rule_for_one_item_is_refused_many_views(call):
    items = pd.DataFrame({"display": ["ABD", "C_A"], "response": ["ABD", "CDA"]})
    with pytest.raises(miasuite.InputError, match="treats C_A by another rule"):
        call(items, model=odd_on("C_A"), **NOISY)


def test_a_model_that_is_the_standard_one_at_some_reliabilities_is_fitted_as_itself():
    def capped(specification, display):
        right = min(specification.feature_reliability, 0.75)
        return by_potential(replace(specification, feature_reliability=right), display)

    trials = pd.DataFrame({"display": "ABD", "response": ["ABD", "ABC"]})
    found = miasuite.fit(trials, "frequency", lapse=0.0, model=capped, **NOISY).fits["frequency"]
    words = miasuite.posterior("ABD", model=capped, **NOISY).words
    assert found.elpd == pytest.approx(np.log(words["ABD"] * words["ABC"]))


def test_a_model_that_reads_the_temperature_is_one_model(rng):
    def model(specification, display):
        return by_potential(specification, display, lambda _: specification.temperature)

    spec, view = miasuite.specification(3, model=model, temperature=3, **NOISY), "A_D"
    many = marginals_of(spec, spec.display(view).values[None])
    assert many.words[0] == pytest.approx(posterior_of(spec, view).words)


def test_a_kept_specification_follows_its_models_data():
    gains = [1.0]
    spec = miasuite.specification(
        3, model=lambda s, d: by_potential(s, d, lambda _: gains[0]), **NOISY
    )
    before, gains[0] = miasuite.reference(spec, "DDB").words, 0.0
    assert miasuite.reference(spec, "DDB").words == pytest.approx(np.exp(spec.log_prior)) != before
    with pytest.raises(miasuite.InputError, match="gives the standard model"):
        miasuite.pymc_model(spec, "DDB")
