"""The papers' other networks, each held to the PyMC reference or to its own equations."""

import math
import subprocess
import sys
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit
from worlds import SMALL_FONT, fits, problem_of, state_counts

from miasuite.comparison.judge.verdict import judge
from miasuite.models.display import Display
from miasuite.models.exact.word_posterior import posterior_of
from miasuite.models.lexicon import Lexicon
from miasuite.models.specification import Specification
from miasuite.network import mia
from miasuite.network.units import softmax
from miasuite.network.variants import (
    bayes_units,
    boltzmann,
    changing,
    ia1981,
    ia_kernel,
    ia_noisy,
    random_order,
    winner_take_all,
)
from miasuite.network.variants.boltzmann_bounds import CERTAIN, rough_weights
from miasuite.network.variants.boltzmann_weights import Machine, goodness, machine_of
from miasuite.network.variants.catalogue import METHODS, SAMPLERS
from miasuite.network.weights import Network
from miasuite.studies.claims import machine, units
from miasuite.studies.claims.deterministic import generated_model
from miasuite.studies.design.world import World
from miasuite.support.errors import InputError

SMALL = machine.small_model()
SHOWN = SMALL.display("{1?}{?1}")
WORDS = Specification(
    Lexicon.from_counts({"WORK": 90, "WORD": 40, "WEAK": 5, "FORK": 2, "TIME": 300})
)
GENERATED = [generated_model(length, np.random.default_rng(length)) for length in (1, 3, 6)]
STOCHASTIC = ["annealed", "random-order", "build-up", "boltzmann", "ia-input-noise", "ia-net-noise"]
# A right sampler fails a test of fit once in a million seeds.
ALPHA = 1e-6


def fit(choices, probabilities):
    counts = np.bincount(choices, minlength=len(probabilities))
    return stats.chisquare(counts, len(choices) * np.asarray(probabilities)).pvalue


@pytest.mark.parametrize(
    ("example", "expected", "ways"),
    [(units.LONG_HAIR, 8 / 11, 4), (units.LETTER, 19 / 21, 3), (units.MISSING, 361 / 723, 3)],
)
def test_bayes_by_formula_by_units_and_by_pymc(example, expected, ways):
    found = [p for p in units.answers(example).values() if p is not None]
    assert found == pytest.approx([expected] * ways, abs=1e-12)


def test_the_public_pool_keeps_its_module_and_its_arguments():
    given = {"prior": np.full(2, 0.5), "likelihood": np.array([[0.8], [0.2]]), "given": np.ones(1)}
    assert bayes_units.softmax_pool(**given, temperature=2) == pytest.approx([2 / 3, 1 / 3])


def test_a_zero_likelihood_matters_only_when_its_evidence_is_given():
    prior, likelihood = np.array([0.5, 0.5]), np.array([[0.0, 0.8], [0.0, 0.2]])
    assert bayes_units.softmax_pool(prior, likelihood, np.array([0, 1])) == pytest.approx(
        [0.8, 0.2]
    )
    for way in (bayes_units.bayes_formula, bayes_units.softmax_pool, bayes_units.logistic_unit):
        with pytest.raises(InputError, match="impossible"):
            way(prior, likelihood, np.array([1, 0]))


@pytest.mark.parametrize("temperature", [1, 2])
def test_extreme_value_noise_is_the_softmax_and_gaussian_noise_only_near_it(temperature, rng):
    net = np.log([0.6, 0.3, 0.08, 0.02])
    expected = np.exp(net / temperature) / np.exp(net / temperature).sum()
    for rule in (bayes_units.match, winner_take_all.with_extreme_value_noise):
        assert fit(rule(net, 200_000, rng, temperature), expected) > ALPHA
    gaussian = winner_take_all.with_gaussian_noise(net, 200_000, rng, temperature)
    assert fit(gaussian, expected) < ALPHA
    assert np.bincount(gaussian) / 200_000 == pytest.approx(expected, abs=0.05)


