"""The engine's tables, built from a network's weights.

When a word's weights are one constant, plus a common `boost` to its own letter at each position,
its support is exp(bias) Π_p (1 + ρ·[letter p matches]) with ρ = exp(boost) − 1. Expanded, that is
Σ_S ρ^|S| exp(bias)·[matches on S], a sum over subsets S of the positions. So the words are filed
in buckets by subset and letters, and a softmax choice is a bucket, then a word within it.

Only subsets of up to `depth` positions are filed, which keeps the tables from growing as
letters^length. A word that matches at more positions is met by scanning the deepest buckets,
and brings the terms of all the larger subsets with it.

Nearly all the ways to fill a subset with letters (its fillings) have no word. Only the others get
a bucket, so that the tables fit in the processor's cache. Bucket 0 is empty, and stands for the
rest.
"""

from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from miasuite.network.weights import Network
from miasuite.support.arrays import Floats, Ints
from miasuite.support.compiled import compiled

DEEPEST = 4
_MAX_EXPONENT = 600.0
_MAX_FILLINGS = 4_000_000
_MAX_MEMBERS = 36_000_000
_CODE_BITS = 63


class WordTables(NamedTuple):
    """Everything the word update reads. A code packs a letter string into `bits` bits a letter.

    `bias`, `mass` and `deep_terms` hold supports on a common scale or, where those could overflow,
    their logs.
    """

    length: int
    alphabet: int
    bits: int
    in_logs: bool
    high: np.uint64  # the top bit of each letter's field in a code
    low: np.uint64  # all the other bits
    codes: Ints  # (word,)
    own: Ints  # (word, position): the word's own letter, or `alphabet` if it has none
    bias: Floats  # (word,)
    shifts: Ints  # (subset, DEEPEST): where the subset's letters lie in a code
    strides: Ints  # (subset, DEEPEST): a filling is offset + strides · those letters
    offsets: Ints  # (subset,)
    # For each 32 fillings: a low bit for each that has a bucket, under the first bucket's number.
    directory: Ints
    starts: Ints  # (bucket + 1,): where each bucket's words begin in `members`
    mass: Floats  # (bucket,): ρ^|S| Σ exp(bias)
    members: Ints
    keep: Floats  # the buckets' alias tables, slot for slot with `members`
    other: Ints
    scanned: int  # the subsets from this one on are scanned for words with more matches
    fields: Ints  # (subset,): `high`, at the subset's positions
    prefixes: Ints  # (subset,): `high`, at every position up to the subset's last
    member_codes: Ints  # the codes of the scanned subsets' members, in their order
    deep_terms: Floats  # (matches,): Σ_{s > depth} C(matches, s) ρ^s
    powers: Floats  # (matches,): (1 + ρ)^matches, or empty if `kernel.Bounds` cannot be had
    pairs: Ints  # (position, later position): their subset


@dataclass(frozen=True, eq=False)
class Form:
    """A network's letter-to-word weights as bias, own letters and boost, before temperature."""

    bias: Floats
    own: Ints
    boost: float


def form_of(network: Network) -> Form | None:
    """The network's weights as a `Form`, or None for weights that do not have one."""
    length, alphabet, _ = network.letter_word.shape
    base, top = network.letter_word.min(axis=1), network.letter_word.max(axis=1)
    raised = np.array(
        [(w > floor).sum(axis=0) for w, floor in zip(network.letter_word, base, strict=True)]
    )
    boosts = (top - base)[raised > 0]
    if (
        length * _bits(alphabet) > _CODE_BITS
        or network.feedback < 0
        or raised.max() > 1
        or (raised != raised[0]).any()
        or (boosts.size and np.ptp(boosts) > 1e-12)
    ):
        return None
    own = np.array([weights.argmax(axis=0) for weights in network.letter_word])
    own = np.ascontiguousarray(np.where(raised > 0, own, alphabet).T, dtype=np.uint16)
    return Form(network.word_bias + base.sum(axis=0), own, float(boosts.max(initial=0.0)))


def log_expm1(x: float) -> float:
    """log(e^x − 1) for x ≥ 0, without overflow."""
    return float(x + np.log(-np.expm1(-x))) if x > 0 else -np.inf


