"""The analog perceptron, its closed forms, and the files it reads."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miasuite
from miasuite.models.contingency import Contingency, all_patterns
from miasuite.network.perceptron import analog, bayes
from miasuite.network.perceptron.analog import activity, descend, with_bias
from miasuite.studies.claims.contingency_file import read_contingency
from miasuite.studies.claims.three_cues import reward_probabilities

MAMMOGRAM = [8, 95, 2, 895]
counts = st.integers(1, 1_000_000)


def test_the_mammogram_table(cli):
    result = cli("perceptron", "8,95,2,895", "--json").json
    for weights in (result["trained"], result["closed_form"]):
        assert [weights["weights"]["E"], weights["bias"]] == pytest.approx(
            [3.629241, -6.103677], abs=1e-6
        )
    present, absent = result["patterns"]
    for way in ("full_bayes", "pymc", "naive_bayes", "perceptron"):
        assert present[way] == pytest.approx(0.0776699, abs=1e-7)
        assert present[way] - absent[way] == pytest.approx(result["delta_p"]["E"])
    assert result["delta_p"]["E"] == pytest.approx(8 / 103 - 2 / 897)
    assert result["converged"] is True


@given(counts, counts, counts, counts)
def test_training_converges_to_the_log_odds_ratio(a, b, c, d):
    trained = descend(Contingency(("E",), [[a, b], [c, d]]))
    assert trained.converged
    assert trained.path[-1] == pytest.approx([np.log(a * d / (b * c)), np.log(c / d)], abs=1e-6)


def test_training_that_is_cut_short_says_so():
    assert not descend(Contingency(("E",), [[8, 95], [2, 895]]), max_epochs=10).converged


@given(st.integers(2, 5), st.integers(0, 2**32))
def test_conditionally_independent_cues_make_all_three_agree(cues, seed):
    rng, patterns = np.random.default_rng(seed), all_patterns(cues)
    present = rng.uniform(0.1, 0.9, (cues, 2))
    likelihood = np.where(patterns[..., None], present, 1 - present).prod(axis=1)
    table = Contingency(tuple("ABCDE"[:cues]), likelihood * rng.uniform(100, 900, 2))
    assert descend(table).path[-1] == pytest.approx(bayes.naive_weights(table), abs=1e-6)
    assert activity(bayes.naive_weights(table), patterns) == pytest.approx(bayes.full_bayes(table))


def test_dependent_cues_pull_the_three_apart():
    result = miasuite.perceptron([280, 120, 60, 20, 40, 20, 20, 440], cues=["X", "Y"])
    frame = result.to_frame()
    assert frame.pymc.tolist() == pytest.approx([0.7, 0.75, 2 / 3, 1 / 23])
    with_h, without = 0.4 * (340 / 400) * (320 / 400), 0.6 * (140 / 600) * (140 / 600)
    assert frame.naive_bayes[0] == pytest.approx(with_h / (with_h + without))
    assert abs(frame.perceptron - frame.naive_bayes).max() > 0.05
    errors = frame.with_outcome - frame.perceptron * (frame.with_outcome + frame.without_outcome)
    assert errors.to_numpy() @ with_bias(all_patterns(2)) == pytest.approx([0, 0, 0], abs=1e-5)


@pytest.mark.parametrize("training", ["standard", "operant"])
def test_trial_by_trial_the_activity_matches_the_reward(training):
    result = miasuite.perceptron([8, 2, 3, 7], training=training, learning_rate=0.001)
    # At rest the net input wanders with variance about the rate, and the slope is under 1/4.
    assert result.to_frame().perceptron.tolist() == pytest.approx(
        [0.8, 0.3], abs=5 * 0.001**0.5 / 4
    )


def test_an_operant_unit_learns_only_when_it_responds(rng):
    weights, shown = np.zeros(2), np.zeros(1, dtype=int)
    for urge, expected in ((0.6, 0), (0.4, 0.05)):
        analog.learn(weights, np.ones((1, 2)), shown, np.array([True]), np.array([urge]), 0.1)
        assert weights == pytest.approx([expected] * 2)
    rare = Contingency(("E",), [[1, 99], [1, 99]])
    standard, operant = (
        analog.train(rare, 5_000, 0.01, rng, operant=o)[1][-1].sum() for o in (False, True)
    )
    assert standard < operant - 0.5


def test_the_three_cue_design():
    assert reward_probabilities("high XOR") == pytest.approx([0.7, 0.88, 0.88, 0.7, 0, 0.6, 0.6, 0])
    assert reward_probabilities("low AND") == pytest.approx([0.79, 0.7, 0.7, 0.7, 0.3, 0, 0, 0])
    assert reward_probabilities("independent")[0] == pytest.approx(1 - 0.3 * 0.4 * 0.7)


@pytest.mark.parametrize(
    "text",
    [
        ",H,~H\nE,8,95\n~E,2,895\n",
        "Mammograms\n\nE;not cancer;cancer;Total\nno;895;2;897\nyes;95;8;103\nTotal;990;10;1000\n",
        "E,outcome,count\n1,1,5\n1,0,95\n0,1,2\n0,0,895\n1,1,3\n",
        "8,95\n2,895\n",
        "trial,E,Reward\n"
        + "".join(
            f"{i},{row}\n"
            for i, row in enumerate(
                np.repeat(["TRUE,yes", "TRUE,no", "FALSE,yes", "FALSE,no"], MAMMOGRAM)
            )
        ),
    ],
    ids=["two by two", "with totals", "long", "bare", "trials"],
)
def test_every_layout_gives_the_same_table(text, tmp_path):
    (tmp_path / "table.csv").write_text(text)
    table = read_contingency(tmp_path / "table.csv")
    assert (table.cues, table.counts.ravel().tolist()) == (("E",), MAMMOGRAM)


def test_a_pandas_crosstab_is_read_by_its_labels_and_not_by_its_order():
    cue, outcome = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], MAMMOGRAM, axis=1)
    table = read_contingency(pd.crosstab(cue, outcome, rownames=["E"]))
    assert (table.cues, table.counts.ravel().tolist()) == (("E",), MAMMOGRAM)


def test_a_data_frame_with_chosen_columns():
    frame = pd.DataFrame(
        {"rt": [3.5, 2, 4], "tone": [1, 0, 1], "light": [True, True, False], "food": [1, 0, 0]}
    )
    table = read_contingency(frame, outcome="food", cues=["light", "tone"])
    assert table.counts.tolist() == [[1, 0], [0, 1], [0, 1], [0, 0]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["8,0,2,895"], "zero cell: no trial has 'E' present without 'H'"),
        (["8,95,0,895", "--training", "operant"], "zero cell: no trial has 'E' absent with 'H'"),
        (["5,0,3,3,3,3,0,5"], "would be infinite"),
        (["5,2,0,0,0,0,2,5"], "'E2' follows from those before it"),
        (["8,95,2"], "four counts"),
        (["8,-95,2,895"], "not -95"),
        (["8,95,2,895", "--trials", 10], "--training standard or operant"),
        (["8,95,2,895", "--training", "hebb"], "batch, standard, operant"),
        (["absent.csv"], "no such file"),
    ],
)
def test_a_table_with_no_finite_answer_is_refused(refusal, arguments, message):
    assert message in refusal("perceptron", *arguments)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A,outcome\n1,1\n2,0\n", "row 3: '2' under 'A' is not 1 or 0"),
        ("A,outcome\n1,1\n-,0\n", "row 3: '-' under 'A'"),
        ("A,outcome,times\n1,1,8\n1,0,95\n0,1,2\n", "'8' under 'times'"),
        ("A,outcome\n1,1\n0,\n", "row 3: the empty cell under 'outcome'"),
        ("A,H,~H\n1,4,-1\n0,2,2\n", "row 2: '-1' under '~H' is not a count"),
        ("A,B,food\n1,1,0\n0,1,1\n", "--outcome NAME"),
        (",".join("ABCDEFGIJKLMO") + ",outcome\n" + "1," * 13 + "1\n", "needs 1 to 12"),
    ],
)
def test_a_bad_file_is_refused_by_row_and_value(refusal, tmp_path, text, message):
    (tmp_path / "bad.csv").write_text(text)
    assert message in refusal("perceptron", "bad.csv")


def test_smoothing_makes_a_zero_cell_finite():
    trained = miasuite.perceptron([8, 0, 2, 895], smoothing=0.5).trained
    assert trained["weights"]["E"] == pytest.approx(np.log(8.5 * 895.5 / (0.5 * 2.5)))


def test_an_unseen_pattern_is_named_and_has_no_full_bayes(cli, tmp_path):
    outcome = cli(
        "perceptron", "8,4,0,0,2,9,3,44", "--cue", "<b>", "--cue", "Y", "--json", "--out", "out"
    )
    unseen = outcome.json["patterns"][1]
    assert (unseen["full_bayes"], unseen["pymc"]) == (None, None) and 0 < unseen["perceptron"] < 1
    assert "never occurred (<b> ~Y)" in outcome.json["warnings"][0]
    assert json.loads((tmp_path / "out/results.json").read_text()) == outcome.json
    page = (tmp_path / "out/report.html").read_text()
    assert "&lt;b&gt; ~Y" in page and "<b>" not in page