@given(st.sampled_from(GENERATED), st.sampled_from([0.01, 1.0, 3.0]), st.integers(0, 2**32))
def test_the_exact_procedures_equal_the_reference(model, temperature, seed):
    model = replace(model, temperature=temperature)
    display = Display.from_values(np.random.default_rng(seed).integers(-1, 2, (model.length, 14)))
    reference = posterior_of(model, display)
    for name in ("unidirectional", "pearl"):
        found = METHODS[name](model, display)
        np.testing.assert_allclose(found.words, reference.law.words, rtol=0, atol=1e-10)
        np.testing.assert_allclose(found.letters, reference.law.letters, rtol=0, atol=1e-10)
        assert found.log_evidence == pytest.approx(reference.log_evidence, abs=1e-10)


def test_double_counting_multiplies_the_evidence_in_again():
    # One position, and each word a letter: the words then hold the letter's own evidence.
    model = Specification(
        Lexicon.from_counts({"A": 1, "B": 1}),
        font=SMALL.font,
        letter_reliability=1 - 1e-12,
        feature_reliability=0.8,
    )
    for cycles in (1, 2, 5):
        letters = METHODS["double-counting"](model, "{1?}", cycles=cycles).letters[0]
        assert letters[0] / letters[1] == pytest.approx(4.0 ** (cycles + 1), rel=1e-6)


def test_continuous_activations_are_exact_only_when_one_unit_is_on_in_the_sending_pool():
    sure = replace(WORDS, feature_reliability=1 - 1e-12)
    for text, exact in (("WORK", True), ("WOR[RK]", False)):
        found, right = (METHODS[name](sure, text).words for name in ("continuous", "pearl"))
        assert np.allclose(found, right, rtol=1e-6, atol=0) == exact
    # With K and R half on, WORK gets the mean of two logs, where WORD gets the lesser.
    work, word = (found[WORDS.lexicon.index[w]] for w in ("WORK", "WORD"))
    assert work / word == pytest.approx(90 / 40 * np.sqrt(0.95 / 0.002))


def plain_1981(lexicon, font, display, cycles):
    """The model's equations, unit by unit, with nothing shared with the network's code."""
    top = math.log(max(lexicon.counts) + 1)
    rest = {
        w: 0.05 * math.log10(math.log(c + 1) / top)
        for w, c in zip(lexicon.words, lexicon.counts, strict=True)
    }
    letters = [(p, c) for p in range(display.length) for c in font.letters]
    rest |= dict.fromkeys(letters, 0.0)
    a, average = dict(rest), dict(rest)
    for _ in range(cycles):
        sent, net = {unit: max(value, 0) for unit, value in a.items()}, {}
        for w in lexicon.words:
            net[w] = sum(sent[p, c] * (0.07 if w[p] == c else -0.04) for p, c in letters)
            net[w] -= sum(0.21 * sent[other] for other in lexicon.words if other != w)
        for p, c in letters:
            pairs = zip(display.values[p], font.patterns[font.index[c]], strict=True)
            net[p, c] = sum(0.005 if seen == own else -0.15 for seen, own in pairs if seen >= 0)
            net[p, c] += sum(0.3 * sent[w] for w in lexicon.words if w[p] == c)
        for unit, n in net.items():
            change = n * (1 - a[unit]) if n > 0 else n * (a[unit] + 0.2)
            a[unit] = min(1, max(-0.2, a[unit] + change - 0.07 * (a[unit] - rest[unit])))
            average[unit] += 0.05 * (a[unit] - average[unit])
        yield dict(a), dict(average)


@pytest.mark.parametrize("text", ["WOR[RK]", "_O.K"])
def test_the_1981_model_follows_its_equations(text):
    display = WORDS.display(text)
    expected, averages = zip(*plain_1981(WORDS.lexicon, WORDS.font, display, 40), strict=True)
    for a, (words, letters) in zip(expected, ia1981.activations(WORDS, display), strict=False):
        assert [*words, *letters.ravel()] == pytest.approx(list(a.values()), abs=1e-12)
    response = METHODS["ia-1981"](replace(WORDS, temperature=2), display)
    words = np.exp([20 / 2 * averages[-1][w] for w in WORDS.words])
    last = np.exp([10 / 2 * averages[-1][3, c] for c in WORDS.font.letters])
    assert response.words == pytest.approx(words / words.sum())
    assert response.letters[3] == pytest.approx(last / last.sum())