def word_tables(form: Form, alphabet: int, temperature: float) -> WordTables:
    pool, length = form.own.shape
    bias, log_rho = form.bias / temperature, log_expm1(form.boost / temperature)
    spelled = np.flatnonzero(form.own[:, 0] < alphabet).astype(np.int32)
    depth = _depth(length, alphabet, pool)
    subsets = [list(s) for size in range(depth + 1) for s in combinations(range(length), size)]
    # A word with more than `depth` matches is met at its first ones, which leave out the last
    # position. Those subsets go to the end.
    to_scan = [len(subset) == depth and subset[-1] < length - 1 for subset in subsets]
    subsets = [subsets[i] for i in np.argsort(to_scan, kind="stable")]
    scanned = len(subsets) - sum(to_scan)

    bits = _bits(alphabet)
    places = (bits * np.arange(length)).astype(np.uint64)
    shifts = np.zeros((len(subsets), DEEPEST), dtype=np.uint64)
    strides = np.zeros((len(subsets), DEEPEST), dtype=np.uint64)
    offsets = np.cumsum([0, *(alphabet ** len(subset) for subset in subsets)])
    firsts = np.cumsum([0, pool, *[len(spelled)] * (len(subsets) - 1)])
    fillings, starts, masses = [], [np.zeros(2, dtype=np.int64)], [np.array([-np.inf])]
    members, other = np.empty((2, firsts[-1]), dtype=np.int32)
    keep = np.empty(firsts[-1])
    for i, subset in enumerate(subsets):
        powers = alphabet ** np.arange(len(subset))
        shifts[i, : len(subset)], strides[i, : len(subset)] = places[subset], powers
        words = spelled if subset else np.arange(pool)
        own_fillings = form.own[:, subset][words] @ powers
        order = np.argsort(own_fillings, kind="stable")
        bounds = np.flatnonzero(np.diff(own_fillings[order], prepend=-1, append=-2))
        slots, filed = slice(firsts[i], firsts[i + 1]), words[order]
        keep[slots], aliases, totals = alias_tables(bias[filed], bounds.astype(np.int32))
        members[slots], other[slots] = filed, filed[aliases]
        fillings.append(offsets[i] + own_fillings[order[bounds[:-1]]])
        starts.append(firsts[i] + bounds[1:])
        masses.append(totals + (len(subset) * log_rho if subset else 0))

    tops = np.uint64(1 << (bits - 1)) << places
    codes = ((form.own % alphabet).astype(np.uint64) << places).sum(axis=1)
    deep_terms = [
        logsumexp([-np.inf] + [np.log(comb(m, s)) + s * log_rho for s in range(depth + 1, m + 1)])
        for m in range(length + 1)
    ]
    in_logs = length * log_rho > _MAX_EXPONENT
    terms = (bias - bias.max(), np.concatenate(masses) - bias.max(), np.array(deep_terms))
    bias, mass, deep = (each if in_logs else np.exp(each) for each in terms)
    has_bounds = not in_logs and 2 <= depth < length - 1
    pairs = np.zeros((length, length), dtype=np.uint64)
    for i, subset in enumerate(subsets):
        if len(subset) == 2:
            pairs[subset[0], subset[1]] = i
    return WordTables(
        length=length,
        alphabet=alphabet,
        bits=bits,
        in_logs=in_logs,
        high=tops.sum(),
        low=np.uint64((1 << (bits * length)) - 1) - tops.sum(),
        codes=codes,
        own=form.own,
        bias=bias,
        shifts=shifts,
        strides=strides,
        offsets=offsets.astype(np.uint64),
        directory=_directory(np.concatenate(fillings), offsets[-1]),
        starts=np.concatenate(starts, dtype=np.int32),
        mass=mass,
        members=members,
        keep=keep,
        other=other,
        scanned=scanned,
        fields=np.array([tops[subset].sum() for subset in subsets]),
        prefixes=np.array([tops[: max(subset, default=-1) + 1].sum() for subset in subsets]),
        member_codes=codes[members[firsts[scanned] :]],
        deep_terms=deep,
        powers=np.exp(form.boost / temperature * np.arange((length + 1) * has_bounds)),
        pairs=pairs,
    )


def _directory(filled: Ints, fillings: int) -> Ints:
    blocks, places = np.divmod(filled, 32)
    bits = np.bincount(blocks, 2.0**places, minlength=fillings // 32 + 1).astype(np.uint64)
    counts = np.bincount(blocks, minlength=len(bits))
    return np.asarray((1 + counts.cumsum() - counts).astype(np.uint64) << np.uint64(32) | bits)


def _bits(alphabet: int) -> int:
    return max(1, (alphabet - 1).bit_length())


def _depth(length: int, alphabet: int, pool: int) -> int:
    """The deepest filing that fits. Past length 5, depth 4 costs more room than it saves."""
    for depth in range(min(length, DEEPEST if length <= 5 else 3), 1, -1):
        counts = [comb(length, size) for size in range(depth + 1)]
        fillings = sum(count * alphabet**size for size, count in enumerate(counts))
        if fillings <= _MAX_FILLINGS and sum(counts) * pool <= _MAX_MEMBERS:
            return depth
    return 1


@compiled()
def alias_tables(log_weights: Floats, starts: Ints) -> tuple[Floats, Ints, Floats]:
    """Walker's alias table of each stretch `starts[i]:starts[i + 1]`, by Vose's construction.

    To draw from a stretch, pick one of its slots evenly; stay there with probability `keep[slot]`,
    else go to `other[slot]`. Also returns the log of each stretch's total weight.
    """
    keep = np.ones(len(log_weights))
    other = np.empty(len(log_weights), dtype=np.int32)
    totals = np.full(len(starts) - 1, -np.inf)
    stack = np.empty(len(log_weights), dtype=np.int32)
    for stretch in range(len(totals)):
        first, end = starts[stretch], starts[stretch + 1]
        peak, total = -np.inf, 0.0
        for slot in range(first, end):
            other[slot] = slot
            peak = max(peak, log_weights[slot])
        if peak == -np.inf:
            continue
        for slot in range(first, end):
            keep[slot] = np.exp(log_weights[slot] - peak)
            total += keep[slot]
        totals[stretch] = peak + np.log(total)
        # Slots under the average stack up from the front, the others from the back.
        light, heavy = first, end
        for slot in range(first, end):
            keep[slot] *= (end - first) / total
            if keep[slot] < 1:
                stack[light] = slot
                light += 1
            else:
                heavy -= 1
                stack[heavy] = slot
        while light > first and heavy < end:
            light -= 1
            donor = stack[heavy]
            other[stack[light]] = donor
            keep[donor] -= 1 - keep[stack[light]]
            if keep[donor] < 1:
                heavy += 1
                stack[light] = donor
                light += 1
    return keep, other, totals
