"""Frequency lists: one small file for each kind of fault that real ones have."""

from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import miasuite
from miasuite import InputError, Lexicon
from miasuite.studies.design.world import World


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "words.txt").write_text(text, encoding="utf-8")
        return miasuite.lexicon(tmp_path / "words.txt", **{"length": 4, **options})

    return read


def skipped(reading):
    return {reason: each.rows for reason, each in reading.skipped.items()}


@pytest.mark.parametrize(
    "text",
    [
        "Word\tFREQcount\tCDcount\tFREQlow\tSUBTLWF\tLg10WF\nnull\t30\t2\t3\t.6\t1.49\n"
        "True\t10\t9\t9\t.2\t1.04\ncut off ___",
        "ngram,freq,cumshare,en\nnull,30,0.7,zero\ntrue,10,1.0,wahr\n",
        "1_ortho;2_phon;3_lemme;4_freq\nnull;nyl;x;22,5\ntrue;tRy;y;10\nnull;nyl;z;7,5\n",
        "rank,Vocable,Nombre\n1,null,30\n2,true,10\n",
        "1 null 30\n2 true 10\n",
        "  30 null\n  10 true\n",
        ",word,count\n0,null,30\n1,true,10\n",
        "word,count\nnull,30\ntrue,10\nTotal,40\n",
        "Word frequency in some texts\nSee the notes below it all\n - in all 40 tokens\n"
        "1 30 null\n2 10 true\n",
    ],
    ids=range(9),
)
def test_columns_are_found_by_name_or_by_content(read, text):
    assert read(text, length=None).counts == {"NULL": 30, "TRUE": 10}


def test_several_possible_columns_are_listed_with_the_option(read):
    text = "1_ortho\t2_freqfilms\t3_freqlivres\t4_nblettres\nabri\t2\t3\t4\n"
    with pytest.raises(InputError, match=r"2_freqfilms, 3_freqlivres; .* --frequency-column"):
        read(text)
    for asked in ("3_freqlivres", "FREQLIVRES", "3"):
        assert read(text, frequency_column=asked).counts == {"ABRI": 3}
    with pytest.raises(InputError, match=r"column 1 \(work, .*column 2 .* --word-column"):
        read("work,noun,3\nsing,verb,2\n")
    assert read("work,noun,3\nsing,verb,2\n", word_column="1").counts == {"WORK": 3, "SING": 2}
    with pytest.raises(InputError, match=r"no column 'hits'; .* one of 1_ortho, 2_freqfilms"):
        read(text, frequency_column="hits")


@pytest.mark.parametrize(
    ("name", "option", "values", "counts"),
    [
        ("Zipf", None, (5, 2), (100, 0.1)),
        ("LogFreq(Zipf)", None, (5, 2), (100, 0.1)),
        ("log10_freq", None, (2, -1), (100, 0.1)),
        ("FreqLog10", None, (2, 0), (100, 1)),
        ("Lg10WF", None, (2, 1), (99, 9)),
        ("LgSUBTLWF", None, (2, 1), (99, 9)),
        ("lgSUBTLEX", None, (2, 1), (99, 9)),
        ("Log10WF", None, (2, 1), (99, 9)),
        ("ln_count", None, (1, 0), (2.718281828, 1)),
        ("logfreq", "logfreq:log2", (3, 1), (8, 2)),
        ("value", "value:zipf", (5, 2), (100, 0.1)),
        ("BlogFreq", None, (5, 2), (5, 2)),
    ],
)
def test_logarithms_are_converted_back(read, name, option, values, counts):
    reading = read(f"word,{name}\nwork,{values[0]}\nword,{values[1]}\n", frequency_column=option)
    assert tuple(reading.counts.values()) == pytest.approx(counts)


def test_a_column_has_the_number_that_a_spreadsheet_shows(read):
    text = "\tthat\tDet\t900\t8\n\tmoon\tNoun\t7\t5\n"
    assert read(text, word_column="2", frequency_column="4").counts == {"THAT": 900, "MOON": 7}
    with pytest.raises(InputError, match=r"no column '1'; .* one of column 2, column 3"):
        read(text, word_column="1")


