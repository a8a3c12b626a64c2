"""Conclusions that hold over items and participants, and checks that can fail."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax, xlogy

import miasuite
from miasuite.models.backend import without_c_compiler

with without_c_compiler():
    from miasuite.studies.fit.clusters import Clusters, Excess, allow_for
    from miasuite.studies.fit.fit import estimate

FIXED = {"letter_reliability": 0.95, "feature_reliability": 0.95, "lapse": 0.02}
SHORT = {"chains": 2, "tune": 30, "draws": 100, "threads": 1}
WORDS = {"top": 200}
NORMAL = np.random.default_rng(0).normal(size=400)
NORMAL = (NORMAL - NORMAL.mean()) / NORMAL.std()


def mean_of(values, item, participant=None):
    """The exact posterior of the mean of unit normals under a flat prior, and its allowance."""
    draws = values.mean() + np.append(NORMAL, -NORMAL) / np.sqrt(len(values))
    none = np.zeros_like(item)
    clusters = Clusters(item, none if participant is None else participant, item, none, none)
    log_likelihood = -((values - draws[:, None]) ** 2) / 2
    return draws, allow_for(clusters, {"exponent": draws}, log_likelihood, np.arange(len(item)))


def test_the_allowance_is_that_of_leaving_out_each_item(rng):
    item = np.repeat(np.arange(40), 30)
    values = rng.normal(size=40)[item] + rng.normal(size=len(item))
    draws, allowance = mean_of(values, item)
    left_out = np.array([values[item != each].mean() for each in range(40)])
    variance = draws.var() + allowance.excess["exponent"].variance
    assert variance == pytest.approx(39 * left_out.var(), rel=0.15)
    one_out = (values.sum() - values) / (len(values) - 1)
    lost = ((values - left_out[item]) ** 2 - (values - one_out) ** 2).sum() / 2
    assert allowance.overfit.sum() == pytest.approx(lost, rel=0.15)
    assert not allowance.lone


@pytest.mark.parametrize(("by_item", "by_participant"), [(0.5, 0), (0, 0.5), (0, 0)])
def test_intervals_cover_the_truth_whichever_clusters_differ(rng, by_item, by_participant):
    item, who = np.divmod(np.arange(20 * 15), 15)
    errors = []
    for _ in range(100):
        quirks = by_item * rng.normal(size=20)[item] + by_participant * rng.normal(size=15)[who]
        draws, allowance = mean_of(quirks + rng.normal(size=len(item)), item, who)
        errors.append([abs(draws.mean()), allowance.excess["exponent"].reach(draws.var())])
    error, reach = np.transpose(errors)
    assert np.mean(error < 1.96 * reach) > 0.85  # 4.5 standard errors under 0.95
    if not by_item + by_participant:
        assert reach.mean() < 1.25 * draws.std()


def test_a_parameter_that_one_item_decides_is_named(rng):
    item = np.maximum(np.arange(200) - 180, 0)
    assert mean_of(rng.normal(size=200), item)[1].lone == ["exponent"]


def test_a_word_that_is_favoured_in_every_item_counts_once():
    item = np.repeat(np.arange(20), 100)
    word = 1 + (np.arange(2000) % 100 < 70)
    terms, even = word - 1.5, np.full(2000, np.log(0.5))
    clusters = Clusters(item, 0 * item, item, word, word)
    # The items are all alike, and each has 20 more of one word than expected, and 20 fewer.
    assert clusters.quirks(even).across_items(terms) >= 20 * 19 * 2 * (20 * 0.5) ** 2 - 1e-6
    assert clusters.excess(terms, np.log(np.where(word == 2, 0.7, 0.3))).variance < 1e-6


def reports(rng, sd, items=30, responses=40):
    """Each item favours 12 of 60 words. Returns the clusters, the log chances without quirks, and
    the terms of two sums whose mean is then 0: a word's score, and whether it is favoured."""
    favoured = rng.permuted(np.tile(np.arange(60) < 12, (items, 1)), axis=1)
    chances = softmax(4.0 * favoured, axis=1)
    counts = rng.multinomial(responses, softmax(np.log(chances) + sd * rng.normal(size=60), axis=1))
    item, word = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), 60)
    terms = [
        (x - (chances * x).sum(axis=1, keepdims=True))[item, word]
        for x in (np.linspace(-1, 1, 60), favoured)
    ]
    return Clusters(item, 0 * item, item, word, 1 + word), np.log(chances[item, word]), *terms


