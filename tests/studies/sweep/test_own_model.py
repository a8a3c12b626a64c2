"""`run` with a user's model as the ground truth."""

from pathlib import Path

import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import pytest
from worlds import ROOT

import miasuite
from miasuite import InputError
from miasuite.studies.sweep.checkpoint import Checkpoint

SMALL = {"lexicon": "figure8-unequal"}
ITEMS = pd.DataFrame({"display": ["FO[WX]"], "position": 3, "target": "X", "foil": "W"})
NO_FOX = """
import pymc as pm
import pytensor.tensor as pt
import miasuite

def model(specification, display):
    with miasuite.pymc_model(specification, display) as built:
        is_fox = pt.eq(built["word"], specification.words.index("FOX"))
        pm.Potential("rare", pt.where(is_fox, -9.0, 0.0))
    return built
"""


def test_the_exact_result_and_the_network_follow_the_model(cli, refusal, caplog, monkeypatch):
    monkeypatch.setattr(Checkpoint, "remove", lambda _: None)
    Path("m.py").write_text(NO_FOX)
    ITEMS.to_csv("items.csv", index=False)
    command = ["run", "items.csv", "--lexicon", SMALL["lexicon"], "--model", "m.py:model"]
    command += ["--sampler", "mia,pearl", "--trials", 4000, "--out", "o.csv", "--json"]
    result = cli(*command).json
    mia, pearl = result["rows"]
    right = miasuite.posterior("FO[WX]", model="m.py:model", **SMALL).letters[2]["X"]
    standard = miasuite.posterior("FO[WX]", **SMALL).letters[2]["X"]
    assert standard - right > 0.3
    assert (mia["exact_target"], pearl["network_target"]) == pytest.approx((right, standard))
    assert abs(mia["network_target"] - right) < 6 * mia["network_target_se"]
    assert "pearl is built for the standard model" in caplog.text
    page = Path("o.report.html").read_text(encoding="utf-8")
    assert "m.py:model" in page
    assert result["settings"]["model_digest"] in page
    Path("m.py").write_text(NO_FOX.replace("-9.0", "-8.0"))
    assert "the contents of the model differ" in refusal(*command)


def test_the_standard_model_as_a_users_sees_the_same_views():
    options = {"hide": 0.6, "trials": 3, "cycles": 30, **SMALL}
    own = miasuite.run(ITEMS, model=miasuite.pymc_model, **options).table.iloc[0]
    standard = miasuite.run(ITEMS, **options).table.iloc[0]
    for column in ("exact_target", "exact_target_se", "exact_probability"):
        assert own[column] == pytest.approx(standard[column])
    assert own["network_target"] * 3 == pytest.approx(round(own["network_target"] * 3))


def test_a_checkpoint_notices_a_change_that_the_text_does_not_show(tmp_path, monkeypatch):
    monkeypatch.setattr(Checkpoint, "remove", lambda _: None)

    def model(specification, display):
        with miasuite.pymc_model(specification, display) as built:
            pm.Potential("lift", lift * pt.eq(built["word"], 0))
        return built

    options = {"model": model, "exact_only": True, "out": tmp_path / "o.csv", **SMALL}
    lift = 1.0
    miasuite.run(["___"], **options)
    lift = 2.0
    with pytest.raises(InputError, match="the contents of the model differ"):
        miasuite.run(["___"], **options)


@pytest.mark.parametrize(
    ("items", "options", "message"),
    [
        (ITEMS, {"hide": 0.5, "exact_only": True}, "limit of 10,000; use fewer --trials"),
        (ITEMS, {"hide": 0.5, "trials": 5}, "give --cycles N"),
        (ITEMS.assign(lexicon="no"), {"by_item": "lexicon"}, "only in the standard model"),
    ],
)
def test_what_a_model_cannot_do_is_refused_before_the_work(items, options, message, monkeypatch):
    monkeypatch.setattr("miasuite.studies.sweep.running.run_design", pytest.fail)
    model = f"{ROOT}/examples/models/crowding.py:model"
    with pytest.raises(InputError, match=message):
        miasuite.run(items, model=model, **options, **SMALL)
