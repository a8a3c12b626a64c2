"""Readings of draws that could change the verdict, and that are therefore not guessed."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from miasuite.comparison.draws.naming import is_like_weight, key_of
from miasuite.support.arrays import Floats, Ints
from miasuite.support.errors import InputError
from miasuite.support.progress import notice

# What samplers save beside each draw, which follows the state and is no weight. Stan's own end in
# __, and the last two are an array's elements.
_DIAGNOSTIC = re.compile(
    r"(neg_?|n)?(log_?)?((lp|p|prob(ability)?|density|joint|post(erior)?|prior|target|ll"
    r"|lik(elihood)?)_?){1,2}"
    r"|.*(goodness|energy|deviance|accept).*|.*__|.*\]|.*\.\d+\.?"
)
# How often chance may pass for dependence; and the same in standard errors.
_LEVEL, _STANDARD_ERRORS = 1e-6, 5.0
_TESTED_DRAWS = 200_000
# So many chains of so few draws are more likely the two axes in the other order.
_MANY_CHAINS, _FEW_DRAWS = 100, 16
# Chains are compared on this many of a column's commonest values, in this many batches each.
_COMMON, _BATCHES = 8, 20


def check_unweighted(source: str, unused: Mapping[str, Any], named: Mapping[str, Ints]) -> None:
    """Refuse to count the draws equally beside a column that may hold their weights.

    It may if its name says so, or if it holds fractions that go with the state. Equal weights, and
    those that have nothing to do with the state, would leave the distribution as it is.
    """
    count = len(next(iter(named.values())))
    for name, given in unused.items():
        is_named = is_like_weight(name)
        if (not is_named and _DIAGNOSTIC.fullmatch(key_of(name))) or np.size(given) != count:
            continue
        values = _numbers(given)
        if len(np.unique(values)) > 1 and (is_named or _follows_state(values, named)):
            raise InputError(
                f"{source}: {name} may hold the draws' weights, which would change the verdict. "
                f"Pass --variable log_weight={name} or --variable weight={name} to use it, or "
                "--variable weight=none if it does not; a sampler function must return it under "
                "one of those two names, or leave it out"
            )


def check_axes(source: str, named: Mapping[str, Ints], chains: int, length: int) -> None:
    """Refuse more chains than draws in each, if each chain follows on from the one before.

    Chains are independent, so that is a sign of draws that came as (draw, chain).
    """
    if length < 2 or chains <= length:
        return
    if follows_on([values.reshape(chains, -1) for values in named.values()]):
        raise InputError(
            f"{source}: the axes are read as (chain, draw), which gives {chains:,} chains of "
            f"{length:,} draws, but each of those follows on from the last. If they are (draw, "
            "chain), swap them, or name them in xarray; if not, give a table with a column chain"
        )
    if chains >= _MANY_CHAINS and length <= _FEW_DRAWS:
        notice(
            f"{source}: read as {chains:,} chains of {length} draws; if those axes are swapped, "
            "put the chain first"
        )


def follows_on(arrays: Sequence[Ints]) -> bool:
    """Whether rows agree with the next ones more, or less, than with distant ones.

    Each array has the shape (row, column), with the same rows.
    """
    count = len(arrays[0])
    excess = np.zeros(count)
    for rows in arrays:
        near, far = ((rows == np.roll(rows, by, axis=0)).sum(axis=1) for by in (1, count // 2))
        excess += near - far
    return bool(abs(excess.mean()) > _STANDARD_ERRORS * excess.std() / np.sqrt(count))


def first_unlike(chains: Sequence[Mapping[str, Any]]) -> int | None:
    """The place from which chains of one length draw some value more, or less, often than those
    before it, beyond what the spread of their batches allows. None if there is no such place."""
    import pandas as pd
    from scipy import stats

    if len(chains) < 2:
        return None
    columns = []
    for name in chains[0]:
        codes = pd.factorize(np.concatenate([each[name] for each in chains]))[0]
        batches = np.array_split(codes.reshape(len(chains), -1), _BATCHES, axis=1)
        for code in np.argsort(-np.bincount(codes), kind="stable")[:_COMMON]:
            columns.append([(each == code).mean(axis=1) for each in batches if each.size])
    shares = np.array(columns)  # (column and value, batch, chain)
    if (freedom := (shares.shape[1] - 1) * len(chains)) == 0:
        return None
    means, variance = shares.mean(axis=1), shares.var(axis=1, ddof=1).mean(axis=1) / shares.shape[1]
    bound = stats.t.isf(_LEVEL / (len(shares) * len(chains)), freedom)
    excess = [
        np.abs(means[:, :k].mean(axis=1) - means[:, k:].mean(axis=1))
        - bound * np.sqrt(variance * (1 / k + 1 / (len(chains) - k)))
        for k in range(1, len(chains))
    ]
    worst = np.max(excess, axis=1)
    return 1 + int(worst.argmax()) if worst.max() > 1e-12 else None


def _numbers(given: Any) -> Floats:
    """The values as numbers, with NaN for any that is none."""
    import pandas as pd

    texts = pd.Series(np.ravel(given))
    if texts.dtype.kind not in "iufb":
        texts = pd.to_numeric(texts.astype(str).str.replace(",", "."), errors="coerce")
    return np.asarray(texts, dtype=np.float64)


def _follows_state(values: Floats, named: Mapping[str, Ints]) -> bool:
    """Whether these are fractions whose ranks differ with some unknown, by Kruskal and Wallis."""
    from scipy import stats

    if not (values[np.isfinite(values)] % 1).any():
        return False
    step = -(-len(values) // _TESTED_DRAWS)
    ranks = stats.rankdata(np.nan_to_num(values[::step]))
    ranks -= ranks.mean()
    columns = [c for each in named.values() for c in each.reshape(len(values), -1)[::step].T]
    for column in columns:
        counts = np.bincount(column)
        sums = np.bincount(column, ranks)[counts > 0]
        bound = stats.chi2.isf(_LEVEL / len(columns), max(len(sums) - 1, 1))
        if (sums**2 / counts[counts > 0]).sum() > bound * ranks.var():
            return True
    return False