def test_quirks_predict_the_spread_and_the_bias_of_a_sum(rng):
    found = []
    for _ in range(300):
        clusters, log_chance, score, favoured = reports(rng, 0.6)
        quirks = clusters.quirks(log_chance)
        variance = score @ score + quirks.within_items(score) + quirks.across_items(score)
        found.append([score.sum() ** 2, variance, favoured.sum(), quirks.bias(favoured)])
    square, variance, total, bias = np.transpose(found)
    for error in (square - variance, total - bias):
        assert abs(error.mean()) < 4.5 * error.std() / np.sqrt(len(error))
    assert total.mean() < -2 * total.std() / np.sqrt(len(total))


@pytest.mark.parametrize("responses", [1, 3, 40])
def test_answers_without_quirks_seldom_show_any(rng, responses):
    experiments = (reports(rng, 0, 10, responses) for _ in range(200))
    shown = [clusters.quirks(log_chance).tau > 0 for clusters, log_chance, *_ in experiments]
    assert np.mean(shown) < 0.15


def test_a_lapse_rate_that_is_pressed_against_0_is_widened_too(rng):
    item = np.repeat(np.arange(40), 100)
    values = rng.normal(size=40)[item] + rng.normal(size=len(item))
    values -= values.mean() + 0.2
    draws, none = rng.exponential(1 / (0.2 * len(item)), 400), 0 * item
    clusters, log_likelihood = Clusters(item, none, item, none, none), values * draws[:, None]
    excess = allow_for(clusters, {"lapse": draws}, log_likelihood, np.arange(len(item))).excess
    design_effect = (np.bincount(item, values + 0.2) ** 2).sum() / (len(item) * values.var())
    assert 1 + excess["lapse"].variance / draws.var() == pytest.approx(design_effect, rel=0.05)


@pytest.mark.parametrize("name", ["lapse", "hide"])
def test_a_widened_rate_stays_a_rate(rng, name):
    draws = rng.beta(2, 50, (2, 500))
    narrow, wide = (estimate(name, draws, Excess(variance)) for variance in (0, 20))
    assert (narrow.lower, narrow.upper) == pytest.approx(
        np.quantile(draws, [0.025, 0.975]), rel=1e-3
    )
    assert 0 <= wide.lower < narrow.lower < narrow.upper < wide.upper <= 1


@pytest.fixture(scope="module")
def quirky():
    """Totals of 400 reports for each of 20 fragments, from a uniform prior with quirks."""
    rng = np.random.default_rng(0)
    words = miasuite.specification(4, **WORDS).words
    prior = dict(zip(words, rng.lognormal(size=len(words)), strict=True))
    rows = []
    for shown in list(dict.fromkeys(f"{word[0]}___" for word in words))[:20]:
        chances = pd.Series(miasuite.posterior(shown, prior=prior, **WORDS).words)
        counts = rng.multinomial(400, 0.98 * chances + 0.02 / len(words))
        rows += [(shown, w, n) for w, n in zip(chances.index, counts, strict=True) if n]
    return pd.DataFrame(rows, columns=["display", "response", "n"])


def test_quirks_widen_the_interval_and_the_standard_error(quirky):
    fit = miasuite.fit(quirky, ["uniform", "power"], count_column="n", **WORDS, **FIXED, **SHORT)
    power, (lead,) = fit.fits["power"], fit.comparison
    exponent = power.parameters["exponent"]
    assert exponent.sd > 3 * float(fit.to_arviz("power").posterior["exponent"].std())
    assert abs(exponent.mean) < 4.5 * exponent.sd < 1
    assert (fit.items, lead.separated) == (20, False)
    assert power.item_elpd < power.elpd - 10
    gap = abs(power.item_elpd - fit.fits["uniform"].item_elpd)
    assert lead.elpd_difference == pytest.approx(gap)


