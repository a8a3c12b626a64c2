"""Brief exposures, alternatives and richer priors, against sums of the exact reference."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit

import miasuite
from miasuite.models.backend import without_c_compiler
from miasuite.models.exact.word_posterior import marginals_of
from miasuite.studies.fit.views import draw_views

with without_c_compiler():
    import pytensor

    from miasuite.models.fitting.hierarchical import chance_function

FONT = miasuite.Font("three", tuple("ABC"), tuple("xyz"), ((1, 0, 0), (0, 1, 0), (1, 1, 1)))
WORDS = pd.DataFrame(
    {"word": ["AB", "AC", "BA", "CC"], "count": [30, 1, 8, 3], "age": [1, 4, 2, 0]}
)
MODEL = {"lexicon": WORDS, "font": FONT, "nonword_probability": 0.1, "temperature": 0.8}
MODEL |= {"letter_reliability": 0.8, "feature_reliability": 0.9, "frequency_column": "count"}
CONTEXTS = {"cue": {"AC": 3, "CC": 1}}
HIDES = {"short": 0.8, "long": 0.4}
# Each with the answers that it allows.
ITEMS = [
    ({"display": "AB", "position": 2, "target": "B", "foil": "C"}, "BC"),
    ({"display": "AC", "position": 2, "target": "C", "foil": "B", "context": "cue"}, "CB"),
    ({"display": "CC"}, ["AB", "AC", "BA", "CC", "<nonword>"]),
    ({"display": "BA", "alternatives": "AC BA", "context": "cue"}, ["AC", "BA"]),
    ({"display": "_C", "position": 1}, "ABC"),
    ({"display": "BA", "position": 1, "alternatives": "BC"}, "BC"),
]


@pytest.fixture(autouse=True)
def interpreted():
    with pytensor.config.change_flags(cxx="", mode="FAST_COMPILE"):
        yield


def by_every_view(item, answers, hide, exponent=0.5, beta=-0.4, weight=0.3, lapse=0.1):
    prior = WORDS["count"] ** exponent * np.exp(beta * WORDS.age)
    prior /= prior.sum()
    if "context" in item:
        prior = (1 - weight) * prior + weight * np.array([0, 0.75, 0, 0.25])
    world = miasuite.specification(2, prior=dict(zip(WORDS.word, prior, strict=True)), **MODEL)
    hidden = np.array(list(product([False, True], repeat=6))).reshape(-1, 2, 3)
    exact = marginals_of(world, np.where(hidden, -1, world.display(item["display"]).values))
    if "position" in item:
        chances = exact.letters[:, item["position"] - 1, [FONT.index[a] for a in answers]]
    else:
        chances = exact.words[:, [world.words.index(a) for a in answers]]
    if "foil" in item:
        chances = 0.5 + 0.5 * (chances - chances[:, ::-1])
    chances = chances / chances.sum(axis=1, keepdims=True)
    mean = np.where(hidden, hide, 1 - hide).prod(axis=(1, 2)) @ chances
    return (1 - lapse) * mean + lapse / len(answers)


def test_the_model_gives_each_participant_the_mean_over_every_view():
    rows = [
        item | {"response": answers[0], "exposure": exposure, "who": who, "n": 100}
        for item, answers in ITEMS
        for who, exposure in product("pq", HIDES)
    ]
    truth = [
        by_every_view(item, answers, expit(logit(hide) + 0.3 * z), 0.5 - 0.2 * z)
        for item, answers in ITEMS
        for z, hide in product((-1, 1), HIDES.values())
    ]
    totals = [
        row | {"response": answer, "n": round(100 * chance)}
        for row, chances, (_, answers) in zip(
            rows, truth, np.repeat(np.array(ITEMS, object), 4, 0), strict=True
        )
        for answer, chance in zip(answers, chances, strict=True)
    ]
    layout = {"exposure": "exposure", "participant": "who", "alternatives": "alternatives"}
    model = miasuite.hierarchical_model(
        pd.DataFrame(totals),
        covariates="age",
        contexts=CONTEXTS,
        count_column="n",
        **layout,
        **MODEL,
    )
    point = {"exponent": 0.5, "beta": [-0.4], "context_weight": 0.3, "hide": [0.8, 0.4]}
    point |= {"lapse": 0.1, "exponent_sd": 0.2, "exponent_z": [1, -1]}
    point |= {"hide_sd": 0.3, "hide_z": [-1, 1]}
    found = chance_function(model)({name: np.array(x, float) for name, x in point.items()})
    observed = model.rvs_to_values[model["trials"]].eval()
    for chances, counts, exact in zip(found, observed, truth, strict=True):
        np.testing.assert_allclose(chances[: len(exact)], exact, atol=2e-3)
        assert counts[: len(exact)].tolist() == np.round(100 * exact).tolist()


def test_simulated_answers_follow_the_mean_over_every_view():
    trials = miasuite.simulate(
        items=pd.DataFrame([item | {"item": i} for i, (item, _) in enumerate(ITEMS)]),
        trials=6_000,
        exposure=HIDES,
        prior="power:0.5",
        covariates={"age": -0.4},
        contexts=CONTEXTS,
        context_weight=0.3,
        lapse=0.1,
        **MODEL,
    ).to_frame()
    groups = trials.groupby(["item", "exposure"]).response
    assert groups.size().tolist() == [500] * 12
    for (index, exposure), responses in groups:
        item, answers = ITEMS[int(index)]
        law = stats.binom(500, by_every_view(item, answers, HIDES[exposure]))
        counts = np.array([(responses == answer).sum() for answer in answers])
        assert np.minimum(law.cdf(counts), law.sf(counts - 1)).min() > 1e-7


def test_drawn_views_hide_each_feature_independently_at_any_rate(rng):
    shown, hides = np.arange(30).reshape(2, 15) > 1, np.array([0.5, 0.8])
    views, weights = draw_views(shown, hides, hides, 20_000, rng)
    assert not views[:, ~shown].any()
    for hide, weight in zip(hides, weights.T, strict=True):
        error = 5 * np.sqrt((weight**2).sum()) / 2
        np.testing.assert_allclose(weight @ views[:, shown], 1 - hide, atol=error)
        assert weight @ views[:, :, -1].all(axis=1) == pytest.approx((1 - hide) ** 2, abs=error)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--exposure 0.8", "NAME=NUMBER"),
        ("--exposure short=2", "hide rate of the exposure short"),
        ("--participants 1", "number of participants"),
        ("--response choice --alternatives 3", "alternatives go with"),
        ("--response letter --alternatives 27", "only 26 answers"),
        ("--items i.csv --hide 0.3", "in place of --hide"),
        ("--items i.csv", "row 2: 'D' under 'foil' is a foil with no target"),
    ],
)
def test_a_design_that_cannot_be_simulated_is_refused(refusal, tmp_path, options, message):
    (tmp_path / "i.csv").write_text("display,position,foil\nWORK,4,D\n")
    assert message in refusal("simulate", *options.split())
