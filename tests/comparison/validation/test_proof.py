"""A network that can be opened is judged on the whole joint, however many states there are."""

from dataclasses import replace
from functools import cache

import pytest
from worlds import ROOT

import miasuite
from miasuite.comparison.draws.clamped import network_of
from miasuite.comparison.settling.law import exact_settling
from miasuite.comparison.validation.proof import couple, follows_conditionals
from miasuite.models.backend import without_c_compiler
from miasuite.network.pools import PoolNetwork
from miasuite.support.user_code import NamedCode

FEWER = {"trials": 35_000, "tolerance": 0.003}


@cache
def example(name, *arguments):
    with without_c_compiler():
        return NamedCode.find("model", f"{ROOT}/examples/networks.py:{name}").function(*arguments)


def test_coupled_runs_bound_the_exact_total_variation(rng):
    target = miasuite.exact(example("ising", 3, 0.6))
    coupling, exact = (
        couple(network_of(target).pools, target.law, 4000, 500, rng),
        exact_settling(target),
    )
    assert (coupling.apart[-1], exact.distances(1)[1] > 0.02) == (0, True)
    assert all(coupling.bound(t) >= exact.distances(t)[1] for t in range(1, coupling.cycles))


def test_a_spread_out_network_matches_once_its_runs_have_met():
    model = example("hidden_markov", 30)
    result = miasuite.judge(model, **FEWER)
    assert (result.verdict, result.rests_on) == ("match", "coupling")
    assert result.total_variation_bound <= 0.03 < 0.06 < result.blind_spot.kl

    early = miasuite.judge(model, cycles=16, **FEWER)
    assert (early.verdict, early.cause) == ("inconclusive", "too_many_states")
    assert early.total_variation_bound > 0.03
    assert early.advice.endswith(f"`cycles={early.cycles_needed}`.")
    assert miasuite.judge(model, cycles=early.cycles_needed, **FEWER).total_variation_bound < 0.0031


def test_one_wrong_weight_is_no_posterior_conditional(rng):
    specification = miasuite.specification(4)
    reference = miasuite.reference(specification, "_A_E")
    network = miasuite.Network.from_specification(specification)
    weights = network.letter_word.copy()
    weights[2, 16, 1100] += 0.01

    def follows(each, pools):
        laid_out = PoolNetwork.of_words(each, each.bottom_up(reference.display.values))
        return follows_conditionals(laid_out, reference.law, pools, rng)

    wrong = replace(network, letter_word=weights)
    assert [follows(wrong, [pool]) for pool in range(5)] == [False, True, True, False, True]
    assert follows(network, range(5))


@pytest.mark.parametrize(("display", "grounds"), [("____", "exact_law"), ("____ 3", "words")])
def test_blank_letters_match_by_the_networks_own_form(display, grounds):
    options = {"top": 200, "letter_reliability": 0.7, **FEWER}
    (result,) = miasuite.validate(display, **options).results
    assert (result.verdict, result.rests_on) == ("match", grounds)
    assert (
        miasuite.validate("____", sampler="exact", **options).results[0].cause == "too_many_states"
    )


def test_a_network_with_wrong_letters_gets_no_proof():
    options = {"top": 200, "letter_reliability": 0.7, **FEWER}
    network = miasuite.Network.from_specification(
        miasuite.specification(4, top=200, letter_reliability=0.7)
    )
    (right,) = miasuite.validate("____", sampler=network, **options).results
    (wrong,) = miasuite.validate(
        "____", sampler=replace(network, feedback=1.001), **options
    ).results
    assert (right.rests_on, wrong.cause) == ("words", "too_many_states")
    assert wrong.total_variation_bound is None
