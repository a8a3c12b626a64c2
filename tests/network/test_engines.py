"""Both engines, held to the exact law of the state after t cycles."""

import _thread
import signal
import threading
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from worlds import SMALL_FONT, fits, joint_after, path_table, small_problems, state_counts

import miasuite
from miasuite import Lexicon, Network, Specification
from miasuite.comparison.judge.cells import cells_for
from miasuite.comparison.settling.law import exact_settling
from miasuite.network import mia
from miasuite.network.engine import runner
from miasuite.network.engine.runner import supports
from miasuite.network.sampling import run_chains, run_trials
from miasuite.network.units import softmax

ENGINES = ["compiled", "plain"]


@cache
def settling_of(display, length, temperature):
    spec = miasuite.specification(length, top=60, temperature=temperature)
    return exact_settling(miasuite.reference(spec, display))


def follows(law, draws):
    cells = cells_for(law, len(draws), 0.001)
    cell = cells.assign(np.column_stack([draws.words, draws.letters]))
    return fits(np.bincount(cell, minlength=len(cells.log_p)), np.exp(cells.log_p))


@pytest.mark.parametrize("temperature", [1.0, 0.5, 2.0])
@pytest.mark.parametrize(
    ("display", "length"), [("_[AO]_", 3), ("[FH][EO]A[RT]", 4), ("_H[EO]_E", 5)]
)
def test_both_engines_follow_the_exact_law(display, length, temperature, rng):
    settling = settling_of(display, length, temperature)
    network, shown = (
        Network.from_specification(settling.posterior.specification),
        settling.posterior.display,
    )
    for engine, trials in zip(ENGINES, (100_000, 6000), strict=True):
        for cycles in (1, 5, 20):
            draws = run_trials(network, shown, trials, cycles, rng, engine=engine)
            assert follows(settling.law(cycles), draws), (engine, cycles)


@pytest.mark.parametrize("engine", ENGINES)
def test_that_test_can_tell_one_cycle_from_the_next(engine, rng):
    settling = settling_of("[FH][EO]A[RT]", 4, 2.0)
    network = Network.from_specification(settling.posterior.specification)
    draws = run_trials(network, settling.posterior.display, 6000, 2, rng, engine=engine)
    assert not follows(settling.law(1), draws)


@pytest.mark.parametrize("engine", ENGINES)
@given(problem=small_problems((1, 4)))
def test_small_worlds_against_brute_force(engine, problem):
    spec, display = problem
    rng = np.random.default_rng(0)
    draws = run_trials(Network.from_specification(spec), display, 20_000, 3, rng, engine=engine)
    assert fits(state_counts(spec, draws), joint_after(spec, display, 3))


@pytest.mark.parametrize("length", [2, 5, 6, 10])
@pytest.mark.parametrize("temperature", [1.0, 4.0])
def test_the_word_choice_is_the_softmax_at_any_length(length, temperature, rng):
    # Few letters make many near neighbours, so words are met in several buckets and past the memo.
    words = {
        "".join(row): count for count, row in enumerate(rng.choice(list("ABC"), (3000, length)), 1)
    }
    spec = miasuite.specification(
        length, lexicon=words, temperature=temperature, nonword_probability=0.3
    )
    network, start = (
        Network.from_specification(spec),
        np.append(3, rng.integers(3, size=length - 1))[None],
    )
    assert supports(network)
    draws = run_trials(
        network, spec.display("_" * length), 200_000, 1, rng, start=start.repeat(200_000, 0)
    )
    assert fits(
        np.bincount(draws.words, minlength=len(spec.words)), mia.word_probabilities(network, start)
    )


def small_world(words, display, **options):
    spec = Specification(Lexicon.from_counts(words), font=SMALL_FONT, **options)
    return spec, spec.display(display)


@pytest.mark.parametrize("cycles", [2, 3, 30, 300])
def test_drawn_waits_follow_the_exact_law(cycles, rng):
    # A cycle is quiet 99.7% of the time, and both kinds of other cycle can change the word.
    words = {"AA": 1, "AB": 2, "BB": 3, "CD": 30}
    spec, display = small_world(words, "__", letter_reliability=0.9996)
    draws = run_trials(Network.from_specification(spec), display, 1_000_000, cycles, rng)
    assert fits(state_counts(spec, draws), joint_after(spec, display, cycles))


def test_a_wait_moves_a_state_as_often_as_single_cycles_do(rng):
    spec, display = small_world({"AA": 1, "AB": 2}, "__", letter_reliability=0.9996)
    network, start = Network.from_specification(spec), np.zeros((1_000_000, 2), dtype=int)
    paths = path_table(spec, display)[0]
    step = (paths / paths.sum(axis=1, keepdims=True)) @ (paths / paths.sum(axis=0)).T
    for cycles in (2, 3, 4, 50):
        words = run_trials(network, display, len(start), cycles, rng, start=start).words
        law = paths[:, 0] / paths[:, 0].sum() @ np.linalg.matrix_power(step, cycles - 1)
        assert fits(np.bincount(words), law), cycles


@pytest.mark.parametrize("temperature", [1.0, 0.02])
def test_long_words_follow_the_exact_law(temperature, rng):
    # These use the bounds on staying. The lower temperature puts the supports in logs.
    words = {"AAAAAA": 5, "AAAAAB": 3, "AAAABB": 9, "CAAAAA": 1, "DDCCAA": 4, "DDCCBA": 4}
    spec, display = small_world(words, "______", nonword_probability=0.2, temperature=temperature)
    settling = exact_settling(miasuite.reference(spec, display))
    for cycles in (1, 2, 3, 20):
        draws = run_trials(Network.from_specification(spec), display, 100_000, cycles, rng)
        assert follows(settling.law(cycles), draws), cycles


