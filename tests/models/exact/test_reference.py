from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from worlds import SMALL_FONT, fits, path_table, small_problems, state_counts

import miasuite
from miasuite import Lexicon, Network, Specification
from miasuite.models import pymc_model
from miasuite.models.exact.word_posterior import marginals_of
from miasuite.models.simulation import simulate_paths

SMALL = Specification(
    Lexicon.from_counts({"AB": 5, "CB": 2, "DA": 1}), font=SMALL_FONT, letter_reliability=0.7
)


def all_states(paths, strings):
    return np.repeat(np.arange(len(paths)), len(strings)), np.tile(strings, (len(paths), 1))


@given(small_problems())
def test_the_reference_equals_brute_force(problem):
    spec, display = problem
    paths, strings = path_table(spec, display)
    tempered = paths ** (1 / spec.temperature)
    joint = tempered / tempered.sum()
    letters = [np.bincount(column, joint.sum(axis=0)) for column in strings.T]

    reference = miasuite.reference(spec, display)
    log_joint = reference.log_probability(*all_states(paths, strings))
    np.testing.assert_allclose(np.exp(log_joint), joint.ravel(), rtol=1e-10)
    np.testing.assert_allclose(reference.words, joint.sum(axis=1), rtol=1e-10)
    np.testing.assert_allclose(reference.letters, letters, rtol=1e-10)
    assert reference.log_evidence == pytest.approx(np.log(tempered.sum()), abs=1e-10)
    mean = joint.ravel() @ log_joint
    sd = np.sqrt(joint.ravel() @ (log_joint - mean) ** 2)
    assert reference.law.log_probability_moments() == pytest.approx((mean, sd), abs=1e-9)

    batch = marginals_of(spec, np.stack([np.zeros_like(display.values), display.values]))
    np.testing.assert_allclose(batch.words[1], joint.sum(axis=1), rtol=1e-10)
    np.testing.assert_allclose(batch.letters[1], letters, rtol=1e-10)
    assert batch.log_evidence[1] == pytest.approx(np.log(tempered.sum()), abs=1e-10)


@given(small_problems())
def test_goodness_is_the_log_path_probability(problem):
    spec, display = problem
    paths, strings = path_table(spec, display)
    network, states = Network.from_specification(spec), all_states(paths, strings)
    expected = np.log(paths).ravel()
    np.testing.assert_allclose(
        network.goodness(network.bottom_up(display.values), *states), expected
    )
    np.testing.assert_allclose(miasuite.reference(spec, display).goodness(*states), expected)


def test_exact_draws_follow_the_joint(rng):
    spec = replace(SMALL, temperature=2.0)
    paths = path_table(spec, spec.display("[AC]_"))[0] ** 0.5
    draws = miasuite.reference(spec, "[AC]_").draw(50_000, rng)
    assert fits(state_counts(spec, draws), paths / paths.sum())


def test_changing_the_pymc_model_changes_the_reference():
    import pymc as pm
    import pytensor.tensor as pt

    # Letters that depend on word and position in a way that no specification can express.
    table = np.random.default_rng(1).dirichlet(np.ones(4), size=(3, 2))
    prior, p_feature = np.array([0.1, 0.2, 0.7]), np.where(SMALL_FONT.matrix, 0.9, 0.3)
    with pm.Model() as changed:
        values, observed = (
            pm.Data("values", np.zeros((2, 3), int)),
            pm.Data("observed", np.ones((2, 3), int)),
        )
        word = pm.Categorical("word", p=prior)
        letters = pm.Categorical("letters", p=pt.constant(table)[word])
        pm.Bernoulli(
            "features", p=pt.where(observed, pt.constant(p_feature)[letters], 0.5), observed=values
        )

    seen = np.where(SMALL_FONT.matrix[0], p_feature, 1 - p_feature).prod(axis=1)
    expected = prior * (table[:, 0] @ seen)
    words = miasuite.reference(SMALL, "A_", changed).words
    np.testing.assert_allclose(words, expected / expected.sum())
    assert np.abs(words - miasuite.reference(SMALL, "A_").words).max() > 0.1


