"""`miasuite validate`."""

import miasuite
from miasuite.cli.options import Displays, Given, Json, keywords_of
from miasuite.cli.printing import exit_for, print_result, wrote_report
from miasuite.support.assistant import assistant


@keywords_of(miasuite.validate)
def command(displays: Displays = None, json: Json = False, *, given: Given) -> None:
    """Judge the network against the exact posterior, and write the report."""
    modules = ["miasuite.comparison.draws.arviz_adapter"] * (given["sampler"] in (None, "mia"))
    modules += ["miasuite.reports.validation"] * (given["out"] is not None)
    with assistant(modules, given["threads"]):
        validation = miasuite.validate(displays, **given)
    print_result(validation, json)
    wrote_report(given["out"], given["figures"])
    exit_for(result.verdict for result in validation.results)
