"""A verdict for a model with no words in it: on draws that are given, or on its own network."""

from dataclasses import replace
from typing import Any

from miasuite.comparison.draws.clamped import network_of
from miasuite.comparison.draws.given import Reading, read_draws
from miasuite.comparison.draws.mixups import check_index_base, note_columns
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.validation.finding import Origin, findings
from miasuite.comparison.validation.result import ColumnsRead, ModelVerdict
from miasuite.comparison.validation.validation import origin_of, run_and_judge
from miasuite.models.draws import NamedDraws
from miasuite.models.exact.posterior import Posterior
from miasuite.support.progress import steps
from miasuite.support.seeds import generator

# With less of the posterior than this in cells of single states, the verdict rests on projections.
_RESOLVED = 0.5


def judge_model(
    name: str, exact: Posterior, given: Any, reading: Reading, plan: Plan
) -> ModelVerdict:
    """`given` is anything that holds draws, or None for the network's."""
    unknowns = [each.name for each in exact.law.variables]
    chosen = [each.name for each in reading.among(exact.law.variables)]

    def assessed(draws: NamedDraws, plan: Plan, origin: Origin) -> ModelVerdict:
        held = [each for each in chosen if each in draws.named]
        draws = replace(draws, named={each: draws.named[each] for each in held})
        untested = ""
        if len(held) < len(unknowns):
            names = ", ".join(f"`{each}`" for each in held[:8]) + ", ..." * (len(held) > 8)
            untested = (
                f"The draws hold {len(held)} of the {len(unknowns)} unknowns ({names}), and the "
                "others went untested."
            )
        rng = generator(plan.seed, "judge", exact.label)
        found = findings(exact, draws, plan, origin, rng, untested)
        resolution = found["resolution"]
        is_spread = resolution is not None and resolution.in_single_states < _RESOLVED
        # All are lower bounds on the full KL, so the highest says most.
        for guard in filter(None, map(found.get, ("projection", "quantiles", "repeats"))):
            if guard.kl.lower > max(found["kl"].lower, plan.tolerance):
                found["kl"] = guard.kl
        tested = ", ".join(held) if untested else "projections" if is_spread else "joint"
        return ModelVerdict(
            **found, tested=tested, model=name, variables=held, _nodes=exact.tables.nodes
        )

    if given is None:
        with steps(name, 1):
            return run_and_judge(network_of(exact), exact, plan, assessed)
    read = read_draws(given, exact.law.variables, reading, defined=exact.tables.names)
    note_columns(read)
    check_index_base(read, exact.law)
    result = assessed(read.draws, plan, origin_of(exact, read.draws, plan))
    return replace(result, columns=ColumnsRead(read.used, read.unused))
