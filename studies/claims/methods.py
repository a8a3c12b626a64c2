"""Marginals by `--method`: from the PyMC reference, or from a deterministic network."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.samplers import Variant, sampler_of
from miasuite.models.display import Display
from miasuite.models.exact.law import JointLaw
from miasuite.models.exact.word_posterior import posterior_of
from miasuite.models.specification import Specification, labelled
from miasuite.models.stimulus import Stimulus
from miasuite.network.variants.catalogue import METHODS, REFERENCE
from miasuite.network.variants.marginals import Marginals
from miasuite.support.arrays import log
from miasuite.support.output import Headed, provenance
from miasuite.support.presenting import Plotted


def method_marginals(
    method: str, specification: Specification, display: Display, **options: int
) -> Marginals:
    """What a deterministic network gives, or the PyMC reference in the same form."""
    if method != REFERENCE:
        return METHODS[method](specification, display, **options)
    reference = posterior_of(specification, display)
    law = reference.law
    if not isinstance(law, JointLaw):
        return Marginals(log(reference.words), log(reference.letters), reference.log_evidence)
    paths = (
        law.log_word[:, None] + table[law.rows[:, p]] for p, table in enumerate(law.log_letter)
    )
    log_letters = np.array([logsumexp(path, axis=0) for path in paths])
    return Marginals(law.log_word, log_letters, reference.log_evidence)


@dataclass(frozen=True)
class PosteriorMarginals(Headed, Plotted):
    """The probability of all `words`, likeliest first, and of the `letters` at each position.

    `log_evidence` is None for a network that is not exact. `latents` has the same for each element
    of a user's model's other unknowns.
    """

    display: str
    method: str
    words: dict[str, float] = field(repr=False)
    letters: list[dict[str, float]] = field(repr=False)
    log_evidence: float | None
    provenance: dict[str, Any] = field(repr=False)
    latents: dict[str, dict[str, float]] = field(repr=False, default_factory=dict)

    def to_frame(self) -> Any:
        """One row a word."""
        return pd.DataFrame(self.words.items(), columns=["word", "probability"])


def posterior_by(
    method: str, specification: Specification, stimulus: Stimulus, **options: int
) -> PosteriorMarginals:
    latents = {}
    if method == REFERENCE:
        marginals = method_marginals(method, specification, stimulus.last)
        law = posterior_of(specification, stimulus.last).law
        for column, p in list(zip(law.columns, law.marginals, strict=True))[1 + stimulus.length :]:
            latents[column.name] = dict(zip(column.variable.labels, p.tolist(), strict=True))
    else:
        network, plan = sampler_of(method), Plan(cycles=options.get("cycles", "auto"))
        assert isinstance(network, Variant)
        marginals = network.marginals(specification, stimulus, plan)
    return PosteriorMarginals(
        stimulus.text,
        method,
        *labelled(specification, marginals.words, marginals.letters),
        marginals.log_evidence,
        provenance("posterior", None, model=specification.describe(), **options),
        latents,
    )
