"""Experiments: the items, the measures, random viewing, settling, and the files written."""

import base64
import re
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytensor
import pytest
from saved_runs import load_run
from worlds import ROOT, problem_of

import miasuite
from miasuite import InputError
from miasuite.comparison.settling.law import exact_settling
from miasuite.models.exact.word_posterior import posterior_of
from miasuite.studies.design import item_file
from miasuite.studies.design.world import World
from miasuite.studies.sweep.tally import Agreement
from miasuite.support import progress

EXAMPLE = ROOT / "examples" / "items.csv"
HARD = "[FH][EO]A[RT]"


def probes(*rows):
    return pd.DataFrame(rows, columns=["display", "position", "target", "foil"])


def accuracy(letters, target, foil):
    return letters[target] + 0.5 * sum(p for k, p in letters.items() if k not in (target, foil))


def test_exact_results_are_those_of_the_posterior():
    rows = [("wor[rk]", 4, "k", "d"), ("_A_E", 1, "H", "M"), ("[FH]O_", 3, "W", "R")]
    table = miasuite.run(probes(*rows), exact_only=True, temperature=2).table
    for (display, position, target, foil), row in zip(rows, table.itertuples(), strict=True):
        posterior = miasuite.posterior(display, temperature=2)
        letters = posterior.letters[position - 1]
        word, probability = next(iter(posterior.words.items()))
        assert (row.display, row.best_word, row.exact_accuracy_se) == (display, word, 0)
        assert row.exact_probability == pytest.approx(probability)
        assert row.exact_target == pytest.approx(letters[target.upper()])
        assert row.exact_accuracy == pytest.approx(accuracy(letters, target.upper(), foil.upper()))
    assert not table.filter(regex="network|settled|cycles").columns.size


def test_the_network_agrees_within_errors_that_match_its_scatter():
    repeats = 60
    result = miasuite.run(probes(*[("WOR_", 4, "K", "D")] * repeats), trials=400, cycles=400)
    for measure in ("probability", "target", "accuracy"):
        gaps = result.table[f"network_{measure}"] - result.table[f"exact_{measure}"]
        error = result.summary[f"network_{measure}_se"].item()
        assert abs(gaps.mean()) < 4.5 * error
        # The log of a sample's standard deviation has a standard deviation of 1 / sqrt(2 df).
        assert abs(np.log(gaps.std() / np.sqrt(repeats) / error)) < 4.5 / np.sqrt(2 * repeats - 2)


def test_random_viewing_averages_over_every_view():
    font = pd.DataFrame({"letter": list("ABC"), "x": [1, 0, 1], "y": [0, 1, 1]})
    model = {"font": font, "lexicon": {"AB": 3, "CC": 2, "BA": 1}}
    hide, flip = 0.3, 0.2
    same, other = (1 - hide) * (1 - flip), (1 - hide) * flip
    one, zero = {"1": same, "0": other, "?": hide}, {"0": same, "1": other, "?": hide}
    world, expected = World(**model), 0.0
    for (a, p), (b, q), (c, r) in product(one.items(), zero.items(), one.items()):
        letters = posterior_of(*problem_of(world, f"{{{a}{b}}}{{?{c}}}")).law.letters[0]
        expected += p * q * r * accuracy(dict(zip("ABC", letters, strict=True)), "A", "B")
    shown = probes(("A{?1}", 1, "A", "B"))
    row = miasuite.run(shown, hide=hide, flip=flip, trials=20_000, **model).table.iloc[0]
    for side in ("exact", "network"):
        assert 0 < row[f"{side}_accuracy_se"] < 0.5 / np.sqrt(20_000)
        assert abs(row[f"{side}_accuracy"] - expected) < 4.5 * row[f"{side}_accuracy_se"]
    assert row["settled"] != "no"


def test_the_table_says_when_the_network_had_not_settled(caplog):
    settling = exact_settling(posterior_of(*problem_of(World(), HARD)))
    table = miasuite.run([HARD], cycles="20,auto", trials=50_000).table
    assert table["settled"].tolist() == ["no", "yes"]
    assert table["cycles_run"].tolist() == [20, settling.first_cycle_below(0.0001)]
    assert "In 1 of 2 rows the network had not settled" in caplog.text
    row = miasuite.run([HARD], max_cycles=10, trials=10_000).table.iloc[0]
    assert (row["cycles_run"], row["settled"]) == (10, "no")


def test_with_few_trials_too_the_exact_law_sets_the_cycles():
    trials = 2000
    reference = posterior_of(*problem_of(World(), HARD))
    row = miasuite.run([HARD], trials=trials).table.iloc[0]
    assert exact_settling(reference).kl(int(row["cycles_run"])) < 0.001
    assert row["settled"] == "yes"
    assert miasuite.run([HARD], trials=trials, max_cycles=5).table["cycles_run"].item() == 5


