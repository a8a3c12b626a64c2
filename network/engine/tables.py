"""The engine's tables, built from a network's weights.

When a word's weights are one constant, plus a common `boost` to its own letter at each position,
its support is exp(bias) Π_p (1 + ρ·[letter p matches]) with ρ = exp(boost) − 1. Expanded, that is
Σ_S ρ^|S| exp(bias)·[matches on S], a sum over subsets S of the positions. So the words are filed
in buckets by subset and letters, and a softmax choice is a bucket, then a word within it.

Only subsets of up to `depth` positions are filed, which keeps the tables from growing as
letters^length. A word that matches at `depth` positions or more is met by scanning the deepest
buckets, and brings the terms of all the larger subsets with it.
"""

from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from miasuite.models.arrays import Floats, Ints
from miasuite.network.engine.alias import alias_tables
from miasuite.network.weights import Network

_MAX_BUCKETS = 4_000_000
_MAX_MEMBERS = 40_000_000
_CODE_BITS = 63


class WordTables(NamedTuple):
    """Everything the word update reads. A code packs a letter string into `bits` bits a letter."""

    length: int
    alphabet: int
    bits: int
    high: np.uint64  # the top bit of each letter's field in a code
    low: np.uint64  # all the other bits
    codes: Ints  # (word,)
    own: Ints  # (word, position): the word's own letter, or `alphabet` if it has none
    bias: Floats  # (word,)
    strides: Ints  # (subset, position): a letter string's bucket is offset + strides · letters
    offsets: Ints  # (subset,)
    fields: Ints  # (subset,): `high`, at the subset's positions
    prefixes: Ints  # (subset,): `high`, at every position up to the subset's last
    shallow: int  # subsets before this one are drawn from whole; the rest are scanned
    starts: Ints  # (bucket + 1,): where each bucket's words begin in `members`
    members: Ints
    mass: Floats  # (shallow bucket,): log ρ^|S| Σ exp(bias)
    keep: Floats  # the alias tables of the shallow buckets, slot for slot with `members`
    other: Ints
    deep_terms: Floats  # (matches,): log Σ_{s ≥ depth} C(matches, s) ρ^s


@dataclass(frozen=True, eq=False)
class Form:
    """A network's letter-to-word weights as bias, own letters and boost, before temperature."""

    bias: Floats
    own: Ints
    boost: float


def form_of(network: Network) -> Form | None:
    """The form above, or None for weights that do not have it."""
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
    shallow = len(subsets) - comb(length, depth)

    strides = np.zeros((len(subsets), length), dtype=np.int64)
    members, sizes = [np.arange(pool, dtype=np.int32)], [np.array([pool])]
    for row, subset in zip(strides[1:], subsets[1:], strict=True):
        row[subset] = alphabet ** np.arange(len(subset))
        buckets = form.own[:, subset][spelled] @ row[subset]
        members.append(spelled[np.argsort(buckets, kind="stable")])
        sizes.append(np.bincount(buckets, minlength=alphabet ** len(subset)))
    offsets = np.cumsum([0, *map(len, sizes)])
    starts = np.concatenate([[0], *sizes]).cumsum().astype(np.int32)

    filed = np.concatenate(members[:shallow])
    keep, other, mass = alias_tables(bias[filed], starts[: offsets[shallow] + 1])
    for subset, first, end in zip(subsets[1:shallow], offsets[1:], offsets[2:], strict=False):
        mass[first:end] += len(subset) * log_rho

    bits = _bits(alphabet)
    shifts = (bits * np.arange(length)).astype(np.uint64)
    tops = np.uint64(1 << (bits - 1)) << shifts
    deep_terms = [
        logsumexp([-np.inf] + [np.log(comb(m, s)) + s * log_rho for s in range(depth, m + 1)])
        for m in range(length + 1)
    ]
    return WordTables(
        length=length,
        alphabet=alphabet,
        bits=bits,
        high=tops.sum(),
        low=np.uint64((1 << (bits * length)) - 1) - tops.sum(),
        codes=((form.own % alphabet).astype(np.uint64) << shifts).sum(axis=1),
        own=form.own,
        bias=bias,
        strides=strides,
        offsets=offsets,
        fields=np.array([tops[subset].sum() for subset in subsets]),
        prefixes=np.array([tops[: max(subset, default=-1) + 1].sum() for subset in subsets]),
        shallow=shallow,
        starts=starts,
        members=np.concatenate(members),
        mass=mass,
        keep=keep,
        other=filed[other],
        deep_terms=np.array(deep_terms),
    )


def _bits(alphabet: int) -> int:
    return max(1, (alphabet - 1).bit_length())


def _depth(length: int, alphabet: int, pool: int) -> int:
    """The deepest filing that fits. Past length 5, depth 4 costs more buckets than it saves."""
    for depth in range(min(length, 4 if length <= 5 else 3), 1, -1):
        counts = [comb(length, size) for size in range(depth + 1)]
        buckets = sum(count * alphabet**size for size, count in enumerate(counts))
        if buckets <= _MAX_BUCKETS and sum(counts) * pool <= _MAX_MEMBERS:
            return depth
    return 1