@pytest.mark.parametrize(("length", "letters"), [(6, "ABCDEFG"), (7, "ABCDE"), (10, "ABC")])
def test_bounds_on_staying_change_no_draw(length, letters, rng, monkeypatch):
    # So few letters give most words near neighbours, which a bound must not overlook.
    spellings = rng.choice(list(letters), (500, length))
    words = {"".join(row): 10_000 // rank for rank, row in enumerate(spellings, 1)}
    spec = miasuite.specification(length, lexicon=words, nonword_probability=0.1)
    network, display = Network.from_specification(spec), spec.display("_" * length)
    engine, bounded = runner._engine(network), None
    for tables in (engine.tables, engine.tables._replace(powers=np.empty(0))):
        monkeypatch.setattr(runner, "_engine", lambda _, t=tables: replace(engine, tables=t))
        same = np.random.default_rng(1)
        chains = run_chains(network, display, len(words), 600, 0, same, start=spec.spellings)
        bounded = chains.words if bounded is None else bounded
    assert (engine.bounds.stay[bounded, 0] > 0).mean() > 0.5
    np.testing.assert_array_equal(bounded, chains.words)


def edited(spec, rng, **changes):
    standard = Network.from_specification(spec)
    noise = rng.normal(size=standard.letter_word.shape)
    return replace(standard, letter_word=standard.letter_word + noise, **changes)


@pytest.mark.parametrize(("temperature", "feedback"), [(1.0, 1.0), (2.0, 0.6), (0.02, 1.0)])
def test_edited_weights_follow_their_exact_law(temperature, feedback, rng):
    # Enough words for wide blocks. The lowest temperature makes products underflow.
    words = {"".join(each): 1 + i % 7 for i, each in enumerate(product("ABCD", repeat=4)) if i % 4}
    spec, display = small_world(words, "_[AB]__")
    network = edited(spec, rng, temperature=temperature, feedback=feedback)
    network = replace(network, word_bias=network.word_bias * (8 if temperature < 1 else 1))
    strings, bottom_up = np.array(list(np.ndindex(4, 4, 4, 4))), network.bottom_up(display.values)
    pools = mia.letter_probabilities(network, bottom_up, np.arange(len(words)))
    down = pools[:, np.arange(4), strings].prod(axis=-1)
    letters = softmax(bottom_up, temperature)[np.arange(4), strings].prod(axis=-1)
    for cycles in range(1, 6):
        joint = (letters @ mia.word_probabilities(network, strings))[:, None] * down
        letters = joint.sum(axis=0)
        draws = run_trials(network, display, 50_000, cycles, rng)
        assert fits(state_counts(spec, draws), joint), cycles


@pytest.mark.parametrize(
    ("text", "temperature", "is_edited"),
    [("_______", 1, False), ("_A_E", 0.6, False), ("____", 1, True)],
)
def test_threads_and_earlier_runs_change_nothing(text, temperature, is_edited, rng):
    spec = miasuite.specification(len(text), temperature=temperature)
    network = edited(spec, rng) if is_edited else Network.from_specification(spec)
    display = spec.display(text)
    runs = [
        run_trials(network, display, 3001, 30, np.random.default_rng(5), threads=n)
        for n in (1, 2, 7)
    ]
    for other in runs[1:]:
        np.testing.assert_array_equal(other.words, runs[0].words)
        np.testing.assert_array_equal(other.letters, runs[0].letters)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_stack_of_displays_and_chains(engine, rng):
    spec = miasuite.specification(4, top=60, feature_reliability=0.9999)
    network, shown = (
        Network.from_specification(spec),
        [spec.display(text) for text in ("TIME", "WHAT")],
    )
    draws = run_trials(network, np.stack([d.values for d in shown]), 3, 5, rng, engine=engine)
    assert [spec.spell(row) for row in draws.letters] == ["TIME"] * 3 + ["WHAT"] * 3

    settling = settling_of("[FH][EO]A[RT]", 4, 2.0)
    network = Network.from_specification(settling.posterior.specification)
    chains = run_chains(network, settling.posterior.display, 6000, 3, 1, rng, engine=engine)
    assert chains.chain_lengths == (3,) * 6000
    for kept in (0, 2):
        assert follows(
            settling.law(kept + 2), miasuite.Draws(chains.words[kept::3], chains.letters[kept::3])
        )


def test_edited_weights_choose_the_word_by_their_softmax(rng):
    spec = miasuite.specification(3, top=20)
    network = edited(spec, rng)
    assert supports(Network.from_specification(spec))
    assert not supports(network)
    start = spec.spellings[:1] + np.array([1, 0, 0])
    draws = run_trials(network, spec.display("___"), 20_000, 1, rng, start=start.repeat(20_000, 0))
    assert fits(np.bincount(draws.words, minlength=20), mia.word_probabilities(network, start))


def test_edited_weights_take_a_stack_of_displays(rng):
    spec = miasuite.specification(4, top=60, feature_reliability=0.99999)
    values = np.stack([spec.display(text).values for text in ("TIME", "WHAT")])
    draws = run_trials(edited(spec, rng), values, 3, 100, rng)
    assert [spec.spell(row) for row in draws.letters] == ["TIME"] * 3 + ["WHAT"] * 3


@pytest.fixture
def foreground():
    """A shell starts background jobs with Ctrl-C ignored, and Python then leaves it so."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def test_ctrl_c_stops_compiled_work(rng, foreground):
    spec = miasuite.specification(4)
    network, display = Network.from_specification(spec), spec.display("____")
    run_trials(network, display, 2, 1, rng)
    before = threading.active_count()
    timer = threading.Timer(0.3, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        run_trials(network, display, 2, 10**10, rng)  # many minutes, if it were not stopped
    timer.join()
    assert threading.active_count() <= before
