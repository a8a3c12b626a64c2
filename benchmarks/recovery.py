"""Does `fit` find the values that `simulate` used? The docs give the seeds for their tables.

`reports` are 500 free reports from known views. `choices` are 120 forced choices by each of 24
participants, at two exposures. Both use the 1,200 four-letter words. Chains are shorter than
`fit`'s default, so that many experiments are affordable.
"""

import argparse
import logging
import sys

import numpy as np
from common import print_table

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


def reports(seeds, threads):
    runs = [[] for _ in TRUTHS]
    for seed in range(seeds):
        for number, results in enumerate(runs):
            results.append(recover(number, seed, threads))
            print(seed, TRUTHS[number], results[-1], file=sys.stderr, flush=True)
    header = ["true values", "mean exponent", "SD over seeds", "stated SD"]
    header += [f"{name} covered" for name in PARAMETERS] + ["true prior first / tied / lost"]
    print_table(header, [row(truth, each) for (_, truth), each in zip(TRUTHS, runs, strict=True)])


def choices(seeds, threads):
    truth = {"exponent": 0.5, "hide[short]": 0.85, "hide[long]": 0.65, "lapse": 0.02}
    truth |= {"exponent_sd": 0.2, "hide_sd": 0.2}
    fits = []
    for seed in range(seeds):
        trials = miasuite.simulate(
            response="choice",
            items=120,
            participants=24,
            exposure={"short": 0.85, "long": 0.65},
            prior="power:0.5",
            seed=seed,
        ).to_frame()
        short = {"chains": 2, "tune": 200, "draws": 500, "seed": seed, "threads": threads}
        fit = miasuite.fit(trials, "power", exposure="exposure", participant="participant", **short)
        fits.append(fit.fits["power"])
        print(
            seed,
            fits[-1].parameters,
            fits[-1].approximation,
            fits[-1].warnings,
            file=sys.stderr,
            flush=True,
        )
    rows = []
    for name, value in truth.items():
        found = [fit.parameters[name] for fit in fits]
        means = [each.mean for each in found]
        numbers = np.mean(means), np.std(means, ddof=1), np.mean([each.sd for each in found])
        numbers += (np.mean([each.widening for each in found]),)
        covered = sum(each.lower <= value <= each.upper for each in found)
        rows.append([name, value, *(f"{x:.3f}" for x in numbers), f"{covered}/{seeds}"])
    header = ["parameter", "true", "mean estimate", "SD over seeds", "stated SD", "widening"]
    print_table([*header, "covered"], rows)
    print("\nlargest R-hat", max(e.r_hat for fit in fits for e in fit.parameters.values()))
    print("fits with divergences", sum(fit.divergences > 0 for fit in fits))
    print(
        "fits that missed a check", sum(any(c.missed for c in f.checks + f.accuracy) for f in fits)
    )
    for name in ("interpolation", "views"):
        print("largest shift from", name, max(getattr(f.approximation, name).shift for f in fits))


def main():
    studies = {"reports": reports, "choices": choices}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=studies)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    logging.getLogger("miasuite").setLevel(logging.ERROR)
    for study in [studies[options.only]] if options.only else studies.values():
        study(options.seeds, options.threads)


if __name__ == "__main__":
    main()