@pytest.mark.parametrize(
    ("truth", "allowed"), [((0.6, 0.4, 0), {"yes"}), ((0.57, 0.43, 0), {"no", "unsure"})]
)
def test_agreement_passes_exact_draws_and_never_a_planted_gap(rng, truth, allowed):
    exact = np.array([0.6, 0.4, 1e-12])
    draws = rng.multinomial(100_000, truth, size=100).astype(float)
    assert {Agreement(exact, counts, 100_000).settled(0.001) for counts in draws} <= allowed


def test_the_example_shows_a_word_advantage_in_a_brief_exposure():
    summary = miasuite.run(EXAMPLE, hide=0.5, trials=200, exact_only=True).summary
    means = summary.set_index("condition")["exact_accuracy"]
    assert list(means.index) == ["word", "pseudoword", "non-word", "letter"]
    assert means["word"] - means.drop("word").max() > 6 * summary["exact_accuracy_se"].max()


def test_nothing_is_compiled_for_an_item(monkeypatch):
    miasuite.run(["WORK"], exact_only=True)
    monkeypatch.setattr(pytensor, "function", pytest.fail)
    words = World().lexicon_at(4).words
    table = miasuite.run([f"{word[:3]}_" for word in words], exact_only=True).table
    assert table["best_word"].iloc[0] == words[0]
    assert table["item_number"].tolist() == list(range(1, 1201))


def test_the_users_columns_are_carried_through(cli):
    Path("items.txt").write_text(
        "Study 1\n\nID;Display;Target;Foil;Position;Prior;Group\n"
        "007;work;WORK;WORD;;high;a\n008;T_E;;;;low;a\n009;_OVE;L;;1;;b\n"
    )
    outcome = cli("run", "items.txt", "--out", "out.csv", "--trials", 50, "--cycles", 2, "--json")
    rows = outcome.json["rows"]
    assert [row["ID"] for row in rows] == ["007", "008", "009"]
    assert [row["item_Prior"] for row in rows] == ["high", "low", ""]
    assert [row["position"] for row in rows] == [4, None, 1]
    assert [row["network_accuracy"] is None for row in rows] == [False, True, True]
    assert [row["network_target"] is None for row in rows] == [False, True, False]
    assert outcome.json["by"] == ["Group"]
    assert load_run("out.csv").to_dict() == outcome.json
    assert sorted(path.name for path in Path().glob("out*")) == [
        "out.csv",
        "out.csv.json",
        "out.report.html",
    ]


def test_items_come_from_a_workbook_or_a_frame(cli):
    frame = pd.DataFrame({"display": ["WORK", "NULL"], "rating": [1.5, 2.0]}, index=[7, 3])
    with pd.ExcelWriter("items.xlsx") as book:
        frame[:1].to_excel(book, sheet_name="Practice", index=False)
        frame.to_excel(book, sheet_name="Main", index=False)
    for option in ("--sheet", "--items-sheet"):
        rows = cli("run", "items.xlsx", option, "main", "--exact-only", "--json").json["rows"]
        assert [row["display"] for row in rows] == ["WORK", "NULL"]
    assert miasuite.run(frame, exact_only=True).to_frame()["rating"].tolist() == [1.5, 2.0]


@pytest.mark.parametrize("sweep", [[], ["--temperature", "1,2"]], ids=["one condition", "sweep"])
def test_names_stay_text_in_the_table_and_the_report(cli, sweep):
    names = ["=1+1", "<b>", "$x^$", "_a"]
    Path("items.csv").write_text("display,@name\n" + "".join(f"WORK,{name}\n" for name in names))
    options = ["--by", "@name", "--trials", 20, "--cycles", 1, *sweep]
    assert "<b>" in cli("run", "items.csv", "--out", "out.csv", *options).out
    assert pd.read_csv("out.csv")["'@name"].tolist()[:4] == ["'=1+1", *names[1:]]
    assert load_run("out.csv").table["@name"].tolist()[:4] == names
    page = Path("out.report.html").read_text(encoding="utf-8")
    assert "<b>" not in page
    assert "<td>&lt;b&gt;</td>" in page
    figure = ElementTree.fromstring(base64.b64decode(re.search('base64,([^"]+)', page)[1]))
    assert set(names) <= {text.strip("\u200b") for text in figure.itertext()}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("WO[RK,,,", "bracket"),
        (",1,W,C", "empty cell"),
        ("WORK,0,W,C", "'0' under 'position' .* 1 to 4"),
        ("WORK,5,W,C", "'5' under 'position' .* 1 to 4"),
        ("WORK,,K,D", "needs a position"),
        ("WORK,4,,D", "a foil with no target"),
        ("WORK,4,K,k", "the same as the target"),
        ("WORK,4,K,7", "'7' under 'foil' is not a letter"),
        ("K,,K,D", "no words of 1 letter .* ___K"),
    ],
)
def test_a_bad_item_is_refused_with_its_row(refusal, row, message):
    Path("items.csv").write_text(f"display,position,target,foil\nTIME,1,T,D\n{row}\n")
    assert re.search(
        f"items.csv, row 3: .*{message}", refusal("run", "items.csv", "--out", "o.csv")
    )
    assert [path.name for path in Path().iterdir()] == ["items.csv"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give --out"),
        (["--out", "items.csv"], "one of the inputs"),
        (["--out", "out.xlsx"], "try --out out.csv"),
        (["--out", "."], "folder"),
        (["--json", "--by", "group"], "no column 'group'"),
        (["--json", "--exact-only", "--cycles", "1,2"], "no --cycles to sweep"),
        (["--json", "--scheduler", ""], "takes an address"),
    ],
)
def test_bad_options_are_refused(refusal, options, message):
    Path("items.csv").write_text("display\nWORK\n")
    assert message in refusal("run", "items.csv", *options)
    assert Path("items.csv").read_text() == "display\nWORK\n"


