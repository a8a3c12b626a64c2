"""`simulate`: an experiment with a known answer, to try `fit` on and to plan a study with."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from miasuite.api.keywords import documented
from miasuite.models.fitting import settings
from miasuite.models.priors import PriorLike, as_prior
from miasuite.models.world import ModelOptions, World
from miasuite.support import limits
from miasuite.support.errors import InputError, whole_number
from miasuite.support.files import handles_files
from miasuite.support.output import FilePath, sidecar
from miasuite.support.saving import check_outputs, save_table

if TYPE_CHECKING:
    from miasuite.models.fitting.simulated import Simulation


@documented
@handles_files
def simulate(
    *,
    trials: int | None = None,
    items: Any = None,
    length: int | None = None,
    hide: float = settings.DEFAULT_HIDE,
    response: str = "word",
    alternatives: int | None = None,
    exposure: Mapping[Any, float] | Iterable[str] | None = None,
    participants: int | None = None,
    spread: float = settings.DEFAULT_SPREAD,
    lapse: float = settings.DEFAULT_LAPSE,
    covariates: Mapping[str, float] | Iterable[str] | None = None,
    contexts: Any = None,
    context_weight: float = settings.DEFAULT_CONTEXT_WEIGHT,
    experimenter_prior: PriorLike | None = None,
    seed: int = limits.DEFAULT_SEED,
    out: FilePath | None = None,
    force: bool = False,
    **model: Unpack[ModelOptions],
) -> Simulation:
    """Show items to simulated perceivers, who each report one sample from their posterior.

    Args:
        trials: Trials in all: 500, or each item once for each participant.
        items: A table, or a number of items to draw. Without it each trial has its own.
        length: The word length: 4, or the lexicon's if it has only one.
        hide: p(a feature is hidden). The display is then the features that were left.
        response: What is reported: "word", "letter", "choice" or "none".
        alternatives: Allow only so many answers to each item.
        exposure: A mapping from names to hide rates. The display is then the whole string.
        participants: How many there are.
        spread: The SD between participants: of the exponent, and of a rate's log odds.
        lapse: p(the response is a blind guess).
        covariates: A mapping from columns of the lexicon to their coefficients in the log prior.
        contexts: A table of context, word and weight.
        context_weight: The context's share of the prior.
        experimenter_prior: How the words are chosen. The default is the perceiver's `prior`.
        out: A .csv file for the trials.

    Returns:
        The trials. `to_frame()` gives the table that `fit` reads.

    Examples:
        >>> import miasuite
        >>> miasuite.simulate(trials=5, lexicon="figure8").to_frame().columns.tolist()
        ['display', 'target', 'response']
    """
    design = settings.Design(
        trials,
        int(items) if isinstance(items, Integral) else items,
        response,
        alternatives,
        hide,
        settings.named_numbers("--exposure", exposure),
        participants,
        spread,
        lapse,
        settings.named_numbers("--covariate", covariates),
        context_weight,
    )
    whole_number("the seed", seed, 0, limits.MAX_SEED)
    if out is not None:
        if Path(out).suffix.lower() != ".csv":
            raise InputError(f"cannot write {out}: trials are saved as CSV, so end it in .csv")
        check_outputs([Path(out), sidecar(out)])
    world = World(**model)
    source = None if experimenter_prior is None else as_prior(experimenter_prior)

    from miasuite.models.fitting.simulated import simulate_experiment

    result = simulate_experiment(world, design, length, contexts, source, seed)
    if out is not None:
        save_table(Path(out), result.to_frame(), result.provenance)
    return result
