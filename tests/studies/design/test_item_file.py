"""The one item reader: `run`, `fit` and `simulate` read what the others take or write."""

from itertools import product
from pathlib import Path

import pandas as pd
import pytest

WORDS = "word,count\nwork,50\nword,30\ntime,80\ntask,9\nnull,1\n"
FIXED = "--prior uniform --letter-reliability 0.95 --feature-reliability 0.95 --lapse 0.02"
COMMANDS = {
    "run": "run {} --exact-only --json",
    "fit": "fit {} --json " + FIXED,
    "simulate": "simulate --items {} --json",
}
every_command = pytest.mark.parametrize("command", COMMANDS)


@pytest.fixture
def call(cli):
    """Run a command on `text`, or on the items.csv that is there."""
    Path("words.csv").write_text(WORDS)

    def run(command, text=None, options=""):
        if text is not None:
            Path("items.csv").write_text(text)
        line = f"{COMMANDS.get(command, command).format('items.csv')} --lexicon words.csv {options}"
        return cli(*line.split())

    return run


@pytest.fixture
def displays(call):
    """The displays that a command reads. `fit` reports only how many."""

    def holds(command, expected, text=None, options=""):
        outcome = call(command, text, options)
        assert outcome.status == 0, outcome.err
        if command == "fit":
            return outcome.json["settings"]["trials"]["count"] == len(expected)
        rows = outcome.json["rows" if command == "run" else "trials"]
        return [row["display"] for row in rows] == expected

    return holds


@pytest.fixture
def refused(call):
    def message(*arguments):
        outcome = call(*arguments)
        assert (outcome.status, outcome.out) == (2, "")
        return outcome.err

    return message


PEOPLE = "--participants 2 --exposure short=0.7 --exposure long=0.3"
RESPONSES = ["word", "word --alternatives 2", "letter", "letter --alternatives 3", "choice"]


@pytest.mark.parametrize(("response", "people"), [*product(RESPONSES, ["", PEOPLE]), ("none", "")])
def test_each_command_reads_what_simulate_writes(call, displays, response, people):
    written = call("simulate --trials 8 --out items.csv", None, f"--response {response} {people}")
    assert written.status == 0, written.err
    shown = pd.read_csv("items.csv", keep_default_na=False)["display"].tolist()
    assert len(shown) == 8
    assert displays("run", shown)
    assert displays("simulate", shown)
    options = "--exposure exposure --hide short=0.7 --hide long=0.3" if people else ""
    if response == "none":  # displays alone have no lapses
        fitted = call("fit items.csv --json " + FIXED.removesuffix("--lapse 0.02")).json
        assert fitted["settings"]["trials"]["count"] == 8
    else:
        options += " --alternatives alternatives" * ("alternatives" in response)
        assert displays("fit", shown, None, options)


def test_each_command_reads_the_table_of_a_run(call, displays):
    Path("first.csv").write_text(
        "display,position,target,foil,response\nWORK,4,K,D,K\nWOR_,4,D,K,K"
    )
    assert call("run first.csv --exact-only --out items.csv").status == 0
    assert all(displays(command, ["WORK", "WOR_"]) for command in COMMANDS)


@every_command
def test_an_export_with_rows_that_hold_no_trial(displays, caplog, command):
    text = "rt,stimulus,response\n9,,\n1,WOR_,work\n,,\n\n7,null,null\n2,T_ME,time\n8,,None\n"
    assert displays(command, ["WOR_", "T_ME"], text)
    assert "left out 3 rows (2, 6, 8): it has neither a display nor a response" in caplog.text


@pytest.mark.parametrize("nothing", ["null", "NaN", "None"])
def test_a_time_out_is_not_fitted_as_a_word(displays, caplog, nothing):
    text = f"stimulus,response\nWOR_,work\nT_ME,{nothing}\nN_LL,NULL\n"
    assert displays("fit", ["WOR_", "N_LL"], text)
    assert f"(3): {nothing!r} is how a program writes no response" in caplog.text


@every_command
@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("word,response\nWORK,work\nTIME,time", "word", "its columns are word, response"),
        (
            "Response,display,stimulus\nwork,task,WORK\ntime,task,TIME",
            "stimulus",
            "both 'display' and 'stimulus'",
        ),
    ],
)
def test_the_display_column_can_be_named(displays, refused, command, text, column, cause):
    message = refused(command, text)
    assert cause in message
    assert "--display-column" in message
    assert displays(command, ["WORK", "TIME"], text, f"--display-column {column}")


def test_a_position_is_a_number_however_it_is_written(call):
    text = "display;position\nWORK;4\nWORK;4.0\nWORK;4,0\nWORK;4.000e+00\n"
    assert [row["position"] for row in call("run", text).json["rows"]] == [4] * 4


def test_a_header_of_unknown_names_is_found_by_the_option(displays, refused):
    text = "word,type\nwork,real\nmave,pseudo\n"
    assert "(the first is word, type); --display-column" in refused("run", text)
    assert displays("run", ["work", "mave"], text, "--display-column word")


def test_the_header_is_the_row_that_holds_a_named_column(displays, refused):
    text = "STRING\tINTEGER\tSTRING\nEXPNAME\tSUBJECT\tVARIABLE\n1\t1\t3\nItem\tSubject\tA.RESP\n"
    text += "WOR_\t1\twork\nT_ME\t1\ttime\n"
    named = "--response-column A.RESP"
    assert "its columns are Item, Subject, A.RESP" in refused("fit", text, named)
    assert displays("fit", ["WOR_", "T_ME"], text, f"{named} --display-column Item")
    assert displays("run", ["WOR_", "T_ME"], text, "--display-column Item")


@every_command
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "#\n# The columns are:\n# 1. Time.\n# 2. Stimulus.\n# 3. Response.\n1,WOR_,work\n"
            "2,T_ME,time",
            "its rows have no header (the first is 1, WOR_, work)",
        ),
        ("display,position,target,foil,response\nWORK,3,K,D,K\nTIME,1,I,A,I", "count from 0"),
        ("display,position,response\nWORK,1,W\nTIME,0,T", "has positions 1 to 4"),
        ("display,,\nWORK,,MAVE\nTIME,,RINT", "side by side, the second from column 3"),
        ("display,display 2\nWORK,MAVE\nTIME,RINT", "side by side"),
        ("display,,pseudowords\nWORK,,MAVE\nTIME,,RINT", "side by side"),
        ("display,response,,,\nWORK,work,,WORD,word\nTIME,time\nTASK,task", "side by side"),
        ("id,display,response,,\n1,WORK,work,,MAVE\n2,TIME,time,,RINT", "from column 5"),
    ],
    ids=range(8),
)
def test_a_table_that_would_be_misread_is_refused(refused, command, text, cause):
    assert cause in refused(command, text)


@pytest.mark.parametrize(
    "text",
    [
        "display,,condition\nWORK,,real",
        "display,list,position,group,hand\nWORK,a,,old,left",
        "stimulus,response,stimulus_type,response_type\nWORK,work,real,typed",
    ],
)
def test_further_columns_are_no_second_block(displays, text):
    assert displays("run", ["WORK"], text)


@every_command
def test_slips_that_no_single_row_shows_are_named(displays, caplog, command):
    text = "display,condition,response\nWORK,word,work\nLAMP,word,task\nTIME,Word,time\n"
    assert displays(command, ["WORK", "LAMP", "TIME"], text)
    assert "'word' and 'Word' under 'condition' are kept apart" in caplog.text
    assert "acts as a pseudoword: 1 of 2 in 'word' (LAMP)" in caplog.text