def test_too_many_items_or_rows_are_refused():
    with pytest.raises(InputError, match="limit is 200,000"):
        miasuite.run(["WORK"] * (item_file.MAX_ITEMS + 1))
    with pytest.raises(InputError, match="1,001,000 rows"):
        miasuite.run(["WORK"] * 1001, cycles="1:1000")


def test_a_long_run_soon_says_how_long(monkeypatch):
    def interrupt(text):
        if " left" in text:
            raise KeyboardInterrupt(text)

    monkeypatch.setattr(progress, "_log", interrupt)
    monkeypatch.setattr(progress, "_MEASURING", 0.1)
    with pytest.raises(KeyboardInterrupt, match=r"10,000 tasks: about .* left"):
        miasuite.run(["WORK"] * 10_000, cycles=100, threads=1)


@pytest.mark.parametrize(
    ("text", "displays"),
    [("word\ncat\ncot\n", ["cat", "cot"]), ("Word,position,target\ncat,1,C\n", ["cat"])],
)
def test_a_header_named_word_is_not_run_as_a_display(cli, text, displays):
    Path("items.csv").write_text(text)
    with pytest.raises(InputError, match="--display-column"):
        miasuite.run("items.csv", exact_only=True)
    table = miasuite.run("items.csv", exact_only=True, display_column="word").table
    assert table["display"].tolist() == displays


def test_a_first_row_in_capitals_is_a_display(cli, caplog):
    Path("items.csv").write_text("WORD\nWORK\n")
    assert miasuite.run("items.csv", exact_only=True).table["display"].tolist() == ["WORD", "WORK"]
    assert "every row from 'WORD' is a display" in caplog.text


def test_marks_of_a_missing_value_are_missing_unless_they_are_valid():
    rows = [("WORK", "NA", "NA", "#N/A"), ("WORK", 4, "K", "-"), ("NULL", "NA", "NULL", "DULL")]
    table = miasuite.run(probes(*rows), exact_only=True).table
    assert table["exact_target"].notna().tolist() == [False, True, True]
    assert table["exact_accuracy"].notna().tolist() == [False, False, True]


def test_a_target_that_is_not_at_the_probed_position_gets_a_notice(caplog):
    sound = [("WORK", 4, "K", "D"), ("WOR_", 4, "K", "D"), ("WOR[RK]", 4, "R", "K")]
    miasuite.run(probes(*sound), exact_only=True)
    assert "does not show" not in caplog.text
    slips = [("WORK", 3, "K", "D"), ("WORK", 4, "D", "K"), ("___K", 3, "K", "D")]
    miasuite.run(probes(*sound, *slips), exact_only=True)
    assert "WORK does not show the target K at position 3, and likewise in 2 more" in caplog.text


def test_priors_can_be_given_by_name():
    named = {"flat": "uniform", "foxy": {"FOX": 9, "FEW": 1}, "rare": lambda word, n: 1 / n}
    model = {"lexicon": "figure8-unequal"}
    table = miasuite.run(["F__"], prior=named, exact_only=True, **model).table
    assert table["prior"].tolist() == list(named)
    for prior, row in zip(named.values(), table.itertuples(), strict=True):
        words = miasuite.posterior("F__", prior=prior, **model).words
        assert row.exact_probability == pytest.approx(max(words.values()))


@pytest.mark.parametrize(("option", "said"), [("hide", "hidden"), ("flip", "reversed")])
def test_the_report_says_only_what_was_done_to_the_features(tmp_path, option, said):
    miasuite.run(["CAT"], top=5, trials=5, exact_only=True, out=tmp_path / "o.csv", **{option: 0.1})
    assert f"Features were {said} at random" in (tmp_path / "o.report.html").read_text("utf-8")
