"""A result belongs to the code, and the files, that it was computed from."""

import os
import sys
import threading
from functools import lru_cache, partial
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

import miasuite
from miasuite import InputError
from miasuite.studies.sweep.basis import fingerprint
from miasuite.support.reads import Reads

COIN = """
import numpy as np
import pymc as pm
{top}
def model():
    {inside}
    with pm.Model() as built:
        pm.Bernoulli("coin", np.float64(P))
    return built
"""


def heads(model):
    return miasuite.exact(model).marginals["coin"][1]


def write(path, text):
    """With one time for all, as quick edits have for Python's cache of bytecode."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    os.utime(path, (1e9, 1e9))


@pytest.mark.parametrize(
    ("top", "inside", "file"),
    [
        ("from params import P", "", "params.py"),
        ("", "from params import P", "params.py"),
        ("from params.coin import P", "", "params/coin.py"),
        (
            "import sys; sys.path.insert(0, __file__[:-8] + 'lib')",
            "from params import P",
            "lib/params.py",
        ),
    ],
)
def test_each_model_gets_its_own_modules(cli, top, inside, file):
    path = sys.path.copy()
    for folder, p in (("a", 0.2), ("b", 0.7), ("a", 0.4)):
        write(f"{folder}/model.py", COIN.format(top=top, inside=inside))
        write(f"{folder}/{file}", f"P = {p}")
        assert heads(f"{folder}/model.py:model") == pytest.approx(p)
    assert (sys.path, "params" in sys.modules) == (path, False)


LATE = """
import pymc as pm
import pytensor.tensor as pt
import miasuite

def logp(value, unknown):
    from params import LIFT
    return LIFT * pt.eq(unknown, 0)

def coin():
    with pm.Model() as built:
        pm.CustomDist("y", pm.Bernoulli("coin", 0.5), logp=logp, observed=0.0)
    return built

def words(specification, display):
    with miasuite.pymc_model(specification, display) as built:
        pm.CustomDist("y", built["word"], logp=logp, observed=0.0)
    return built
"""


def test_a_module_is_found_in_a_function_that_pymc_calls_later(cli):
    for folder, odds in (("a", 3), ("b", 4)):
        write(f"{folder}/model.py", LATE)
        write(f"{folder}/params.py", f"import numpy\nLIFT = numpy.log({odds})")
        assert heads(f"{folder}/model.py:coin") == pytest.approx(1 / (1 + odds))
        found = miasuite.posterior("_", lexicon=["A", "B"], model=f"{folder}/model.py:words")
        assert found.words["A"] == pytest.approx(odds / (1 + odds))
    assert "params" not in sys.modules


def test_and_the_callers_module_of_that_name_is_left_to_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "params", mine := ModuleType("params"))
    write("model.py", COIN.format(top="from params import P", inside=""))
    write("params.py", "P = 0.7")
    assert heads("model.py:model") == pytest.approx(0.7)
    assert sys.modules["params"] is mine


def test_an_edit_to_a_module_is_seen(cli, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    write("edited_coin.py", COIN.format(top="P = 0.2", inside=""))
    __import__("edited_coin")
    for p in (0.2, 0.7):
        write("edited_coin.py", COIN.format(top=f"P = {p}", inside=""))
        assert heads("edited_coin:model") == pytest.approx(p)
    del sys.modules["edited_coin"]


@pytest.mark.parametrize(
    "line", ["open('o.csv').read()", "import importlib; importlib.import_module('helper')"]
)
def test_what_a_model_reads_is_never_replaced(refusal, line):
    write(
        "m.py", f"import miasuite\ndef model(*given):\n {line}\n return miasuite.pymc_model(*given)"
    )
    write("helper.py", "open('o.csv').read()")
    write("o.csv", "kept")
    command = ["sample", "FOX", "--lexicon", "figure8", "--model", "m.py:model", "--out", "o.csv"]
    assert "one of the inputs" in refusal(*command, "--force")
    assert Path("o.csv").read_text() == "kept"


def test_a_file_must_not_change_in_a_call_unless_it_is_scratch(cli):
    reads = Reads()
    for text in "ab":
        with reads.watching():
            Path("scratch").write_text(text)
            Path("scratch").read_text()
    write("data", "a")
    with reads.watching():
        Path("data").read_text()
    assert list(reads.digests) == ["data"]
    write("data", "bb")
    with pytest.raises(InputError, match="data changed while"), reads.watching():
        Path("data").read_text()


def closing_over(value):
    def inner():
        return value, inner

    return lambda: inner()


def with_attribute(value):
    class Sampler:
        scale = value

        @property
        def twice(self):
            return 2 * self.scale

        def __call__(self):
            return super().__repr__()

    return Sampler()


@pytest.mark.parametrize(
    "make",
    [
        closing_over,
        with_attribute,
        lambda value: closing_over({"a", np.float64(value)}),
        lambda value: partial(np.add, np.full(3, value)),
        lambda value: lru_cache(closing_over(value)),
        lambda value: eval("lambda: P", {"P": value}),
        lambda value: eval(f"lambda: lambda: {value}"),
    ],
)
def test_a_fingerprint_follows_what_a_function_refers_to(make):
    assert fingerprint(make(1.0)) == fingerprint(make(1.0)) != fingerprint(make(2.0))
    assert fingerprint(closing_over(threading.Lock())) is None


@pytest.mark.parametrize("place", ["top", "inside"])
@pytest.mark.parametrize("error", ["MemoryError", "OSError(28, 'No space left on device')"])
def test_a_machine_that_fails_a_model_is_no_bad_input(cli, place, error):
    write("m.py", COIN.format(**{"top": "", "inside": "", place: f"raise {error}"}))
    outcome = cli("judge", "m.py:model")
    assert (outcome.status, len(outcome.err.splitlines())) == (4, 1)
