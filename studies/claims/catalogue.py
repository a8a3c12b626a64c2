"""The claims by the names that `reproduce` takes, in the report's order. Light to import."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from miasuite.studies.claims.claim import Claim
    from miasuite.studies.claims.setting import Setting

CLAIMS = {
    "networks": ("overview", "all_networks"),
    "bayes": ("units", "bayes_by_units"),
    "choice": ("units", "response_policies"),
    "iterative-softmax": ("as_written", "iterative_softmax"),
    "winner-take-all": ("units", "noisy_winner"),
    "exact": ("deterministic", "exact_procedures"),
    "continuous": ("as_written", "continuous_one_way"),
    "double-counting": ("deterministic", "double_counting"),
    "figure8": ("figure8", "joint_against_marginals"),
    "restarts": ("figure8", "restarts_against_one_chain"),
    "word-superiority": ("context", "word_superiority"),
    "time-course": ("context", "time_course"),
    "masking": ("masks", "masked_superiority"),
    "constraint": ("masks", "constraint"),
    "enhancement": ("masks", "contextual_enhancement"),
    "annealed": ("schedules", "annealing"),
    "build-up": ("schedules", "evidence_builds_up"),
    "random-order": ("schedules", "random_update_order"),
    "boltzmann": ("machine", "boltzmann_ratios"),
    "additivity": ("parallel_lines", "bayesian_networks_add"),
    "ia-1981": ("deterministic", "original_model"),
    "ia-bottom-up": ("two_sources", "bottom_up_sources"),
    "ia-noise": ("parallel_lines", "noise_restores_additivity"),
    "step": ("digital", "step_perceptron"),
    "marbles": ("marbles", "bags_of_marbles"),
    "perceptron": ("perceptron", "posterior_perceptron"),
    "matching": ("perceptron", "probability_matching"),
    "naive-bayes": ("perceptron", "naive_bayes"),
    "three-cues": ("three_cues", "interacting_cues"),
}


def measure(name: str, setting: Setting) -> Claim:
    module, function = CLAIMS[name]
    claim: Claim = getattr(import_module(f"{__package__}.{module}"), function)(setting)
    return claim