def test_the_usual_reference_is_read_from_the_pymc_model(monkeypatch):
    spec = replace(SMALL, feature_reliability=0.8123)  # not one that is cached
    monkeypatch.setattr(pymc_model, "feature_probabilities", lambda _: np.full((4, 3), 0.5))
    np.testing.assert_allclose(miasuite.reference(spec, "DA").words, [5 / 8, 2 / 8, 1 / 8])


def test_the_model_has_named_dims_and_simulates(rng):
    dims = miasuite.pymc_model(SMALL).named_vars_to_dims
    assert tuple(dims["features"]) == ("position", "feature")
    simulated = simulate_paths(SMALL, 3000, 0.25, rng)
    assert fits(state_counts(SMALL, simulated), path_table(SMALL, SMALL.display("__"))[0])
    agrees = simulated.values == SMALL_FONT.matrix[simulated.letters]
    hidden = simulated.values == -1
    counts = [hidden.sum(), agrees.sum(), (~hidden & ~agrees).sum()]
    assert fits(counts, [0.25, 0.75 * 0.95, 0.75 * 0.05])


@pytest.mark.parametrize(
    (
        "display",
        "reliabilities",
        "log_evidence",
        "word",
        "second_letter",
        "kl",
        "distance",
        "needed",
    ),
    [
        (
            "WOR[RK]",
            (0.95, 0.95),
            -8.591270323,
            ("WORK", 0.9980927612),
            ("O", 0.9997464139),
            0.0039,
            0.003177,
            8,
        ),
        (
            "[FH][EO]A[RT]",
            (0.95, 0.95),
            -7.833210425,
            ("HEAR", 0.814396052),
            ("E", 0.9863833918),
            1.345048,
            0.532172,
            173,
        ),
        (
            "XQZJ",
            (0.95, 0.95),
            -25.90594261,
            ("YOUR", 0.2154612835),
            ("O", 0.7777171882),
            0.130184,
            0.224454,
            21,
        ),
        (
            "____",
            (0.95, 0.95),
            -0.0,
            ("THAT", 0.06057205813),
            ("H", 0.2068511318),
            0.31845,
            0.291073,
            785,
        ),
        (
            "T_ME",
            (0.8, 0.7),
            -20.32799589,
            ("TIME", 0.8058951425),
            ("I", 0.6514589285),
            0.289396,
            0.269618,
            40,
        ),
    ],
)
def test_posterior_and_settle_equal_independent_results(
    display, reliabilities, log_evidence, word, second_letter, kl, distance, needed
):
    """The posteriors are pyAgrum 3.3.1's, and the distances at cycle 5 were calculated apart from
    this code. Both used pyspellchecker 0.9.1's counts, in a list that differs from ours in four
    words."""
    ours = miasuite.specification(4).lexicon
    counts = dict(zip(ours.words, ours.counts, strict=True))
    counts = {key: n for key, n in counts.items() if key not in ("RAPE", "PANS", "DIBS", "HOTS")}
    model = dict(zip(("letter_reliability", "feature_reliability"), reliabilities, strict=True))
    model["lexicon"] = counts | {"CRAP": 53232, "SHAG": 4318, "BOOB": 3735, "TURD": 2823}
    posterior, settled = (
        miasuite.posterior(display, **model),
        miasuite.settle(display, cycles=5, **model),
    )
    assert posterior.log_evidence == pytest.approx(log_evidence, abs=1e-8)
    found = posterior.words[word[0]], posterior.letters[1][second_letter[0]]
    assert found == pytest.approx((word[1], second_letter[1]), abs=1e-9)
    assert (settled.kl[4], settled.total_variation[4]) == pytest.approx((kl, distance), abs=1e-6)
    assert settled.cycles_needed == needed


@pytest.mark.parametrize("temperature", [0.01, 0.05])
def test_a_batch_survives_low_temperatures(temperature):
    spec = miasuite.specification(4, temperature=temperature)
    shown = [spec.display(text) for text in ("TIME", "XQZJ", "_A_E")]
    batch = marginals_of(spec, np.stack([display.values for display in shown]))
    for i, display in enumerate(shown):
        reference = miasuite.reference(spec, display)
        np.testing.assert_allclose(batch.words[i], reference.words, atol=1e-10)
        np.testing.assert_allclose(batch.letters[i], reference.letters, atol=1e-10)
        assert batch.log_evidence[i] == pytest.approx(reference.log_evidence)
