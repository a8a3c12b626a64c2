"""Settings that differ by item, from the columns that `--by-item` names."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from miasuite.models.font import fold_case
from miasuite.models.lexicon import Lexicon
from miasuite.models.priors import log_probabilities
from miasuite.studies.sweep.sweep import FACTORS, Condition, Context, Rates
from miasuite.support.arrays import Floats, log
from miasuite.support.errors import InputError
from miasuite.support.tables.numbers import parse_number, reads_both_ways

SETTINGS = (*FACTORS, "context", "lexicon")
_SWITCHES = {
    **dict.fromkeys(("yes", "y", "true", "on", "1", "1.0"), True),
    **dict.fromkeys(("no", "n", "false", "off", "0", "0.0"), False),
}
# Shares that were rounded may sum to this much more or less than 1, and still mean all of it.
_ROUNDING = 1e-6


def named_columns(given: Mapping[str, str] | str | Iterable[str]) -> dict[str, str]:
    """The column for each setting, from a mapping or from texts like `hide=exposure` or `hide`."""
    if isinstance(given, Mapping):
        pairs = [(str(setting), str(column)) for setting, column in given.items()]
    else:
        parts = (
            str(each).partition("=") for each in ([given] if isinstance(given, str) else given)
        )
        pairs = [(setting, column if mark else setting) for setting, mark, column in parts]
    columns = {}
    for written, column in pairs:
        setting = written.strip().lower().replace("-", "_")
        if setting not in SETTINGS or not column.strip():
            raise InputError(
                f"--by-item takes SETTING=COLUMN, as in hide=exposure, not {written}={column}; "
                f"the settings are {', '.join(SETTINGS)}"
            )
        if setting in columns:
            raise InputError(f"--by-item names two columns for {setting}; give it one")
        columns[setting] = column.strip()
    return {setting: columns[setting] for setting in SETTINGS if setting in columns}


def setting_value(setting: str, text: str, length: int, stages: int) -> Any:
    """What a cell says for a display of that size. It is checked as the option is."""
    value: Any
    if setting == "prior":
        return text
    if setting == "context":
        return _context(text)
    if setting == "lexicon":
        if text.lower() not in _SWITCHES:
            raise InputError("write yes if the lexicon acts, and no if it does not")
        return _SWITCHES[text.lower()]
    # No probability is in the thousands, and a temperature's point is decimal, as in its option.
    if reads_both_ways(text) and (
        setting == "cycles" or (setting == "temperature" and "," in text)
    ):
        small = _number(text)
        raise InputError(f"it can be read two ways; write {small * 1000:.0f} or {small:g}")
    if setting == "cycles":
        value = "auto" if text.lower() == "auto" else _number(text)
        value = int(value) if isinstance(value, float) and value.is_integer() else value
    elif setting in ("hide", "flip"):
        value = _by_stage(text, length, stages)
    else:
        value = _number(text)
    Condition.standard().with_settings({setting: value})
    return value


def _number(text: str) -> float:
    value = math.nan if " " in text else parse_number(text, "," if "," in text else ".")
    if math.isnan(value):
        raise InputError(f"{text!r} is not a number")
    return value


def _by_stage(text: str, length: int, stages: int) -> Rates:
    """`0.6 / 0` hides features in the first stage, and none in the second."""
    if "/" not in text:
        return _by_position(text, length)
    if len(parts := text.split("/")) != stages:
        raise InputError(f"/ separates stages, and the display has {stages}, not {len(parts)}")
    rates = (np.broadcast_to(_by_position(part, length), length) for part in parts)
    return tuple(tuple(each.tolist()) for each in rates)


def _by_position(text: str, length: int) -> float | tuple[float, ...]:
    form = f"give one probability, or one for each of the {length} positions with spaces between"
    try:
        rates = tuple(map(_number, text.split()))
    except InputError as error:
        raise InputError(f"{error}; {form}") from None
    if len(rates) not in (1, length):
        raise InputError(form)
    return rates[0] if len(set(rates)) == 1 else rates


def _context(text: str) -> Context:
    """`WORK WORD` allows those words alone, and `WORK:0.6 WORD:0.1` gives each its share."""
    parts = [each.partition(":") for each in text.split()]
    words = tuple(fold_case(word) for word, _, _ in parts)
    if len(set(words)) < len(words):
        raise InputError("a word stands twice")
    if not any(mark for _, mark, _ in parts):
        return Context(words)
    if not all(share for _, _, share in parts):
        raise InputError("give every word a probability, as in WORK:0.6 WORD:0.1, or none of them")
    shares = tuple(_number(share) for _, _, share in parts)
    if min(shares) < 0 or sum(shares) > 1 + _ROUNDING:
        raise InputError("the probabilities must not be negative, nor sum to more than 1")
    return Context(words, shares)


def in_context(log_weights: Floats, context: Context, lexicon: Lexicon) -> Floats:
    """log p(w | context), up to a constant. The prior shares out whatever the context leaves."""
    if strangers := [word for word in context.words if word not in lexicon.index]:
        raise InputError(
            f"the context's word {strangers[0]} is not among the words of {lexicon.length} "
            f"letters in the lexicon {lexicon.name}; spaces separate the words"
        )
    listed = np.zeros(len(log_weights), dtype=bool)
    listed[places := [lexicon.index[word] for word in context.words]] = True
    left = 1 - sum(context.shares)
    sharing = np.where(listed == bool(context.shares), -np.inf, log_weights)
    weights = np.full(len(log_weights), -np.inf)
    if left > _ROUNDING:
        if sharing.max() == -np.inf:
            raise InputError("the prior rules out every word that the context leaves to it")
        weights = log(left) + log_probabilities(sharing)
    if context.shares:
        weights[places] = log(context.shares)
    return weights
