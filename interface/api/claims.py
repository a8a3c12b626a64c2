"""The calls that test the papers: `reproduce`, `additivity` and `perceptron`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

from miasuite.api.plumbing import public
from miasuite.api.repeating import command_line
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.samplers import SamplerLike, sampler_of
from miasuite.models.model import Keywords
from miasuite.models.specification import Specification
from miasuite.network.variants.catalogue import REFERENCE, method_cycles
from miasuite.studies.claims.catalogue import CLAIMS, measure
from miasuite.studies.claims.claim import Reproduction, Setting, english
from miasuite.studies.claims.crossing import DEFAULT_BOUND, DEFAULT_CONTEXTS, Crossing, cross
from miasuite.studies.design.combinations import admitted, refuse_method
from miasuite.studies.design.world import ModelOptions, World
from miasuite.support import limits
from miasuite.support.errors import InputError, number_within, whole_number
from miasuite.support.limits import DEFAULT_SEED, DEFAULT_TRIALS, MAX_SEED, MAX_THREADS, MAX_TRIALS
from miasuite.support.output import FilePath, provenance
from miasuite.support.progress import progress
from miasuite.support.seeds import generator

if TYPE_CHECKING:
    from miasuite.studies.claims.additivity_study import Additivity
    from miasuite.studies.claims.cues import Perceptron


_CLAIM_TRIALS = (5_000, 1_000_000)


@public()
def reproduce(
    names: str | Sequence[str] | None = None,
    *,
    trials: int = DEFAULT_TRIALS,
    seed: int = DEFAULT_SEED,
    threads: int | None = None,
    out: FilePath | None = None,
    force: bool = False,
    figures: str | None = None,
) -> Reproduction:
    """Test the claims of the two papers.

    Args:
        names: One claim or several, as `miasuite reproduce --help` lists them. The default is all.
        trials: From 5,000. Fewer are quicker, and a coarser test.

    Returns:
        `claims` by name, each with its `verdict`, `checks` and `tables`.

    Examples:
        >>> import miasuite
        >>> miasuite.reproduce("perceptron").claims["perceptron"].verdict
        'holds'
    """
    asked = [names] if isinstance(names, str) else list(names or ())
    for name in asked:
        if name not in CLAIMS:
            raise InputError(f"there is no claim {name!r}; the claims are {', '.join(CLAIMS)}")
    whole_number("the number of trials", trials, *_CLAIM_TRIALS)
    whole_number("the seed", seed, 0, MAX_SEED)
    if threads is not None:
        whole_number("the number of threads", threads, 1, MAX_THREADS)

    chosen, claims = [name for name in CLAIMS if name in asked or not asked], {}
    with progress("Claims", len(chosen)) as advance:
        for name in chosen:
            claims[name] = measure(name, Setting(trials, seed, threads))
            advance(1)
    record = provenance("reproduce", seed, trials=trials, model=english().describe())
    command = command_line("reproduce", asked, {"trials": trials, "seed": seed, "out": "DIR"})
    return Reproduction(claims, record, command)


@public()
def additivity(
    contexts: Sequence[str] | None = None,
    *,
    method: str | None = None,
    sampler: SamplerLike = None,
    bound: float = DEFAULT_BOUND,
    trials: int = limits.DEFAULT_TRIALS,
    cycles: int | str = "auto",
    max_cycles: int = limits.DEFAULT_MAX_CYCLES,
    seed: int = limits.DEFAULT_SEED,
    threads: int | None = None,
    out: FilePath | None = None,
    force: bool = False,
    figures: str | None = None,
    model: Any = None,
    parameters: Keywords = None,
    **options: Unpack[ModelOptions],
) -> Additivity:
    """Measure whether a network adds stimulus and context in the log odds.

    The network is a deterministic `method`, a `sampler`, or else MIA run until it has settled.

    Args:
        contexts: Displays with the same two letters in brackets at one position. The default is
            ["LEA[MN]", "BEA[MN]", "ROA[MN]"].
        method: A network without draws, such as "pearl" or "ia-1981".
        bound: The largest interaction, in log odds, that still counts as additive.

    Returns:
        The `log_odds` of each condition, their `interaction`, and a `verdict` on it.

    Examples:
        >>> import miasuite
        >>> miasuite.additivity(method="pearl").verdict
        'additive'
    """
    plan = Plan(trials, cycles, max_cycles, seed=seed, threads=threads)
    number_within("the bound", bound, 1e-9, 10)
    if method is not None and sampler is not None:
        raise InputError("give --method or --sampler, not both")
    own = {} if method is None else method_cycles(method, plan.fixed_cycles)
    world, network = World(model=model, parameters=parameters, **options), sampler_of(sampler)
    refuse_method(method or REFERENCE, world.model)
    specification, crossing = _crossing(world, contexts)

    from miasuite.studies.claims.additivity import computed_interaction
    from miasuite.studies.claims.additivity_study import additivity_of, sampled_network

    if method is None:
        measured, ran = sampled_network(specification, crossing, network, plan, bound)
        own = {"trials": trials}
    else:
        measured = computed_interaction(specification, crossing, method, bound, **own)
        ran = own.get("cycles")
    name = method or network.name
    settings = {"network": name, "contexts": crossing.contexts, **own, "cycles": ran}
    record = provenance(
        "additivity", None if method else seed, **settings, model=specification.describe()
    )
    return additivity_of(name, crossing, measured, ran, record)


def _crossing(world: World, contexts: Sequence[str] | None) -> tuple[Specification, Crossing]:
    texts = [contexts] if isinstance(contexts, str) else contexts or DEFAULT_CONTEXTS
    try:
        shown = [admitted("additivity", world, text)[1].last for text in texts]
        crossing = cross(shown, world.loaded_font)
        return world.specification(shown[0].length), crossing
    except InputError as error:
        if contexts:
            raise
        defaults = " ".join(DEFAULT_CONTEXTS)
        raise InputError(f"{error} (no contexts were given, so they are {defaults})") from None


TRAININGS = ("batch", "standard", "operant")
DEFAULT_PRESENTATIONS, DEFAULT_RATE = 1_000_000, 0.005


@public()
def perceptron(
    data: Any,
    *,
    outcome: str | None = None,
    cues: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    smoothing: float = 0.0,
    training: str = "batch",
    trials: int | None = None,
    learning_rate: float | None = None,
    seed: int = DEFAULT_SEED,
    out: FilePath | None = None,
    force: bool = False,
    figures: str | None = None,
) -> Perceptron:
    """Train a logistic unit on a contingency table, beside Bayes' rule.

    Args:
        data: A file or DataFrame of trials or counts, or the four counts [a, b, c, d].
        outcome: The outcome's column.
        cues: The cues' columns, if not all the others.
        sheet: The sheet, in a workbook.
        smoothing: It is added to every cell first.
        training: "batch" descends until it converges. "standard" and "operant" learn from one trial
            at a time, drawn from the table.
        trials: How many to present one at a time (1,000,000).
        learning_rate: For training one trial at a time (0.005).

    Returns:
        The weights, as `trained` and in `closed_form`, each cue's `delta_p`, and the answers for
        each of the `patterns`.

    Examples:
        >>> import miasuite
        >>> result = miasuite.perceptron([8, 95, 2, 895])
        >>> round(result.trained["bias"], 3), round(result.closed_form["bias"], 3)
        (-6.104, -6.104)
    """
    number_within("the smoothing", smoothing, 0, 1e6)
    schedule = _schedule(training, trials, learning_rate)
    rng = generator(seed, "perceptron")

    from miasuite.studies.claims.contingency_file import read_contingency

    named = [cues] if isinstance(cues, str) else list(cues)
    read = read_contingency(data, outcome=outcome, cues=named, sheet=sheet)
    settings = {"data": read.name, "smoothing": smoothing, "training": training, **schedule}
    record = provenance("perceptron", seed if schedule else None, **settings)

    from miasuite.studies.claims.cues import train_beside_bayes

    return train_beside_bayes(read, smoothing, training, schedule, rng, record)


def _schedule(training: str, trials: int | None, rate: float | None) -> dict[str, float]:
    if training not in TRAININGS:
        raise InputError(f"the training must be one of {', '.join(TRAININGS)}, not {training!r}")
    if training == "batch":
        if trials is not None or rate is not None:
            raise InputError("--trials and --learning-rate need --training standard or operant")
        return {}
    trials = DEFAULT_PRESENTATIONS if trials is None else trials
    rate = DEFAULT_RATE if rate is None else rate
    return {
        "trials": whole_number("the number of trials", trials, 1, MAX_TRIALS),
        "learning_rate": number_within("the learning rate", rate, 1e-6, 10),
    }
