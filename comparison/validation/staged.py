"""The verdict on a display in stages. It has no posterior, so it is held to its exact law."""

from dataclasses import replace

import numpy as np

from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.draws.samplers import MIA, SamplerLike, network_for
from miasuite.comparison.draws.staged import draws_in_stages, refuse_timeless
from miasuite.comparison.settling.staged import required_law
from miasuite.comparison.validation.finding import Origin
from miasuite.comparison.validation.proof import Proof
from miasuite.comparison.validation.result import Result
from miasuite.comparison.validation.validation import assess
from miasuite.models.specification import Specification
from miasuite.models.stages import StagedDisplay
from miasuite.network.weights import Network
from miasuite.support.arrays import log
from miasuite.support.seeds import generator

_HELD_TO = (
    "A trial in stages has no posterior of its own, so it is held to the exact law of the MIA "
    "network after its last cycle."
)


def validate_stages(
    specification: Specification, display: StagedDisplay, plan: Plan, sampler: SamplerLike
) -> Result:
    refuse_timeless(sampler)
    staged, rng = (
        required_law(specification, display.stages),
        generator(plan.seed, "draws", display.text),
    )
    last, law = replace(staged.references[-1], display=display), staged.law()
    # The law's own small error must not make a possible word look impossible.
    words = law.words + staged.error_bound / len(law.words) * (last.law.log_word > -np.inf)
    law = replace(law, log_word=log(words / words.sum()))
    draws = draws_in_stages(specification, display.stages, sampler, plan, rng)
    proof = None
    if isinstance(sampler, Network) or sampler in (None, MIA):
        network = network_for(specification, sampler if isinstance(sampler, Network) else None)
        proof = Proof(network, replace(staged.references[-1], law=law), plan)
    origin = Origin(is_run=True, proof=proof, is_posterior=False)
    result = assess(replace(last, law=law), draws, plan, origin)
    explanation = result.explanation.replace("he posterior", "he exact law")
    return replace(
        result,
        cycles=display.stages.cycles,
        explanation=f"{_HELD_TO} {explanation}",
        log_evidence=None,
        _reference=last,
    )
