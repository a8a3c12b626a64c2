import itertools
import json

import numpy as np
import pandas as pd
import pytest
from worlds import problem_of

import miasuite
from miasuite import Font
from miasuite.reports.priors import priors_page
from miasuite.studies.design.world import World

COUNTS = {"FEW": 1000, "FEZ": 1, "HEW": 30, "HOW": 200}
PRIORS = ["frequency", "uniform", "power:2"]


def posterior(display, prior, **options):
    return miasuite.posterior(display, lexicon=COUNTS, prior=prior, **options)


@pytest.fixture(scope="module")
def study():
    return miasuite.priors(["FEZ", "_E_"], PRIORS, lexicon=COUNTS, threads=1)


def test_the_numbers_are_those_of_the_separate_posteriors(study):
    assert len(study.displays[0].pairs) == 6
    for contrast in study.displays:
        exact = {prior: posterior(contrast.display, prior) for prior in PRIORS}
        for pair in contrast.pairs:
            one, other = exact[pair.prior], exact[pair.against]
            kl = sum(p * np.log(p / other.words[word]) for word, p in one.words.items())
            assert pair.kl == pytest.approx(kl)
            assert pair.bayes_factor == pytest.approx(np.exp(one.log_evidence - other.log_evidence))
            assert contrast.posteriors[pair.prior] == pytest.approx(one.words)
    table = study.to_frame().set_index(["display", "prior"])
    assert set(table.verdict) == {"match"}
    assert table.cycles.equals(table.cycles_needed)
    assert table.best_word["FEZ"].tolist() == ["FEW", "FEZ", "FEW"]
    assert table.ties["_E_"].tolist() == [0, 2, 0]


def test_the_best_word_flips_where_the_study_says(study):
    assert [pair.flips for pair in study.displays[0].pairs[:2]] == [True, False]
    assert not any(pair.flips for pair in study.displays[1].pairs)
    assert study.displays[1].sensitivity.flips == []
    (flip,) = study.displays[0].sensitivity.flips
    words = posterior("FEZ", f"power:{flip.exponent}").words
    assert (flip.before, flip.after) == ("FEZ", "FEW")
    assert words["FEZ"] == pytest.approx(words["FEW"], rel=1e-4)


def test_the_sensitivity_curve_holds_with_a_temperature_and_a_nonword_unit():
    options = {"temperature": 2.0, "nonword_probability": 0.2}
    study = miasuite.priors("FE_", ["uniform"], lexicon=COUNTS, trials=100, **options)
    curve, exact = study.displays[0].sensitivity, posterior("FE_", "power:0.5", **options)
    at = curve.exponents.index(0.5)
    assert {word: each[at] for word, each in curve.words.items()} == pytest.approx(exact.words)
    assert curve.log_evidence[at] == pytest.approx(exact.log_evidence)


def test_accuracy_agrees_with_a_sum_over_every_display():
    font = Font("two", ("A", "B"), ("bar",), ((True,), (False,)))
    options = {"lexicon": {"AA": 12, "AB": 3, "BB": 1}, "font": font}
    study = miasuite.priors("AB", ["frequency"], hide=0.4, trials=100, **options)
    sampling = best = 0.0
    for marks in itertools.product("AB_", repeat=2):
        display, hidden = "".join(marks), marks.count("_")
        truth = miasuite.posterior(display, prior="uniform", **options)
        belief = miasuite.posterior(display, **options).words
        chance = np.exp(truth.log_evidence) * 0.4**hidden * 0.6 ** (2 - hidden)
        sampling += chance * sum(p * belief[word] for word, p in truth.words.items())
        best += chance * truth.words[next(iter(belief))]
    rows = {(row.experimenter, row.perceiver, row.rule): row for row in study.accuracy}
    for rule, exact in (("one sample", sampling), ("best word", best)):
        row = rows["uniform", "frequency", rule]
        assert row.accuracy == pytest.approx(exact, abs=4.5 * row.accuracy_se)
        assert row.loss == pytest.approx(rows["uniform", "uniform", rule].accuracy - row.accuracy)
    assert rows["uniform", "frequency", "best word"].loss > 0


def test_examples_come_from_their_prior():
    study = miasuite.priors("FEW", {"<b>one</b>": {"HOW": 1}}, lexicon=COUNTS, trials=100)
    (predictive,) = study.prior_predictive
    assert {example.word for example in predictive.examples} == {"HOW"}
    assert predictive.effective_words == pytest.approx(1)
    assert problem_of(World(COUNTS), predictive.examples[0].display)[1].length == 3
    page = priors_page(study)
    assert "<b>one" not in page
    assert "&lt;b&gt;one" in page


def test_the_command_writes_a_table_and_a_report_and_exits_by_the_verdicts(cli, tmp_path):
    common = ("--lexicon", "figure8-unequal", "--prior", "frequency", "--prior", "uniform")
    outcome = cli("priors", "[FH][EO][WX]", *common, "--cycles", 2, "--out", "out", "--json")
    assert outcome.status == 1
    verdicts = [(row["verdict"], row["cause"]) for row in outcome.json["results"]]
    assert verdicts == [("mismatch", "unsettled"), ("match", None)]
    assert json.loads((tmp_path / "out/results.json").read_text()) == outcome.json
    assert pd.read_csv(tmp_path / "out/table.csv").cycles_needed.tolist() == [546, 1]
    assert "The cost of the wrong prior" in (tmp_path / "out/report.html").read_text()

    printed = cli("priors", *common, "--trials", 100)
    assert printed.status == 3
    assert "the best word" in printed.out


def test_a_prior_given_twice_is_refused(refusal):
    assert "given twice" in refusal("priors", "TIME", "--prior", "log", "--prior", "log")


def test_the_conclusion_leads_with_how_far_the_posterior_moves(study):
    exact = [[posterior("_E_", prior).words[word] for word in COUNTS] for prior in PRIORS]
    moved = np.abs(np.subtract(exact[1], exact[2])).sum() / 2
    pairs = {(each.prior, each.against): each for each in study.displays[1].pairs}
    assert pairs["uniform", "power:2"].total_variation == pytest.approx(moved)
    tied = miasuite.priors("_E_", PRIORS[1:], lexicon=COUNTS, trials=100, cycles=1)
    assert tied.conclusion == (
        f"The prior moves up to {moved:.1%} of the posterior over words. That is on _E_, where "
        "3 words tie at 0.33 under uniform, and FEW leads at 1 under power:2."
    )
    assert tied.conclusion in priors_page(tied)
