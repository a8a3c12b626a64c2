"""Does `fit` find the values that `simulate` used? Run with --seeds 8 for the table in the docs.

Each experiment has 500 simulated trials on the 1,200 four-letter words. Chains are shorter than
`fit`'s default, so that many experiments are affordable.
"""

import argparse
import logging
import sys

import numpy as np

import miasuite

PARAMETERS = ("exponent", "letter_reliability", "feature_reliability", "lapse")
# The true prior's name among the candidates, and the true parameters.
TRUTHS = (
    ("uniform", (0.0, 0.95, 0.95, 0.02)),
    ("power", (0.5, 0.90, 0.97, 0.05)),
    ("frequency", (1.0, 0.95, 0.95, 0.02)),
    ("power", (1.4, 0.97, 0.90, 0.03)),
)
# Ranking takes three fits instead of one, so only the first seeds are ranked.
RANKED_SEEDS = 2


def recover(number, seed, threads):
    """Simulate and fit one experiment. Returns the estimates, and how the true prior ranked."""
    true_prior, (exponent, letter, feature, lapse) = TRUTHS[number]
    own_seed = seed * len(TRUTHS) + number
    trials = miasuite.simulate(
        prior=f"power:{exponent}",
        letter_reliability=letter,
        feature_reliability=feature,
        lapse=lapse,
        seed=own_seed,
    ).to_frame()
    priors = ["uniform", "frequency", "power"] if seed < RANKED_SEEDS else ["power"]
    fit = miasuite.fit(
        trials, priors, chains=2, tune=150, draws=350, seed=own_seed, threads=threads
    )
    standing = None
    if seed < RANKED_SEEDS:
        best = fit.ranking[0]
        tied = [each.worse for each in fit.comparison if each.better == best and not each.separated]
        is_tied = best == "power" and true_prior in tied
        standing = "first" if best == true_prior else "tied" if is_tied else "lost"
    return fit.fits["power"].parameters, standing


def row(truth, runs):
    exponents = [estimates["exponent"] for estimates, _ in runs]
    means = [each.mean for each in exponents]
    covered = [
        sum(estimates[name].lower <= value <= estimates[name].upper for estimates, _ in runs)
        for name, value in zip(PARAMETERS, truth, strict=True)
    ]
    standings = [standing for _, standing in runs]
    return [
        ", ".join(map(str, truth)),
        f"{np.mean(means):.3f}",
        f"{np.std(means, ddof=1):.3f}" if len(runs) > 1 else "–",
        f"{np.mean([each.sd for each in exponents]):.3f}",
        *(f"{count}/{len(runs)}" for count in covered),
        " / ".join(str(standings.count(kind)) for kind in ("first", "tied", "lost")),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    logging.getLogger("miasuite").setLevel(logging.ERROR)
    runs = [[] for _ in TRUTHS]
    for seed in range(options.seeds):
        for number, results in enumerate(runs):
            results.append(recover(number, seed, options.threads))
            print(seed, TRUTHS[number], results[-1], file=sys.stderr, flush=True)
    header = ["true values", "mean exponent", "SD over seeds", "posterior SD"]
    header += [f"{name} covered" for name in PARAMETERS] + ["true prior first / tied / lost"]
    rows = [row(truth, results) for (_, truth), results in zip(TRUTHS, runs, strict=True)]
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
