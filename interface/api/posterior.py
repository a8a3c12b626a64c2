"""`posterior`: the marginals for one display, from the reference or a deterministic network."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack

from miasuite.api.keywords import documented
from miasuite.models.display import Display
from miasuite.models.world import ModelOptions, World
from miasuite.network.variants.catalogue import REFERENCE, method_cycles
from miasuite.support.files import handles_files

if TYPE_CHECKING:
    from miasuite.comparison.claims.methods import Posterior


@documented
@handles_files
def posterior(
    display: str | Display,
    *,
    method: str = REFERENCE,
    cycles: int | None = None,
    model: Any = None,
    **options: Unpack[ModelOptions],
) -> Posterior:
    """The posterior over words and over the letter at each position, and the log evidence.

    Args:
        method: "pymc", "unidirectional" and "pearl" are exact. "continuous", "double-counting" and
            "ia-1981" give their own response probabilities.
        cycles: For "double-counting" (1) and "ia-1981" (40).

    Returns:
        `words`, likeliest first, `letters` for each position, and `log_evidence`, which is None for
        a method that is not exact. It is the model's plain sum; `priors` normalises it.

    Examples:
        >>> import miasuite
        >>> words = {"CAT": 5, "COT": 2, "CUT": 3}
        >>> round(miasuite.posterior("C_T", lexicon=words).words["CAT"], 3)
        0.5
    """
    own = method_cycles(method, cycles)
    specification, shown = World(**options).following(model).problem(display)

    from miasuite.comparison.claims.methods import posterior_by

    return posterior_by(method, specification, shown, **own)