@pytest.mark.parametrize(
    ("header", "guessed"),
    [
        ("word,count", []),
        ("word,SUBTLWF", ["SUBTLWF"]),
        ("item,count", ["item"]),
        ("Vocable,Nombre", ["Vocable", "Nombre"]),
    ],
)
def test_a_guessed_column_is_named(read, caplog, header, guessed):
    assert read(f"{header}\nmoon,70\nstar,5\n").counts == {"MOON": 70, "STAR": 5}
    assert [name for name in header.split(",") if f"{name!r} is taken" in caplog.text] == guessed


@pytest.mark.parametrize("name", ["Mean_RT", "I_Zscore_RT", "meanRT", "AoA.Kup", "NSyll", "OLD20"])
def test_another_measure_is_no_frequency(read, caplog, name):
    assert read(f"word,{name}\nmoon,610.5\nstar,580\n").prior == {"MOON": 0.5, "STAR": 0.5}
    assert f"not taken for frequencies: {name}" in caplog.text


def test_a_dotless_i_is_its_own_letter_and_a_final_sigma_is_not(read):
    reading = read("word,count\nkalı,90\nkali,10\n", fold_accents=True)
    assert (reading.counts, skipped(reading)) == ({"KALI": 10}, {"outside_font": 1})
    assert Lexicon.from_counts({"φως": 1}).words == ("ΦΩΣ",)


def test_empty_cells_past_the_last_column_are_harmless_however_late(read):
    assert read("moon\t1\n" * 300 + "star\t2\t\t\n").counts == {"MOON": 300, "STAR": 2}


def test_unnamed_zipf_values_get_a_notice(read, caplog):
    read("work 5.3\nword 4.1\nworm 2.7\n")
    assert "'column 2:zipf'" in caplog.text


