"""Keywords: a function's own, and those of the model that it is given."""

import json
from pathlib import Path

import pytest
from worlds import ROOT

import miasuite

CONFUSION = f"{ROOT}/examples/models/confusion.py:model"
SMALL = ["--lexicon", "figure8-unequal", "--model", CONFUSION]
FUNCTIONS = [name for name in miasuite.__all__ if name.islower() and name != "load"]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_names_a_keyword_that_it_lacks(name):
    with pytest.raises(miasuite.InputError, match=f"{name} has no keyword 'qqq'"):
        getattr(miasuite, name)(qqq=1)


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [("validate", "temprature", "temperature"), ("fit", "participants", "participant")],
)
def test_a_mistyped_keyword_names_the_nearest(name, typed, meant):
    with pytest.raises(TypeError, match=f"'{typed}'; did you mean '{meant}'"):
        getattr(miasuite, name)("WORK", **{typed: 1})


def test_set_reaches_the_model_and_the_record(cli):
    usual, steep = (
        cli("posterior", "FEX", *SMALL, *more, "--json").json for more in ([], ["--set", "slope=3"])
    )
    assert steep["settings"]["model"]["parameters"] == {"slope": 3}
    assert steep["log_evidence"] != pytest.approx(usual["log_evidence"], abs=0.1)
    again = miasuite.posterior(
        "FEX", lexicon="figure8-unequal", model=CONFUSION, parameters={"slope": 3}
    )
    assert again.words == steep["words"]
    verdict = cli("validate", "FEX", *SMALL, "--set", "slope=3", "--trials", 100, "--json").json
    assert "--set slope=3" in verdict["settings"]["command"]
    assert "--set slope=3" in verdict["results"][0]["advice"]


def test_run_sweeps_a_keyword_and_its_table_opens_again(cli):
    Path("items.csv").write_text("display,slope\nFEX,mine\n")
    assert (
        cli(
            "run", "items.csv", *SMALL, "--set", "slope=0:2:2", "--exact-only", "--out", "o.csv"
        ).status
        == 0
    )
    table = miasuite.load("o.csv")
    assert (table["slope"].tolist(), table["item_slope"].tolist()) == ([0, 2], ["mine"] * 2)
    for slope, word, p in table[["slope", "best_word", "exact_probability"]].to_numpy():
        assert p == pytest.approx(
            cli("posterior", "FEX", *SMALL, "--set", f"slope={slope}", "--json").json["words"][word]
        )
    assert json.loads(Path("o.csv.json").read_text())["settings"]["parameters"] == {"slope": [0, 2]}
    again = miasuite.run(
        ["FEX"], lexicon=SMALL[1], model=CONFUSION, parameters={"slope": "0:2:2"}, exact_only=True
    )
    assert again.table["exact_probability"].tolist() == pytest.approx(
        table["exact_probability"].tolist()
    )


def test_a_model_with_no_words_takes_keywords():
    found = miasuite.exact(f"{ROOT}/examples/networks.py:hidden_markov", parameters={"steps": 3})
    assert [len(each) for each in found.marginals.values()] == [3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*SMALL, "--set", "slop=1"], "no keyword 'slop'; did you mean 'slope'?"),
        ([*SMALL, "--set", "slope"], "--set takes NAME=VALUE"),
        ([*SMALL, "--set", "slope=1,2"], "only run sweeps them"),
        ([*SMALL, "--set", "slope=1e999"], "must be finite"),
        ([*SMALL, "--set", "slope=[WORK,WORD]"], "cannot read [WORK,WORD] as a list"),
        (["--set", "slope=1"], "the model standard has no keyword 'slope'"),
    ],
)
def test_a_bad_setting_is_refused(refusal, arguments, message):
    assert message in refusal("posterior", "FEX", *arguments)


def test_a_sampler_that_would_ignore_stages_is_refused():
    def sampler(specification, display, draws, rng):
        return [int(display.observed.any())] * draws, None

    with pytest.raises(miasuite.InputError, match=r"reads it as one display.*display\.stages"):
        miasuite.sample("FOX 2 HE_ 1", sampler=sampler, lexicon="figure8")


@pytest.mark.parametrize("model", [None, CONFUSION])
def test_run_takes_the_cycles_that_validate_takes(model):
    given = {"trials": 500, "model": model, "lexicon": "figure8-unequal"}
    (result,) = miasuite.validate("F[EO]X", **given).results
    assert miasuite.run(["F[EO]X"], **given).table["cycles_run"].item() == result.cycles > 1