def test_a_winner_that_misses_a_check_is_named_with_its_miss(quirky):
    fit = miasuite.fit(quirky, ["uniform", "power:-3"], **WORDS, **FIXED)
    assert re.search(r"clearly better [^.]*uniform fails a predictive check", fit.conclusion)
    assert "temperature was assumed to be 1:" in fit.conclusion
    assert "Also assumed: letter_reliability 0.95" in fit.conclusion


def test_too_few_items_separate_nothing(quirky, cli, refusal, tmp_path):
    quirky.assign(list=quirky.display < "M").to_csv(tmp_path / "t.csv", index=False)
    command = ["fit", "t.csv", "--top", 200, "--item", "list"]
    command += ["--prior", "uniform", "--prior", "power:-3"]
    command += [part for name, x in FIXED.items() for part in ("--" + name.replace("_", "-"), x)]
    result = cli(*command, "--json").json
    assert (result["items"], result["comparison"][0]["separated"]) == (2, False)
    assert result["conclusion"].startswith("No prior is separated from another: the items are too")
    assert not result["fits"]["uniform"]["reliable"]
    quirky.assign(list=["", *quirky.display[1:]]).to_csv(tmp_path / "t.csv", index=False)
    assert "row 2: the empty cell under 'list' names no item" in refusal(*command)


def test_a_column_of_participants_counts_without_being_named(quirky):
    is_common = quirky.response.isin(miasuite.specification(4, top=60).words)
    by_taste = quirky.assign(Subject=2 * (quirky.index % 3) + is_common)
    alone, grouped = (
        miasuite.fit(each, ["uniform", "frequency"], **WORDS, **FIXED)
        for each in (quirky, by_taste)
    )
    assert grouped.unused_columns == ["n"]
    assert grouped.comparison[0].standard_error > 2 * alone.comparison[0].standard_error


@pytest.mark.parametrize("design", [{}, {"hide": 0.5, "views": 8}])
def test_the_deviance_tells_rare_answers_apart(rng, design):
    """Nine reports a display are too few to expect any one word five times."""
    shown = [f"_{letter}__" for letter in "AEIO"] + [f"___{letter}" for letter in "EDTS"]
    items = pd.DataFrame({"display": shown})
    exposure = {"exposure": {"only": design["hide"]}} if design else {}
    model = {"prior": "uniform", **WORDS, **FIXED, **exposure}
    trials = miasuite.simulate(items=items, trials=72, **model).to_frame()[["display", "response"]]
    stuck = trials.assign(response=trials.groupby("display").response.transform("first"))
    fair, missed = (
        miasuite.fit(each, "uniform", **WORDS, **FIXED, **design).fits["uniform"].checks[-1]
        for each in (trials, stuck)
    )
    assert missed.missed
    assert fair.missed is not None
    assert abs(fair.observed - fair.mean) < 1.2 * (fair.upper - fair.lower)
    if not design:
        posteriors = {d: miasuite.posterior(d, prior="uniform", **WORDS).words for d in shown}
        chances = 0.98 * pd.DataFrame(posteriors).T + 0.02 / 200

        def deviance(counts):
            return 2 * xlogy(counts, counts / (9 * chances.to_numpy())).sum(axis=(-2, -1)) / 72

        counts = pd.crosstab(trials.display, trials.response).reindex_like(chances).fillna(0)
        assert fair.observed == pytest.approx(deviance(counts.to_numpy()))
        replicates = deviance(rng.multinomial(9, chances, (1000, len(shown))))
        assert fair.mean == pytest.approx(replicates.mean(), abs=4.5 * replicates.std() / 12)


def test_a_check_that_cannot_fail_gives_no_pass():
    even = {"lexicon": {"CAT": 1, "COT": 1}, **FIXED}
    blank = pd.DataFrame({"display": "___", "target": "CAT", "response": ["CAT", "COT"]})
    summary = miasuite.fit(blank, "uniform", **even).fits["uniform"]
    assert [each.missed for each in (*summary.checks, *summary.accuracy)] == [None] * 4
    clear = blank.assign(display=blank.response, target=blank.response).loc[[0, 1] * 20]
    summary = miasuite.fit(clear, "uniform", **even).fits["uniform"]
    missed = [each.missed for each in (*summary.checks, *summary.accuracy)]
    assert missed == [None, None, False, False, False]
