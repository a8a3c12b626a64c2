"""Displays in stages: the notation, the exact law against a dense sum, and draws against both."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from worlds import (
    SMALL_FONT,
    feature_likelihood,
    fits,
    path_table,
    problem_of,
    small_problems,
    state_counts,
)

from miasuite import Display, InputError, Lexicon, Specification
from miasuite.comparison.settling import passes
from miasuite.comparison.settling.course import course_of, target_of
from miasuite.comparison.settling.law import exact_settling
from miasuite.models.exact.word_posterior import posterior_of
from miasuite.models.stimulus import Stage, Stimulus, is_staged
from miasuite.network.sampling import run_stages, run_trials
from miasuite.network.variants import ia1981, ia_noisy
from miasuite.network.weights import Network
from miasuite.studies.design.combinations import refuse_stages
from miasuite.studies.design.world import World

SMALL = Specification(
    Lexicon.from_counts({"ABC": 5, "ABD": 2, "CDA": 3, "DDB": 1}),
    font=SMALL_FONT,
    letter_reliability=0.85,
    feature_reliability=0.8,
    nonword_probability=0.1,
)


def dense(spec, stages):
    """The law over (word, letter string) after each cycle, by multiplying whole matrices."""
    first = stages.stages[0].display
    strings = path_table(spec, first)[1]
    letters = np.array([feature_likelihood(spec, first, s) for s in strings])
    letters = letters ** (1 / spec.temperature) / (letters ** (1 / spec.temperature)).sum()
    for display, cycles in stages.stages:
        paths = path_table(spec, display)[0] ** (1 / spec.temperature)
        for _ in range(cycles):
            words = (paths / paths.sum(axis=0)) @ letters
            joint = words[:, None] * paths / paths.sum(axis=1, keepdims=True)
            letters = joint.sum(axis=0)
            yield joint


def table_of(law, spec):
    strings = np.array(list(np.ndindex(*[len(spec.font.letters)] * spec.length)))
    words = (np.full(len(strings), word) for word in range(len(spec.words)))
    return np.exp([law.log_probability(word, strings) for word in words])


@given(small_problems(), st.lists(st.integers(1, 9), min_size=1, max_size=4), st.integers(0, 99))
def test_the_law_is_the_dense_sum_at_every_cycle(problem, counts, seed):
    spec, display = problem
    values = np.random.default_rng(seed).integers(-1, 2, (len(counts), *display.values.shape))
    displays = [Display.from_values(each, SMALL_FONT) for each in values]
    stages = Stimulus(tuple(map(Stage, displays, counts)))
    law = course_of(spec, stages)
    for cycle, joint in enumerate(dense(spec, stages), 1):
        assert table_of(law.law(cycle), spec) == pytest.approx(joint, abs=1e-8)
    assert law.error_bound(stages.cycles) < 1e-8


@pytest.mark.parametrize("engine", ["compiled", "plain"])
def test_draws_follow_the_dense_sum_and_not_a_stage_out_of_step(rng, engine):
    stages = Stimulus.of("AB_ 2 ABD 1 CDA 1", SMALL_FONT)
    network = Network.from_specification(SMALL)
    counts = state_counts(SMALL, run_stages(network, stages.stages, 60_000, rng, engine=engine))
    assert fits(counts, list(dense(SMALL, stages))[-1])
    for wrong in ("AB_ 2 ABD 2 CDA 1", "AB_ 3 CDA 1", "ABD 3 CDA 1", "AB_ 2 ABD 1 CDA 2"):
        assert not fits(counts, list(dense(SMALL, Stimulus.of(wrong, SMALL_FONT)))[-1])


def test_one_stage_is_a_steady_display():
    spec, display = problem_of(World(top=200), "[FH][EO]A[RT]")
    steady = exact_settling(posterior_of(spec, display)).law(700)
    for text in ("{0} 700", "{0} 1 {0} 600 {0} 99"):
        law = target_of(spec, Stimulus.of(text.format(display.text))).law
        assert law.words == pytest.approx(steady.words, abs=1e-8)
        assert law.letters == pytest.approx(steady.letters, abs=1e-8)
    network = Network.from_specification(spec)
    staged = run_stages(network, [(display, 7)], 500, np.random.default_rng(1))
    assert (
        staged.words == run_trials(network, display, 500, 7, np.random.default_rng(1)).words
    ).all()


def test_a_law_that_pruning_spoils_is_withheld(monkeypatch):
    spec = World(top=200, feature_reliability=0.9999).specification(4)
    whole = course_of(spec, Stimulus.of("WORK 2 WORD 2")).law(4)
    monkeypatch.setattr(passes, "MAX_ENTRIES", 5000)
    monkeypatch.setattr(passes, "_PRUNED_ENTRIES", (5000,))
    pruned = course_of(spec, Stimulus.of("WORK 2 WORD 2"))
    assert np.abs(pruned.law(4).words - whole.words).sum() / 2 <= pruned.error_bound(4)
    assert course_of(spec, Stimulus.of("WORK 2 ____ 2")) is None


def test_the_notation():
    stages = Stimulus.of(" wor_  10\tWOR[RK] 3 xxxx 2")
    assert (stages.text, stages.cycles, stages.length) == ("WOR_ 10 WOR[RK] 3 XXXX 2", 15, 4)
    assert (stages.lengths(7), Stimulus.of("WORK").lengths(7)) == ([10, 3, 2], [7])
    assert [is_staged(each) for each in ("WORK 1", " WORK ", stages.last)] == [True, False, False]
    with pytest.raises(InputError, match="leave out --cycles"):
        refuse_stages("settle", stages, cycles=15)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("WORK 3 XXXX", "'XXXX' is not followed by a number of cycles"),
        ("WORK XXXX 2", "followed by 'XXXX', not by a whole number"),
        ("3 WORK", "followed by 'WORK', not by a whole number"),
        ("W O R K", "one display has no spaces"),
        ("WORK 0", "followed by '0'"),
        ("WORK 2.5", "followed by '2.5'"),
        ("WORK -1", "followed by '-1'"),
        ("WO[RK 2", "never closed"),
        ("WORK 3 XXX 2", "WORK has 4 positions and XXX has 3"),
        ("WORK 600000 XXXX 600000", "limit is 1,000,000"),
        ("WORK 1 " * 101, "1 to 100 stages"),
    ],
    ids=lambda text: text[:20],
)
def test_malformed_stages_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        Stimulus.of(text)


def test_the_1981_model_carries_its_state_from_stage_to_stage():
    spec = World(top=200).specification(4)
    work, mask = spec.display("WORK"), spec.display("XXXX")

    def after(*stages, feedback=True):
        return [*ia1981.stage_responses(spec, stages, feedback=feedback)][-1].letters[0]

    steady, split = ia1981.marginals(spec, work, cycles=15).letters, after((work, 10), (work, 5))
    assert split == pytest.approx(steady)
    k, x = spec.font.index["K"], spec.font.index["X"]
    brief, long = (after((work, 15), (mask, n)) for n in (1, 90))
    assert (brief[3].argmax(), long[3].argmax()) == (k, x)
    alone, deaf = (after((shown, 15), feedback=False) for shown in (spec.display("___K"), work))
    assert deaf[3] == pytest.approx(alone[3])
    assert steady[3, k] > deaf[3, k] + 0.1


@pytest.mark.parametrize("sample", [ia_noisy.with_input_noise, ia_noisy.with_net_noise])
def test_the_noisy_1981_models_keep_their_noise_from_stage_to_stage(sample):
    spec = World(top=50).specification(4)
    shown, blank = spec.display("WOR[RK]"), spec.display("____")

    def letters(display, cycles, *earlier):
        rng = np.random.default_rng(0)
        return sample(spec, display, 200, rng, cycles=cycles, earlier=earlier).letters

    assert (letters(shown, 5, (shown, 10)) == letters(shown, 15)).all()
    assert (letters(blank, 1, (shown, 15)) != letters(blank, 16)).any()
