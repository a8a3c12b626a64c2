"""Claims about Figure 8: four words that fit three ambiguous letters equally well."""

import numpy as np

from miasuite.comparison.judge.divergence import total_variation
from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.exact.word_posterior import posterior_of
from miasuite.models.lexicon import FIGURE_8
from miasuite.models.specification import Specification
from miasuite.network.sampling import run_chains, run_trials
from miasuite.network.variants.catalogue import METHODS
from miasuite.network.weights import Network
from miasuite.studies.claims.claim import (
    MCCLELLAND,
    STANDARD_ERRORS,
    Chart,
    Claim,
    ClaimTable,
    Series,
    Setting,
    at_least,
    at_most,
    bar_chart,
    column_table,
    shares,
    within_error,
)
from miasuite.studies.design.displays import FIGURE_8_DISPLAY as DISPLAY
from miasuite.studies.design.world import World
from miasuite.support.arrays import Floats

_CYCLES, _REPEATS = 20, 40
_BUDGETS = np.array([200, 1_000, 5_000, 20_000, 100_000])


def _agreement(specification: Specification, draws: Draws) -> Floats:
    """The share of draws in which 0, 1, 2 and 3 of the letters are the word's own."""
    words, letters = draws.joint()
    return shares((specification.spellings[words] == letters).sum(axis=1), specification.length + 1)


def joint_against_marginals(setting: Setting) -> Claim:
    specification, display = World("figure8").specification(3), Display.parse(DISPLAY)
    exact, trials = posterior_of(specification, display), setting.trials
    rng, network = setting.rng("joint"), Network.from_specification(specification)
    draws = {
        "exact draws": exact.draw(trials, rng),
        "MIA": run_trials(network, display, trials, _CYCLES, rng, threads=setting.threads),
        "each pool apart": METHODS["pearl"](specification, display).draw(trials, rng),
    }
    agreement = {name: _agreement(specification, found) for name, found in draws.items()}
    words = {name: shares(found.joint()[0], len(exact.words)) for name, found in draws.items()}
    spelled = float(np.exp(exact.log_probability(np.arange(4), specification.spellings)).sum())
    return Claim(
        "Right marginals are not the joint posterior",
        f"{MCCLELLAND}, Figure 8",
        "Four words fit this display equally, and so do two letters in each position. Choose in "
        "each pool by its exact marginal, and you may get the word FEW with the letters H, O, X. "
        "MIA samples the word and the letters together, so they agree.",
        f"We drew {trials:,} states for {DISPLAY} each way, with the lexicon "
        f"{', '.join(specification.words)}, and counted those whose letters spell their word. "
        f"Under the posterior that share is {spelled:.4f}.",
        [
            within_error(
                "the words' miss when pools choose apart",
                words["each pool apart"],
                exact.words,
                trials,
            ),
            at_most(
                "the share spelled rightly when pools choose apart",
                agreement["each pool apart"][-1],
                spelled / 2,
            ),
            within_error("the words' miss for MIA", words["MIA"], exact.words, trials),
            within_error(
                "MIA's miss from the posterior's share", agreement["MIA"][-1], spelled, trials
            ),
        ],
        [
            ClaimTable(
                "The share of draws.",
                ["sampler", *specification.words, "letters spell the word"],
                [[name, *words[name], agreement[name][-1]] for name in draws],
            )
        ],
        [
            bar_chart(
                "The marginals are the same. What differs is how word and letters go together.",
                "letters that are the word's own",
                "share of draws",
                list("0123"),
                agreement,
            )
        ],
    )


def _errors(lexicon: str, setting: Setting) -> dict[str, Floats]:
    """The total variation from the posterior over words, shape (repeat, budget of cycles)."""
    specification, display = World(lexicon).specification(3), Display.parse(DISPLAY)
    network, rng = Network.from_specification(specification), setting.rng("restarts", lexicon)
    posterior, most = posterior_of(specification, display).words, int(_BUDGETS[-1])
    runs = {
        "restarts": run_trials(
            network, display, _REPEATS * most // _CYCLES, _CYCLES, rng, threads=setting.threads
        ),
        "one chain": run_chains(network, display, _REPEATS, most, 0, rng, threads=setting.threads),
    }
    errors = {}
    for name, draws in runs.items():
        repeats = draws.joint()[0].reshape(_REPEATS, -1)
        lengths = _BUDGETS * repeats.shape[1] // most
        gaps = [[total_variation(shares(r[:n], 4), posterior) for n in lengths] for r in repeats]
        errors[name] = np.array(gaps)
    return errors


def restarts_against_one_chain(setting: Setting) -> Claim:
    lexicons = zip(("equal counts", "counts 4:3:2:1"), FIGURE_8, strict=True)
    found = {counts: _errors(name, setting) for counts, name in lexicons}
    columns = {
        f"{way}, {counts}": y.mean(axis=0)
        for counts, errors in found.items()
        for way, y in errors.items()
    }
    return Claim(
        "Restarts beat one long chain",
        f"{MCCLELLAND}, a few practicalities",
        "The network is slow to leave one good reading for another, so several fresh starts may "
        "give a fair sample sooner than one long run does.",
        f"We spent equal budgets of cycles on {DISPLAY}: on trials of {_CYCLES} cycles, or on one "
        "chain with every state kept. The paper ignores word frequency here. With equal counts a "
        "fresh start is exact at once, by symmetry, so we tried unequal counts too. The "
        f"margins are {STANDARD_ERRORS} standard errors.",
        [
            at_least(
                f"with {counts} and {_BUDGETS[i]:,} cycles, the chain's error less the restarts'",
                float(np.mean(errors["one chain"][:, i] - errors["restarts"][:, i])),
                STANDARD_ERRORS * np.sqrt(sum(e[:, i].var() for e in errors.values()) / _REPEATS),
            )
            for counts, errors in found.items()
            for i in (0, -1)
        ],
        [
            column_table(
                f"Total variation from the posterior over words, averaged over {_REPEATS} runs.",
                {"cycles": _BUDGETS.tolist(), **columns},
            )
        ],
        [
            Chart(
                f"With {counts}. Where an error stops falling, what is left is bias.",
                "cycles spent",
                "total variation",
                [Series(way, _BUDGETS, y.mean(axis=0), "joined") for way, y in errors.items()],
                log="xy",
                title=counts,
            )
            for counts, errors in found.items()
        ],
    )
