"""Does `fit` find a changed model, and what does fitting one cost? The trials are simulated.

Each experiment has 1,000 word reports from known views, by a perceiver whose inner letters are
noisier (examples/models/position.py). It is fitted by that model, by confusion.py and by the
standard one, as whole commands with the reliabilities fixed.
"""

import argparse
import json
import tempfile
from pathlib import Path

from common import ROOT, measure_command, print_table

import miasuite

MODELS = {name: f"{ROOT}/examples/models/{name}.py:model" for name in ("position", "confusion")}
FREE = {"position": ["--free", "inner=0.5:8"], "confusion": ["--free", "slope=-1:2"]}
RELIABILITIES = {"letter_reliability": 0.9, "feature_reliability": 0.95}
INNER = 4.0


def fitted(path, names, threads):
    """Seconds, megabytes and the result of one command."""
    options = ["--prior", "power", "--json", *(["--threads", threads] if threads else [])]
    for name, value in RELIABILITIES.items():
        options += [f"--{name.replace('_', '-')}", value]
    for name in names:
        options += ["--model", MODELS.get(name, name), *FREE.get(name, [])]
    seconds, megabytes, output = measure_command("fit", path, *options)
    return seconds, megabytes, json.loads(output)


def recovered(seed, result):
    found = result["fits"]["power in position"]["parameters"]
    estimates = [
        f"{each['mean']:.2f} ({each['lower']:.2f} to {each['upper']:.2f})"
        for each in (found["inner"], found["exponent"])
    ]
    first, pair = result["ranking"][0], result["comparison"][0]
    gap = f"{pair['elpd_difference']:.1f} ± {pair['standard_error']:.1f}"
    return [seed, *estimates, first, gap, pair["separated"]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{seed}.csv") for seed in range(options.seeds)]
        for seed, path in enumerate(paths):
            truth = {"model": MODELS["position"], "parameters": {"inner": INNER}, **RELIABILITIES}
            miasuite.simulate(trials=1000, prior="power:0.5", seed=seed, out=path, **truth)
        results = (fitted(path, ["standard", *MODELS], options.threads)[2] for path in paths)
        header = ["seed", f"`inner` (true {INNER:g})", "exponent (true 0.5)", "first"]
        print_table(
            [*header, "ahead by", "separated"], (recovered(*each) for each in enumerate(results))
        )
        costs = {name: fitted(paths[0], [name], options.threads) for name in ("standard", *MODELS)}
    rows = [
        [name, f"{seconds:.0f}", f"{seconds / costs['standard'][0]:.1f}×", f"{megabytes:.0f}"]
        for name, (seconds, megabytes, _) in costs.items()
    ]
    print_table(["model", "seconds", "over the standard", "largest process (MB)"], rows)


if __name__ == "__main__":
    main()