def test_a_long_list_of_them_is_not_guessed_at(read):
    text = "word,freq\n" + "work,5.3\nword,4.1\n" * 25
    with pytest.raises(InputError, match=r"'freq:zipf'.*'freq:count'"):
        read(text)
    assert read(text, frequency_column="freq:count").counts["WORK"] == pytest.approx(25 * 5.3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word,count\nwork,3\n\nthe,-2\n", "row 4: '-2' under 'count' is negative"),
        ("word,count\nwork,3\nword,many\n", "row 3: 'many' under 'count' is not a number"),
        ("word,logfreq\nwork,3\n", "does not give its base"),
        ("word,lfreq\nwork,3.2\n", "looks like a logarithm"),
        ("count,PoS\n400,verb\n60,noun\n", "no column of words among count, PoS"),
        ("word,zipf\nwork,3\nword,350\n", "row 3: '350' .* no zipf value"),
        ("word,count\nслон,3\n", "no words of 4 letters .*outside the font.* --font"),
        ("1,2\n3,4\n", "no column of words"),
        ("lamp, rust, word, fern\n", "one line of 4 cells.* a line of its own"),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


MESSY = (
    "word,count\nwork,5000000000\nWork,1\ngroß,9\nüber,8\nøver,7\nover,1\nit's,6\nthe,5\n"
    "void,0\nlost,\nlack,NA\n,4\n"
)


def test_every_row_is_accounted_for(read):
    reading = read(MESSY)
    assert reading.counts == {"WORK": 5_000_000_001, "OVER": 1}
    assert skipped(reading) == {
        "no_word": 1,
        "no_frequency": 2,
        "other_length": 1,
        "outside_font": 4,
        "zero_frequency": 1,
    }
    assert (reading.rows, reading.kept, reading.repeats) == (12, 2, 1)
    assert "GROSS" not in read(MESSY, length=None, fold_accents=True).counts


def test_accents_are_folded_and_repeats_summed_before_the_top_is_taken(read):
    assert read(MESSY, fold_accents=True).counts == {"WORK": 5_000_000_001, "UBER": 8, "OVER": 8}
    reading = read("word,count\nwork,3\ncafé,2\nthe,9\ncafe,2\n", fold_accents=True, top=1)
    assert (reading.counts, skipped(reading)["beyond_top"]) == ({"CAFE": 4}, 1)


@pytest.mark.parametrize(
    "text", ["work\nword\nWork\n", "Word\nwork\nword\n", "word,rank\nwork,1\nword,2"]
)
def test_a_bare_list_is_uniform_with_a_notice(read, caplog, text):
    assert read(text).prior == {"WORK": 0.5, "WORD": 0.5}
    assert "prior is uniform" in caplog.text


def test_a_workbook_names_its_other_sheets(tmp_path):
    book = openpyxl.Workbook()
    for sheet, word in ((book.active, "abri"), (book.create_sheet("Long"), "abricot")):
        sheet.append(["ortho", "freq"])
        sheet.append([word, 1.234])
    book.save(tmp_path / "words.xlsx")
    with pytest.raises(InputError, match=r"\(Sheet, Long\); choose one with --sheet"):
        miasuite.lexicon(tmp_path / "words.xlsx", length=7)
    with pytest.raises(InputError, match="--sheet takes one of Sheet, Long"):
        miasuite.lexicon(tmp_path / "words.xlsx", length=7, sheet="Sheet")
    assert miasuite.lexicon(tmp_path / "words.xlsx", sheet="Long").counts == {"ABRICOT": 1.234}


COUNTS = {"word": 1, "work": 3, "worm": 2}


@pytest.mark.parametrize(
    "source",
    [
        COUNTS,
        pd.Series(COUNTS),
        pd.DataFrame(COUNTS.items(), columns=["Word", "Freq"]),
        pd.DataFrame(COUNTS.items()),
        Lexicon.from_counts(COUNTS),
    ],
    ids=["mapping", "series", "frame", "unnamed frame", "lexicon"],
)
def test_top_and_its_notice_apply_to_every_source(source, caplog):
    world = World(source, top=2)
    lexicon = world.lexicon_at(4)
    assert (lexicon.words, lexicon.counts) == (("WORK", "WORM"), (3, 2))
    world.specification(4)
    assert caplog.text.count("1 row beyond --top") == 1


def test_lists_and_built_in_lexicons(caplog):
    assert len(World().lexicon_at(4).words) == 1200
    assert not caplog.text
    assert World(top=2).lexicon_at(3).words == ("THE", "YOU")
    assert World(["work", "the", "word"]).lexicon_at(4).counts == (1, 1)
    assert World({"worm", "word", "work"}).lexicon_at(4).words == ("WORD", "WORK", "WORM")


@pytest.mark.parametrize(
    "options",
    [
        {"lexicon": {"work": -1}},
        {"lexicon": {"work": "3"}},
        {"lexicon": ["work", None]},
        {"lexicon": 3},
        {"lexicon": "englsh"},
        {"top": 0},
        {"sheet": "First"},
    ],
    ids=str,
)
def test_bad_sources_are_refused(options):
    with pytest.raises(InputError):
        World(**options).lexicon_at(4)


def test_the_command_shows_what_was_detected_kept_and_skipped(cli, refusal):
    Path("words.csv").write_text(MESSY.replace(",", ";"), encoding="cp1252")
    shown = cli("lexicon", "words.csv", "--length", 4)
    assert shown.status == 0
    for part in ("windows-1252", "semicolons", "count (found by name)", "outside the font", "groß"):
        assert part in shown.out
    saved = cli("lexicon", "words.csv", "--length", 4, "--json").json
    assert saved["skipped"]["zero_frequency"] == {"rows": 1, "examples": ["void"]}
    assert cli("lexicon", "words.csv", "--json").json["kept_by_length"] == {"3": 1, "4": 2}
    assert "no words of 9 letters" in refusal("lexicon", "words.csv", "--length", 9)


def test_a_reading_serves_as_a_lexicon(read):
    reading = read(MESSY)
    assert miasuite.lexicon(reading.to_frame()).counts == reading.counts
