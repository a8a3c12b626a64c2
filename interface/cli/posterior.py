"""`miasuite posterior`."""

from itertools import islice
from typing import Any

import miasuite
from miasuite.cli.options import DisplayArgument, Json, model_options
from miasuite.cli.printing import print_json, print_table, say


@model_options()
def command(display: DisplayArgument, json: Json = False, *, model: dict[str, Any]) -> None:
    """The exact posterior over words and letters."""
    result = miasuite.posterior(display, **model)
    if json:
        print_json(result.to_dict())
        return
    say(f"{result.display}: log evidence {result.log_evidence:.6f}\n")
    print_table(["word", "probability"], islice(result.words.items(), 10))
    say()
    rows = []
    for position, letters in enumerate(result.letters, 1):
        best = sorted(letters.items(), key=lambda item: -item[1])[:4]
        rows.append([position, "   ".join(f"{letter} {p:.4f}" for letter, p in best)])
    print_table(["position", "likeliest letters"], rows)
