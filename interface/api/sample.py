"""`sample`: draws from the network, or from any sampler."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from miasuite.api.keywords import documented
from miasuite.comparison.draws.given import is_netcdf
from miasuite.comparison.draws.pace import trials_seconds
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.draws.samplers import (
    SamplerLike,
    call_sampler,
    resolve_sampler,
    sampler_name,
)
from miasuite.comparison.draws.staged import draws_in_stages
from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.stages import StagedDisplay, problem_in_time
from miasuite.models.world import ModelOptions, World
from miasuite.support import limits
from miasuite.support.errors import InputError, whole_number
from miasuite.support.files import handles_files
from miasuite.support.output import FilePath, provenance, sidecar
from miasuite.support.progress import steps
from miasuite.support.saving import check_outputs
from miasuite.support.seeds import generator

if TYPE_CHECKING:
    from miasuite.comparison.draws.saved import Sample


@documented
@handles_files
def sample(
    display: str | Display,
    *,
    sampler: SamplerLike = None,
    trials: int = limits.DEFAULT_TRIALS,
    chains: int | None = None,
    cycles: int | str = "auto",
    max_cycles: int = limits.DEFAULT_MAX_CYCLES,
    tolerance: float = limits.DEFAULT_TOLERANCE,
    engine: str = "compiled",
    threads: int | None = None,
    seed: int = limits.DEFAULT_SEED,
    out: FilePath | None = None,
    force: bool = False,
    model: Any = None,
    **options: Unpack[ModelOptions],
) -> Sample:
    """Draws from the network, or from any sampler.

    Args:
        display: A display such as "WOR[RK]", or stages such as "WOR_ 10 WORK 3 XXXX 2".
        trials: How many draws: one from each independent trial, or shared evenly between `chains`.
        chains: Run this many long chains, for which `cycles` is the warm-up.
        out: A .csv file, or .nc for ArviZ.

    Returns:
        The `draws` as indices, and the `cycles` that were run. `to_frame()` and `to_arviz()` give
        them with labels.

    Examples:
        >>> import miasuite
        >>> words = {"CAT": 5, "COT": 2, "CUT": 3}
        >>> miasuite.sample("C_T", trials=10, lexicon=words).to_frame().shape
        (10, 2)
    """
    plan = Plan(trials, cycles, max_cycles, tolerance, seed, threads, engine)
    source = resolve_sampler(sampler)
    if chains is not None:
        if callable(source):
            raise InputError("--chains runs the MIA network; a sampler decides on chains itself")
        if trials % whole_number("the number of chains", chains, 1, trials):
            raise InputError(f"{trials:,} draws cannot be shared evenly between {chains} chains")
    if out is not None:
        if not is_netcdf(out) and Path(out).suffix.lower() != ".csv":
            raise InputError(f"cannot write {out}: the name must end in .csv or .nc")
        check_outputs([Path(out)] if is_netcdf(out) else [Path(out), sidecar(out)])
    specification, shown = problem_in_time(World(**options).following(model), display, cycles)
    if isinstance(shown, StagedDisplay) and chains is not None:
        raise InputError("a trial in stages has an end, so it makes no chain; leave out --chains")

    from miasuite.comparison.draws.running import network_of, run_network
    from miasuite.comparison.draws.saved import Sample, save_draws
    from miasuite.comparison.settling.cycles import settled_cycles
    from miasuite.models.exact.model_reference import reference_for

    reference, rng = reference_for(specification, shown), generator(seed, "draws", shown.text)
    count: int | None
    if isinstance(shown, StagedDisplay):
        count = shown.stages.cycles
        draws = draws_in_stages(specification, shown.stages, sampler, plan, rng)
    elif callable(source):
        count, draws = plan.fixed_cycles, call_sampler(source, specification, shown, plan, rng)
    else:
        network = network_of(reference, source)
        runs, length = (trials, None) if chains is None else (chains, trials // chains)
        with steps(shown.text, [trials_seconds(specification, shown, replace(plan, trials=runs))]):
            count = settled_cycles(network, reference, plan)
            draws = Draws.of(run_network(network, reference, plan, runs, count, rng, length=length))
    settings = {"sampler": sampler_name(sampler), **plan.describe(), "chains": chains}
    record = provenance("draws", seed, **settings, model=specification.describe())
    result = Sample(shown.text, count, draws, record, reference)
    if out is not None:
        save_draws(reference, draws, result.to_dict(), Path(out))
    return result
