"""Status 0 and 1 are verdicts, so no failure may give them; and other machines' habits."""

import io
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer.core

import miasuite
from miasuite.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
COMMAND = [sys.executable, "-m", "miasuite"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX descriptors")


def failing(monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("miasuite.api.model.account_of", fail)
    return ("lexicon", "figure8")


def test_code_that_exits_gives_no_verdict(refusal, monkeypatch):
    assert "sys.exit(0)" in refusal(*failing(monkeypatch, SystemExit(0)))


@pytest.mark.parametrize(
    ("error", "traced"),
    [
        (ZeroDivisionError("a bug"), True),
        (EOFError(), True),
        (typer.Abort(), True),
        (BrokenPipeError(32, "a worker's pipe"), False),
        (MemoryError(), False),
    ],
    ids=repr,
)
def test_an_unexpected_error_has_a_status_of_its_own(cli, monkeypatch, error, traced):
    outcome = cli(*failing(monkeypatch, error))
    assert outcome.status == 4
    assert outcome.err.splitlines()[-1].startswith(f"Error: unexpected {type(error).__name__}")
    assert ("Traceback" in outcome.err) == traced


def test_ctrl_c_is_kept_apart(cli, monkeypatch):
    errors = [KeyboardInterrupt(), SystemError(), SystemError()]
    errors[1].__cause__, errors[2].__cause__ = errors[:2]  # as compiled code raises them
    for error in errors:
        outcome = cli(*failing(monkeypatch, error))
        assert (outcome.status, outcome.err.strip()) == (130, "")


@posix
@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("lexicon figure8 > /dev/full", 4, "standard output: No space left"),
        ("lexicon figure8 --json > /dev/full", 4, "standard output: No space left"),
        ("--help > /dev/full", 4, "standard output: No space left"),
        ("lexicon figure8 >&-", 4, "standard output: it is closed"),
        ("lexicon missing.csv 2> /dev/full", 2, ""),
        ("lexicon missing.csv 2>&-", 2, ""),
    ],
)
def test_a_full_or_closed_stream(line, status, message):
    if "/dev/full" in line and not Path("/dev/full").exists():
        pytest.skip("no /dev/full")
    done = subprocess.run(["sh", "-c", f'"$@" {line}', "sh", *COMMAND], capture_output=True)
    assert (done.returncode, done.stdout) == (status, b"")
    assert message in done.stderr.decode()
    assert len(done.stderr.splitlines()) == bool(message)


@posix
@pytest.mark.parametrize("arguments", [["lexicon", "figure8"], ["--help"]])
def test_a_reader_that_has_gone_is_no_mismatch(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, *arguments], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (4, b"")


@posix
def test_a_home_folder_that_cannot_be_written_stops_nothing(tmp_path):
    # Permissions do not stop root, but a file in the place of a folder stops anyone.
    (tmp_path / "file").touch()
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "PYTENSOR_"))}
    done = subprocess.run(
        [*COMMAND, "posterior", "F__", "--lexicon", "figure8"],
        env=kept | {"HOME": str(tmp_path / "file" / "home")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "FEW" in done.stdout


def test_windows_does_not_take_a_display_for_a_pattern_of_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("WORK").mkdir()
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**{**vars(os), "name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["miasuite", "lexicon", "WOR[RK]"])
    with pytest.raises(SystemExit):
        main()
    assert "WOR[RK]: no such file" in capsys.readouterr().err


@pytest.mark.parametrize("chosen", [False, True])
def test_output_in_a_windows_code_page_loses_no_letter(monkeypatch, chosen):
    words, font = EXAMPLES / "greek-words.csv", EXAMPLES / "greek-font.csv"
    word = next(iter(miasuite.lexicon(words, font=font, fold_accents=True).counts))
    output = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr(sys, "stdout", output)
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252" if chosen else "")
    with pytest.raises(SystemExit) as ending:
        main(["lexicon", str(words), "--font", str(font), "--fold-accents"])
    assert ending.value.code == 0
    assert word.encode("unicode_escape" if chosen else "utf-8") in output.buffer.getvalue()


def test_what_a_users_code_prints_stays_out_of_the_json(cli):
    Path("loud.py").write_text(
        "print('loading')\ndef draw(model, display, draws, rng):\n"
        "    print('drawing')\n    return {'word': rng.integers(4, size=draws)}\n"
    )
    options = ("--lexicon", "figure8", "--trials", 200, "--sampler", "loud.py:draw", "--json")
    outcome = cli("validate", "FOX", *options)
    assert (outcome.status, outcome.json["results"][0]["verdict"]) == (1, "mismatch")
    assert "loading" in outcome.err
    assert "drawing" in outcome.err


def test_ctrl_c_while_the_command_loads_leaves_no_traceback():
    script = """
import sys
class Interrupting:
    def find_spec(self, name, *_):
        if name in ("lazy_loader", "typer", "importlib.metadata"):
            raise KeyboardInterrupt
sys.meta_path.insert(0, Interrupting())
from miasuite.cli import main
main(["--version"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")
