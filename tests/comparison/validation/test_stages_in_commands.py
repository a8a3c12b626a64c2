"""Displays in stages in `sample`, `settle`, `trace` and `validate`."""

from dataclasses import replace

import pandas as pd
import pytest

import miasuite
from miasuite.comparison.settling.course import course_of
from miasuite.models.stimulus import Stimulus
from miasuite.network.sampling import run_stages
from miasuite.network.weights import Network

SMALL = {"lexicon": "figure8-unequal", "feature_reliability": 0.7, "letter_reliability": 0.8}
MASKED = "HE_ 2 FOX 1 ___ 1"


@pytest.mark.parametrize("engine", ["compiled", "plain"])
def test_the_network_matches_its_law_and_the_report_claims_no_posterior(tmp_path, engine):
    (result,) = miasuite.validate(
        MASKED, engine=engine, trials=200_000, out=tmp_path, **SMALL
    ).results
    assert (result.verdict, result.display, result.cycles) == ("match", MASKED, 4)
    assert "match the exact law" in result.explanation
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "sample from the posterior" not in page
    assert page.count('class="stimulus"') == 3


def test_a_wrong_network_or_a_stage_out_of_step_is_a_mismatch():
    network = Network.from_specification(miasuite.specification(3, **SMALL))
    weak = miasuite.validate(MASKED, sampler=replace(network, feedback=0.5), trials=20_000, **SMALL)
    assert (weak.verdict, weak.results[0].cause) == ("mismatch", "wrong_distribution")
    late = Stimulus.of("HE_ 2 FOX 2 ___ 1").stages

    def behind(specification, display, draws, rng):
        return run_stages(network, late, draws, rng)

    assert miasuite.validate(MASKED, sampler=behind, trials=20_000, **SMALL).verdict == "mismatch"


def test_one_stage_is_what_cycles_gives():
    one, steady = miasuite.settle("F_X 6", **SMALL), miasuite.settle("F_X", cycles=6, **SMALL)
    assert one.kl == pytest.approx(steady.kl, abs=1e-8)
    assert one.total_variation == pytest.approx(steady.total_variation, abs=1e-8)


def test_sample_follows_the_law_that_settle_gives(cli):
    options = ["--lexicon", SMALL["lexicon"]]
    settled = cli("settle", MASKED, *options, "--json").json
    assert settled["shown"] == ["HE_", "HE_", "FOX", "___"]
    specification = miasuite.specification(3, lexicon=SMALL["lexicon"])
    law = course_of(specification, specification.stimulus(MASKED)).law(4)
    assert settled["words"] == pytest.approx(dict(zip(law.word_labels, law.words, strict=True)))
    law = miasuite.reference(specification, MASKED).law
    # The reference spreads the law's error bound over the words, so that none looks impossible.
    expected = dict(zip(law.word_labels, law.words, strict=True))
    assert settled["words"] == pytest.approx(expected, rel=0, abs=settled["error_bound"])
    assert (
        "after 4 cycles" in cli("sample", MASKED, *options, "--trials", 5000, "--out", "d.csv").out
    )
    drawn = pd.read_csv("d.csv")["word"]
    for word, p in settled["words"].items():
        assert abs((drawn == word).mean() - p) < 4.5 * (p * (1 - p) / 5000) ** 0.5 + 1 / 5000
    assert "The trial ends on" in cli("settle", MASKED, *options).out


@pytest.mark.parametrize("name", ["ia-1981", "ia-net-noise"])
def test_the_1981_model_remembers_an_earlier_stage(name):
    for word in ("FOX", "HEX"):
        drawn = miasuite.sample(f"{word} 25 ___ 2", sampler=name, trials=200, **SMALL).to_frame()
        assert drawn["word"].mode().item() == word


def test_a_trace_reads_each_stage_in_its_turn(cli):
    result = miasuite.trace("FOX 2 HEW 1", lexicon=SMALL["lexicon"], feature_reliability=0.999999)
    letters = result.to_frame().query("pool != 'word'").groupby("cycle")["chosen"].sum()
    assert letters.tolist() == ["FOX", "FOX", "FOX", "HEW"]
    assert cli("trace", "FOX 2 HEW 1", "--lexicon", SMALL["lexicon"]).out.count("  HEW  ") >= 4


@pytest.mark.parametrize("command", ["sample --out d.csv", "settle", "trace", "validate"])
@pytest.mark.parametrize(
    ("display", "options", "message"),
    [
        ("WORK 3 XXXX", [], "'XXXX' is not followed by a number of cycles"),
        ("WORK 0", [], "not by a whole number of cycles"),
        ("WORK 3 XXX 2", [], "all stages need one length"),
        ("WORK 3 XXXX 2", ["--cycles", 5], "leave out --cycles"),
    ],
)
def test_bad_stages_are_refused(refusal, command, display, options, message):
    assert message in refusal(*command.split(), display, *options)


def test_what_has_no_time_course_refuses_stages(refusal):
    assert "makes no chain" in refusal("sample", MASKED, "--chains", 2, "--out", "d.csv")
    assert "pearl takes no display in stages" in refusal("validate", MASKED, "--sampler", "pearl")
    assert "has no posterior" in refusal("posterior", MASKED)