def test_the_1981_model_gives_the_reference_trace():
    # WORK, WORD, WEAK, and K, R, D in the last position, by cycle. From the project's reference
    # trace of WOR[RK], computed apart from this code on the 1,200 commonest four-letter words of
    # pyspellchecker 0.9.1 (MIT). The built-in list differs in four words that never become active.
    expected = {
        1: [-0.00412202, -0.00617309, -0.00979978, 0.05000000, 0.05000000, -0.20000000],
        5: [0.09509210, 0.03598216, -0.01915755, 0.23164407, 0.19686884, -0.18887284],
        10: [0.32494809, 0.06340986, -0.06332653, 0.46788378, 0.30067234, -0.18872024],
        20: [0.69062454, 0.01094659, -0.11892480, 0.75782601, 0.38436213, -0.18884676],
        40: [0.74780789, -0.06142326, -0.13172793, 0.79663367, 0.41416104, -0.18888889],
    }
    model, display = problem_of(World(), "WOR[RK]")
    course = list(islice(ia1981.activations(model, display), 40))
    for cycle, row in expected.items():
        words, letters = course[cycle - 1]
        found = [
            *(words[model.lexicon.index[w]] for w in ("WORK", "WORD", "WEAK")),
            *(letters[3, model.font.index[c]] for c in "KRD"),
        ]
        assert found == pytest.approx(row, abs=1e-6)


@pytest.mark.parametrize("variant", ["input_noise", "net_noise"])
def test_without_noise_the_variants_choose_the_1981_model_s_most_active_units(variant, rng):
    display = WORDS.display("WOR[RK]")
    words, letters = next(islice(ia1981.activations(WORDS, display), 19, None))
    draws = ia_noisy.sample(WORDS, display, 50, rng, cycles=20, **{variant: 0})
    assert (draws.words == words.argmax()).all() and (draws.letters == letters.argmax(axis=1)).all()
    # Before any feedback K and R tie, and neither may be favoured for its place in the alphabet.
    tied = ia_noisy.sample(WORDS, display, 2_000, rng, cycles=1, **{variant: 0}).letters[:, 3]
    assert fit((tied == WORDS.font.index["K"]).astype(int), [0.5, 0.5]) > ALPHA


def numpy_streams(streams):
    sources = [np.random.SFC64() for _ in streams.T]
    for source, state in zip(sources, streams.T, strict=True):
        source.state = source.state | {"state": {"state": state.copy()}}
    return sources


