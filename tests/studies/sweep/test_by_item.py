"""Settings by item, displays in stages, and the probability that a string is a word."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from saved_runs import load_run

import miasuite
from miasuite import InputError
from miasuite.comparison.settling.course import target_of
from miasuite.models.stimulus import Stimulus
from miasuite.studies.sweep.checkpoint import Checkpoint

SMALL = {"lexicon": "figure8-unequal"}
MASKED = "FO_ 2 [FH]O[WX] 1 HE_ 1"


def items(display, **columns):
    return pd.DataFrame({"position": 3, "target": "X", "foil": "W", **columns}).assign(
        display=display
    )


def results(table):
    return table.filter(regex="^(exact|network)_|cycles_run|settled").iloc[0]


@pytest.mark.parametrize(
    ("setting", "value"),
    [("hide", 0.4), ("flip", 0.1), ("cycles", 3), ("prior", "uniform"), ("temperature", 2.0)],
)
def test_a_cell_does_what_the_option_does_and_an_empty_one_nothing(setting, value):
    options = {"trials": 300, **SMALL}
    given = pd.concat([items("F_[WX]", own=[value]), items("_O[WX]", own=[""])])
    table = miasuite.run(given, by_item={setting: "own"}, **options).table
    assert setting not in table
    assert results(table).equals(results(miasuite.run(given, **{setting: value}, **options).table))
    plain = miasuite.run(given, **options).table
    assert results(table[1:]).equals(results(plain[1:]))
    assert not results(table).equals(results(plain))


def test_exposure_by_position(cli):
    Path("items.csv").write_text("display;hide\nFOX;1 0 1\nFOX;0,0 1 1\n")
    options = ["--lexicon", SMALL["lexicon"], "--trials", 20, "--by-item", "hide", "--out", "o.csv"]
    assert cli("run", "items.csv", *options).status == 0
    saved = load_run("o.csv")
    assert saved.table["hide"].tolist() == ["1 0 1", "0,0 1 1"]
    expected = [max(miasuite.posterior(seen, **SMALL).words.values()) for seen in ("_O_", "F__")]
    assert saved.table["exact_probability"].tolist() == pytest.approx(expected)
    assert "Features were hidden at random" in Path("o.report.html").read_text(encoding="utf-8")


def test_a_context_restricts_the_prior_or_takes_its_share():
    counts = {"FOX": 4, "FOW": 3, "HEX": 2, "HEW": 1}
    given = items("___", context=["fow hex", "FOW:0.3 HEW:0.1", "FOW:0.25 HEW:0.75"])
    table = miasuite.run(given, by_item="context", lexicon=counts, exact_only=True).table
    assert table["best_word"].tolist() == ["FOW", "FOX", "HEW"]
    assert table["exact_probability"].tolist() == pytest.approx([3 / 5, 0.6 * 4 / 6, 0.75])


def test_without_the_lexicon_no_network_hears_from_it():
    given = items("FO[WX]", acts=["no", "yes"])
    networks = {"sampler": "mia,ia-net-noise,annealed", "method": "pearl,ia-1981"}
    options = {"lexicon": {"FOX": 9, "HEX": 1}, "trials": 1000, "cycles": 10, **networks}
    table = miasuite.run(given, by_item="lexicon=acts", **options).table
    off, on = (table[table["acts"] == answer] for answer in ("no", "yes"))
    assert off["exact_accuracy"].to_numpy() == pytest.approx(0.5)
    assert (abs(off["network_accuracy"] - 0.5) <= 4.5 * off["network_accuracy_se"] + 1e-9).all()
    assert (on["network_accuracy"] - 0.5 > 4.5 * on["network_accuracy_se"] + 1e-3).all()
    assert set(off["best_word"]) == set(off["network_best_word"]) == {""}
    assert off["exact_probability"].isna().all()


@pytest.mark.parametrize(
    ("setting", "cell", "message"),
    [
        ("hide", "50", "from 0 to 1"),
        ("hide", "0.1 0.2", "each of the 3 positions"),
        ("flip", "brief", "not a number"),
        ("cycles", "2.5", "whole number"),
        ("temperature", "1 000", "not a number"),
        ("prior", "zipf", "needs a number"),
        ("lexicon", "maybe", "write yes"),
        ("context", "FOX CAT", "CAT is not among the words"),
        ("context", "FOX:0.7 HEX:0.7", "more than 1"),
        ("context", "FOX:0.7 HEX", "every word a probability"),
    ],
)
def test_a_bad_cell_is_refused_with_its_row(refusal, setting, cell, message):
    Path("items.csv").write_text(f"display,own\nFOX,NA\nFOX,{cell}\n")
    options = ["--lexicon", SMALL["lexicon"], "--by-item", f"{setting}=own", "--out", "o.csv"]
    assert re.search(f"items.csv, row 3: .*{message}", refusal("run", "items.csv", *options))
    assert [path.name for path in Path().iterdir()] == ["items.csv"]


@pytest.mark.parametrize(
    ("display", "options", "message"),
    [
        ("FOX", {"by_item": "exposure"}, "takes SETTING=COLUMN"),
        ("FOX", {"by_item": "flip"}, "no column 'flip'"),
        ("FOX", {"by_item": "hide=own", "hide": "0,0.5"}, "cannot be swept"),
        ("FOX", {"lexical_decision": True}, "needs a --nonword-probability"),
        ("FOX 2 HEX", {}, "not followed by a number of cycles"),
        ("FOX 2 HE 1", {}, "all stages need one length"),
        (MASKED, {"cycles": 5}, "leave out --cycles"),
        (MASKED, {"by_item": "cycles=own"}, "leave out --cycles"),
        (MASKED, {"method": "pearl"}, "pearl takes no display in stages"),
        (MASKED, {"hide": 0.5, "exact_only": True}, "no exact result"),
    ],
)
def test_what_cannot_go_together_is_refused(display, options, message):
    with pytest.raises(InputError, match=message):
        miasuite.run(items(display, own=[1]), **options, **SMALL)


def test_a_checkpoint_notices_a_changed_cell(tmp_path, monkeypatch):
    monkeypatch.setattr(Checkpoint, "remove", lambda _: None)
    options = {"by_item": "hide", "out": tmp_path / "o.csv", "trials": 5, "exact_only": True}
    miasuite.run(items("FOX", hide=[0.5]), **options, **SMALL)
    with pytest.raises(InputError, match="contents of the items differ"):
        miasuite.run(items("FOX", hide=[0.6]), **options, **SMALL)


@pytest.mark.parametrize("engine", ["compiled", "plain"])
def test_stages_are_held_to_their_exact_law(caplog, engine):
    spec = miasuite.specification(3, **SMALL)
    law = target_of(spec, Stimulus.of(MASKED)).law
    row = miasuite.run(items([MASKED], own=[1]), trials=30_000, engine=engine, **SMALL).table.iloc[
        0
    ]
    assert row["exact_target"] == pytest.approx(law.letters[2, spec.font.index["X"]])
    assert abs(row["network_target"] - row["exact_target"]) < 4.5 * row["network_target_se"]
    assert (row["cycles_run"], row["settled"] != "no") == (4, True)
    assert "does not show" not in caplog.text


def test_a_file_of_one_column_keeps_its_stages_whole(cli):
    Path("items.csv").write_text(f"display\n{MASKED}\nFOX 3\n")
    table = miasuite.run("items.csv", exact_only=True, **SMALL).table
    assert table["display"].tolist() == [MASKED, "FOX 3"]


def test_a_view_holds_for_all_stages_and_then_there_is_no_exact_result(tmp_path):
    given = items([MASKED, "_O_ 2 _O_ 1 _E_ 1"], hide=["1 0 1", ""], condition=["one"] * 2)
    out = tmp_path / "o.csv"
    result = miasuite.run(given, by_item="hide", trials=20_000, out=out, **SMALL)
    viewed, fixed = (row for _, row in result.table.iterrows())
    assert abs(viewed["network_target"] - fixed["exact_target"]) < 4.5 * viewed["network_target_se"]
    assert np.isnan([viewed["exact_target"], result.summary["exact_target"].item()]).all()
    assert viewed["settled"] == ""
    assert "In 1 rows that law was out of reach" in out.with_suffix(".report.html").read_text(
        "utf-8"
    )
    assert load_run(out).to_dict() == result.to_dict()


def test_stages_whose_law_is_out_of_reach_have_the_networks_result_alone(monkeypatch, tmp_path):
    monkeypatch.setattr("miasuite.studies.sweep.rows.reachable_target", lambda *_: None)
    with pytest.raises(InputError, match="beyond the limits"):
        miasuite.run([MASKED], exact_only=True, **SMALL)
    result = miasuite.run([MASKED], trials=50, out=tmp_path / "o.csv", **SMALL)
    assert list(result.summary.filter(regex="probability$")) == [
        "nonword_probability",
        "network_probability",
    ]


def test_the_probability_that_a_string_is_a_word():
    model = {"nonword_probability": 0.5, "letter_reliability": 0.8, **SMALL}
    displays = ["FOX", "FQZ", "___"]
    table = miasuite.run(displays, lexical_decision=True, trials=4000, cycles=300, **model).table
    expected = [1 - miasuite.posterior(each, **model).words["<nonword>"] for each in displays]
    assert table["exact_is_word"].tolist() == pytest.approx(expected)
    assert expected[0] > 0.99 > expected[1]
    errors = np.sqrt(table["exact_is_word"] * (1 - table["exact_is_word"]) / 4000) + 1 / 4000
    assert (abs(table["network_is_word"] - expected) < 4.5 * errors).all()


def test_a_rate_for_each_stage_hides_the_target_and_spares_the_mask(caplog):
    def accuracy(display, hide):
        given = items(display, hide=[hide])
        return miasuite.run(given, by_item="hide", trials=4000, **SMALL).table.network_accuracy[0]

    assert accuracy("FOX 5 FOW 1", "1 / 0") < 0.05
    assert accuracy("FOW 5 FOX 1", "0 / 0 0 1") == pytest.approx(
        accuracy("FOW 5 FO_ 1", "0"), abs=0.03
    )
    assert "weakens a mask" not in caplog.text
    assert accuracy("FOX 5 FOW 1", "1") == pytest.approx(0.5, abs=0.2)
    assert "weakens a mask" in caplog.text
    with pytest.raises(InputError, match="the display has 1, not 2"):
        accuracy("FOX", "1/2")


@pytest.mark.parametrize(
    ("setting", "cell", "advice"),
    [("cycles", "1,000", "1000 or 1"), ("temperature", "1,500", "1500 or 1.5")],
)
def test_a_cell_that_reads_two_ways_is_refused(setting, cell, advice):
    with pytest.raises(InputError, match=f"two ways; write {advice}$"):
        miasuite.run(items("FOX", own=[cell]), by_item={setting: "own"}, **SMALL)


def test_a_setting_that_does_less_than_it_seems_gets_a_notice(caplog):
    given = items("FOX", context=["HOW"], lexicon=["no"])
    miasuite.run(given, by_item="context", method="pearl", **SMALL)
    assert "without --by-item lexicon" in caplog.text
    assert "--by-item context" not in caplog.text
    assert "cannot rule out" not in caplog.text
    miasuite.run(given, by_item="context", method="ia-1981", **SMALL)
    assert "cannot rule out a word" in caplog.text
