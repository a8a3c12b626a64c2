"""The second process of a command. Each case runs in a new process, as a command does."""

import os
import signal
import subprocess
import sys

import pytest

from miasuite.support import limits

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or limits.available_cores() < 2, reason="there is no assistant here"
)
START = """
import os, signal, sys, time
from miasuite.support.processes import hand_over, assistant
def loaded():
    return os.getpid(), "colorsys" in sys.modules
sys.modules.pop("colorsys", None)
"""


def run(code):
    command = [sys.executable, "-c", START + code]
    return subprocess.run(
        command, capture_output=True, text=True, start_new_session=True, timeout=120
    )


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("['colorsys'], None", "False True"),
        ("['colorsys'], 1", "True False"),
        ("[], 2", "True False"),
    ],
)
def test_work_goes_aside_only_where_that_gains_time(arguments, expected):
    done = run(f"""
with assistant({arguments}):
    process, has_module = hand_over(loaded)()
print(process == os.getpid(), has_module, hand_over(loaded)() == (os.getpid(), False))
""")
    assert (done.stdout.strip(), done.stderr) == (f"{expected} True", "")


def test_an_error_aside_is_raised_where_the_value_is_wanted():
    done = run("with assistant(['colorsys'], None): hand_over(int, 'x')()")
    assert done.stderr.splitlines()[-1].startswith("ValueError: invalid literal")


def test_ctrl_c_ends_a_busy_assistant_without_a_word_from_it():
    done = run("""
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
try:
    with assistant(['colorsys'], None):
        print(hand_over(os.getpid)())
        waiting = hand_over(time.sleep, 600)
        os.killpg(0, signal.SIGINT)
        waiting()
except KeyboardInterrupt:
    sys.exit(130)
""")
    assert (done.returncode, done.stderr) == (130, "")
    with pytest.raises(ProcessLookupError):
        os.kill(int(done.stdout), signal.SIGCONT)


def test_a_machine_that_grants_no_process_does_the_work_in_one():
    done = run("""
def refuse():
    raise BlockingIOError
os.fork = refuse
with assistant(['colorsys'], None):
    print(hand_over(os.getpid)() == os.getpid())
""")
    assert (done.stdout, done.stderr) == ("True\n", "")


def test_validate_writes_the_same_report_with_an_assistant_and_without(tmp_path):
    def report(threads):
        arguments = f"validate F__ --lexicon figure8 --trials 20000 --threads {threads} --out out"
        command = [sys.executable, "-m", "miasuite", *arguments.split()]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        return [(tmp_path / "out" / name).read_text() for name in ("results.json", "report.html")]

    assert report(2) == report(1)