@pytest.mark.parametrize(("length", "feedback"), [(1, True), (4, True), (4, False), (9, True)])
@pytest.mark.parametrize("deviation", [0, 0.14])
def test_trials_side_by_side_are_the_plain_cycle_with_numpy_s_random_numbers(
    length, feedback, deviation, rng
):
    spellings = rng.choice(list("ABC"), (30, length))
    counts = {"".join(row): count for count, row in enumerate(spellings, 1)}
    wiring = ia1981.wiring_of(replace(SMALL, lexicon=Lexicon.from_counts(counts)), feedback)
    trials, values = 19, rng.normal(0, deviation, 2**16).astype(np.float32)
    state = ia_kernel.trials_at_rest(wiring, trials)
    noise = ia_kernel.noise_of(values if deviation else values[:0], trials, rng)
    sources = numpy_streams(noise.streams)
    outside = rng.normal(0.05, 0.1, state.letters.shape).astype(np.float32)

    def noise_for(layer):
        steps = -(-len(layer) // len(noise.drawn))
        picks = np.column_stack([source.random_raw(steps) for source in sources]).view(np.uint16)
        return values[picks.reshape(-1, trials)[: len(layer)].T].astype(float)

    plain = ia1981.at_rest(wiring, trials)
    for _ in range(12):
        to_letters = (noise_for(state.letters) + outside.T).reshape(plain.letters.shape)
        net = map(np.ascontiguousarray, (noise_for(state.words), to_letters))
        ia1981.cycle(wiring, plain, ia1981.Activations(*net))
    for cycles in (5, 7):
        ia_kernel.run(wiring, state, outside, noise, cycles)
    assert (plain.words > 0.05).any()
    # Single precision rounds to 6e-8 a step, and the competition between words magnifies that.
    np.testing.assert_allclose(state.words.T, plain.words, rtol=0, atol=1e-4)
    np.testing.assert_allclose(
        state.letters.T, plain.letters.reshape(trials, -1), rtol=0, atol=1e-4
    )


def test_ties_are_broken_apart_in_each_pool_and_trial(rng):
    pools = np.broadcast_to(np.array([1.0, 0.5, 1.0, 1.0])[:, None, None], (4, 2, 9_000))
    first, second = np.searchsorted([0, 2, 3], winners := ia_noisy.most_active(pools, rng))
    assert (winners != 1).all() and fit(3 * first + second, [1 / 9] * 9) > ALPHA


@pytest.mark.parametrize("variant", ["input_noise", "net_noise"])
def test_the_noise_has_the_stated_size(variant, rng):
    # After one cycle the larger net input leads. A, C fit {1?} and B trails them by 0.155.
    draws = ia_noisy.sample(
        replace(SMALL, temperature=2),
        SMALL.display("{1?}_"),
        20_000,
        rng,
        cycles=1,
        **{variant: 0.05},
    )
    b_wins = stats.norm.expect(lambda z: stats.norm.cdf(z - 0.155 / 0.1) ** 2)
    assert fit((draws.letters[:, 0] == 1).astype(int), [1 - b_wins, b_wins]) > ALPHA


def test_input_noise_stays_for_the_trial_and_net_noise_averages_out(rng):
    def b_wins(variant):
        draws = ia_noisy.sample(
            SMALL, SMALL.display("{1?}_"), 5_000, rng, cycles=20, **{variant: 0.1}
        )
        return np.mean(draws.letters[:, 0] == 1)

    assert b_wins("input_noise") > 2 * b_wins("net_noise")


@pytest.mark.parametrize("name", ["annealed", "random-order", "build-up", "boltzmann"])
def test_a_bayesian_variant_matches_the_tempered_joint_and_not_another(name, rng):
    model = replace(SMALL, temperature=1.3, nonword_probability=0.2)
    draws = SAMPLERS[name](model, SHOWN, 30_000, rng, cycles=40)
    for temperature, verdict in ((1.3, "match"), (1.0, "mismatch")):
        law = posterior_of(replace(model, temperature=temperature), SHOWN).law
        assert judge(law, draws, 0.004, rng).verdict == verdict


def test_in_random_order_any_number_of_letter_pools_is_as_likely_between_word_updates(rng):
    picked = random_order.picked_before_the_word(50_000, 4, rng)
    assert fit(picked.sum(axis=1), [0.2] * 5) > ALPHA


@pytest.mark.parametrize(
    ("is_plain", "reliability", "cycles"),
    [(True, 0.7, 2), (False, 0.7, 1), (False, 0.7, 2), (False, 0.95, 9), (False, 0.9996, 300)],
)
def test_random_order_follows_the_law_of_single_updates(is_plain, reliability, cycles, rng):
    # The higher reliabilities bring in the engine's loop for quiet cycles, and its drawn waits.
    lexicon = Lexicon.from_counts({"AA": 1, "AB": 2, "BB": 3, "CD": 9})
    model = Specification(
        lexicon, font=SMALL_FONT, letter_reliability=reliability, nonword_probability=0.1
    )
    network, display = Network.from_specification(model), model.display("_[AB]")
    bottom_up, strings = network.bottom_up(display.values), np.array(list(np.ndindex(4, 4)))
    pools = mia.letter_probabilities(network, bottom_up, np.arange(len(model.words)))
    # Each update goes to the first letter pool, the second or, ending the cycle, the word pool.
    same = strings[:, None] == strings
    letter_update = sum(pools[:, None, p, strings[:, p]] * same[..., 1 - p] for p in (0, 1))
    until_the_word = np.linalg.inv(np.eye(16) - letter_update / 3) / 3
    letters = softmax(bottom_up)[[0, 1], strings].prod(axis=1)
    up = mia.word_probabilities(network, strings)
    for _ in range(cycles):
        joint = np.einsum("s,sw,wst->wt", letters, up, until_the_word)
        letters = joint.sum(axis=0)
    if is_plain:
        draws = random_order.cycle_by_cycle(network, display, 200_000, cycles, rng)
    else:
        draws = random_order.sample(model, display, 200_000, rng, cycles=cycles)
    assert fits(state_counts(model, draws), joint)


@given(st.integers(1, 5_000))
def test_the_stages_use_every_cycle_and_end_with_the_model_itself(cycles):
    shares, lengths = zip(*changing.stages(cycles), strict=True)
    assert sum(lengths) == cycles and min(lengths) > 0
    assert list(shares) == sorted(shares) and shares[-1] == 1


def test_the_schedules_start_hot_and_blind():
    network = Network.from_specification(replace(SMALL, temperature=0.5))
    assert [changing.cooled(network, share).temperature for share in (0, 0.5, 1)] == [2, 1, 0.5]
    assert not changing.dimmed(network, 0).bottom_up(SHOWN.values).any()


@pytest.mark.parametrize("temperature", [0.5, 1.0])
def test_the_boltzmann_machine_s_valid_states_have_the_posterior_s_ratios(temperature):
    model = replace(SMALL, temperature=temperature)
    law = posterior_of(model, SHOWN).law
    all_off = []
    for constants in (np.zeros(3), None, np.array([9.0, 3.0, 5.0])):
        found = machine.valid_states(machine_of(model, SHOWN, constants))
        exact = law.log_probability(found.words, found.letters)
        assert len(exact) == 36 and np.ptp(found.log_probability - exact) < 1e-10
        all_off.append(found.all_off)
    assert all_off[0] > 10 * max(all_off[1:])


def test_the_boltzmann_machine_is_in_a_valid_state_as_often_as_enumeration_says(rng):
    small = machine_of(SMALL, SHOWN)
    valid = np.exp(machine.valid_states(small).log_probability).sum()
    seen = next(boltzmann.looks(small, rough_weights(small), 50, rng, most=5_000))
    assert fit((seen[:, 0] >= 0).astype(int), [1 - valid, valid]) > ALPHA


def test_skipped_updates_leave_the_boltzmann_machine_s_early_law_as_it_is(rng):
    # Words that can never come on make most updates idle, so that they are skipped.
    small, idle, updates, runs = machine_of(SMALL, SHOWN), 90, 150, 10_000
    padded = small._replace(
        word_bias=np.append(small.word_bias, [-np.inf] * idle),
        letter_word=np.pad(small.letter_word, ((0, 0), (0, 0), (0, idle))),
    )
    rough = rough_weights(padded)
    start, bits = boltzmann.first_state(padded, rough, rng), 2 ** np.arange(10)
    live, states = np.r_[:4, -6:0], np.arange(1024)[:, None]
    on = states & bits > 0
    good = goodness(small, on[:, :4], on[:, 4:].reshape(-1, 2, 3))
    flips = expit(good[states ^ bits] - good[:, None]) / len(start.on)
    law = np.eye(1024)[start.on[live] @ bits]
    for _ in range(updates):
        moved = law[:, None] * flips
        law += np.bincount((states ^ bits).ravel(), moved.ravel()) - moved.sum(axis=1)
    ends = np.empty(runs, dtype=int)
    for run in range(runs):
        state = boltzmann.MachineState(*map(np.copy, start))
        boltzmann.update(padded, rough, state, updates, rng)
        ends[run] = state.on[live] @ bits
    cells = np.unique(np.where(law * runs > 10, states[:, 0], -1), return_inverse=True)[1]
    assert fit(cells[ends], np.bincount(cells, law)) > ALPHA


@pytest.mark.parametrize("temperature", [0.001, 1.0, 30.0])
def test_no_unit_s_chance_of_flipping_is_over_its_bound(temperature, rng):
    model = World(top=200, temperature=temperature).specification(4)
    large = machine_of(model, model.display("_A__"))
    rough = rough_weights(large)
    state = boltzmann.first_state(large, rough, rng)
    pool = np.repeat(np.arange(5), np.diff(state.firsts))
    for _ in range(200):
        boltzmann.update(large, rough, state, 500, rng)
        words, letters = state.on[:200], state.on[200:].reshape(4, -1)
        up = large.word_bias + np.tensordot(letters, large.letter_word)
        net = np.append(up, large.letter_bias + large.letter_word @ words)
        net -= large.inhibition[pool] * (np.bincount(pool, state.on)[pool] - state.on)
        chance, bound = expit(np.where(state.on, -net, net)), state.bound / CERTAIN
        assert (chance <= bound).all() and (bound <= 5 * chance + 1 / CERTAIN).all()
        assert (state.pool_bound == np.bincount(pool, state.bound)).all()


@pytest.mark.parametrize("bias", [-7.2, -6.8])
def test_a_unit_that_is_far_from_on_still_comes_on_by_its_own_chance(bias, rng):
    # Unconnected units, on either side of a step in the bound on their chance.
    biases = np.repeat([bias, -np.inf], [20_000, 80_000])
    apart = Machine(biases, np.zeros((1, 2)), np.zeros((1, 2, len(biases))), np.zeros(2))
    rough = rough_weights(apart)
    start, count = boltzmann.first_state(apart, rough, rng), 0
    for _ in range(100):
        state = boltzmann.MachineState(*map(np.copy, start))
        boltzmann.update(apart, rough, state, len(start.on), rng)
        count += (state.on & ~start.on)[: len(biases)].sum()
    expected = 100 * 20_000 * expit(bias) * (1 - np.exp(-1))
    assert count == pytest.approx(expected, abs=5 * np.sqrt(expected))


@pytest.mark.parametrize("name", STOCHASTIC)
def test_draws_depend_on_the_seed_and_not_on_the_threads(name):
    def run(seed, threads):
        draws = SAMPLERS[name](
            WORDS,
            WORDS.display("_OR_"),
            1_500,
            np.random.default_rng(seed),
            cycles=6,
            threads=threads,
        )
        return np.column_stack(draws.joint()).tolist()

    assert run(1, 1) == run(1, 3) != run(2, 1)


@pytest.mark.parametrize("name", SAMPLERS)
@pytest.mark.parametrize("temperature", [0.001, 1000])
def test_every_sampler_runs_at_the_limits_of_temperature(name, temperature, rng):
    model = replace(WORDS, temperature=temperature)
    options = {"cycles": 5} if name in STOCHASTIC else {}
    draws = SAMPLERS[name](model, model.display("WORK"), 3, rng, **options)
    assert draws.letters.shape == (3, 4)
    if temperature < 1:
        assert [model.spell(row) for row in draws.letters] == ["WORK"] * 3


@pytest.mark.parametrize("name", ["ia-1981", "ia-input-noise", "ia-net-noise"])
def test_the_1981_models_refuse_the_non_word_unit(name, rng):
    with pytest.raises(InputError, match="no non-word unit"):
        SAMPLERS[name](replace(SMALL, nonword_probability=0.1), SHOWN, 10, rng)


def test_choosing_by_exact_marginals_misses_the_joint(rng):
    model, display = problem_of(World("figure8"), "[FH][EO][WX]")
    law, draws = posterior_of(model, display).law, SAMPLERS["pearl"](model, display, 20_000, rng)
    assert fit(draws.words, law.words) > ALPHA
    assert judge(law, draws, 0.01, rng).verdict == "mismatch"


def test_posterior_takes_a_method(cli):
    def run(*options):
        return cli(
            "posterior", "[FH]E[WX]", "--lexicon", "figure8-unequal", "--json", *options
        ).json

    exact, pearl, old = run(), run("--method", "pearl"), run("--method", "ia-1981", "--cycles", 9)
    assert (exact["method"], pearl["method"]) == ("pymc", "pearl")
    assert pearl["words"] == pytest.approx(exact["words"], abs=1e-10)
    assert (old["log_evidence"], old["settings"]["cycles"]) == (None, 9)
    assert old["words"] != pytest.approx(exact["words"], abs=0.01)
    assert "not the posterior" in cli("posterior", "TIME", "--method", "double-counting").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "perl"], "pymc, unidirectional, pearl"),
        (["--method", "boltzmann"], "--sampler boltzmann"),
        (["--method", "pearl", "--cycles", 3], "leave out --cycles"),
        (["--method", "ia-1981", "--cycles", 0], "number of cycles"),
    ],
)
def test_posterior_refuses_a_bad_method(refusal, options, message):
    assert message in refusal("posterior", "TIME", *options)


def test_arguments_are_checked_before_anything_heavy_is_imported():
    modules = "api.display, miasuite.api.claims"
    heavy = {"numba", "pymc", "matplotlib"}
    code = f"import sys, miasuite.{modules}; print(set(sys.modules) & {heavy})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
