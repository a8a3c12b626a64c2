"""What may have gone wrong between making draws and judging them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from miasuite.comparison.draws.decoding import FROM_ONE
from miasuite.comparison.draws.given import DrawsRead
from miasuite.models.specification import Specification
from miasuite.models.stimulus import Stimulus
from miasuite.support.arrays import log
from miasuite.support.errors import InputError
from miasuite.support.progress import notice

# Total variation from which a column's draws are clearly off.
_FAR = 0.2
# A gain in log probability, over all the draws, that chance does not give.
_DECISIVE = 10.0


def note_columns(given: DrawsRead) -> None:
    if unused := [each for each in given.unused if not each.endswith("__") and each != "goodness"]:
        used, left = (", ".join(n[:12]) + ", ..." * (len(n) > 12) for n in (given.used, unused))
        notice(f"Columns used: {used}. Not used: {left}.")


def note_origin(given: DrawsRead, specification: Specification, display: Stimulus) -> None:
    """Say so when our own draws were made for another case: that may be the point, or a slip."""
    unset = {"model_digest": None, "parameters": None}
    ours = {**unset, **specification.describe(), "display": display.text}
    for name, record in given.records:
        settings = record.get("settings")
        made = settings.get("model") if isinstance(settings, Mapping) else None
        if not isinstance(made, Mapping):
            continue
        differing = {
            key.removesuffix("_digest").replace("_", " ")
            for key, value in {**unset, **made}.items()
            if key not in ("lexicon", "prior", "font", "words", "model")
            and ours.get(key, value) != value
        }
        if differing:
            notice(
                f"{name} was made with another {', '.join(sorted(differing))} than it is judged "
                f"with"
            )
        if (shown := record.get("display", display.text)) != display.text:
            notice(f"{name} was sampled for the display {shown}, and is judged on {display.text}")


def check_index_base(given: DrawsRead, law: Any) -> None:
    """Refuse indices that fit the posterior only when counted from 1: judged as they stand, a right
    sampler would be called wrong."""
    named, marginals = given.draws.named, law.marginals
    if not given.unsure or min(named[name].min() for name in given.unsure) < 1:
        return
    distances, gain = [], 0.0
    for variable in (each for each in law.variables if each.name in given.unsure):
        values = named[variable.name].reshape(len(given.draws), -1)
        for column, drawn in zip(variable.columns, values.T, strict=True):
            p = marginals[column]
            q = np.bincount(drawn, minlength=len(p)) / len(drawn)
            distances.append([np.abs(each - p).sum() / 2 for each in (q, np.roll(q, -1))])
            gain += float((np.roll(q, -1) - q) @ log(np.maximum(p, 1e-300)))
    as_given, from_one = np.mean(distances, axis=0)
    if as_given > 2 * from_one and (as_given > _FAR or gain * len(given.draws) > _DECISIVE):
        raise InputError(
            f"no index in these draws is 0, and they fit the posterior far better one lower: "
            f"{FROM_ONE}, or else --index-base 0"
        )
    if gain > 0 and as_given > _FAR:
        notice(f"No index in these draws is 0: {FROM_ONE}.")
