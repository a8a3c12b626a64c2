"""The parameters, defaults and limits of a fit. This module stays light: `--help` imports it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from miasuite.models.priors import MAX_EXPONENT
from miasuite.support import limits
from miasuite.support.errors import InputError, number_within, open_probability, whole_number

PARAMETERS = ("exponent", "letter_reliability", "feature_reliability", "lapse")
GIVEN = (*PARAMETERS, "hide", "context_weight")
# In place of a number, this asks for a parameter that would otherwise be fixed to be fitted.
FIT = "fit"
# Priors whose exponent is fitted when it is left out.
FAMILIES = ("power", "zipf")

RESPONSES = ("word", "letter", "choice", "none")

DEFAULT_PRIORS = ("uniform", "frequency", "power")
DEFAULT_DRAWS, DEFAULT_TUNE, DEFAULT_CHAINS = 750, 300, 4
# The SDs between participants mix more slowly than the other parameters.
DEFAULT_POOLED_DRAWS = 1_250
# So many plain trials give a nearly normal posterior, whose draws are as good as independent.
MANY_PLAIN_TRIALS, DEFAULT_PLAIN_DRAWS, DEFAULT_PLAIN_TUNE = 200, 500, 100
DEFAULT_SIMULATED_TRIALS, DEFAULT_HIDE, DEFAULT_LAPSE = 500, 0.6, 0.02
DEFAULT_SPREAD, DEFAULT_CONTEXT_WEIGHT = 0.2, 0.5
DEFAULT_VIEWS = 200

MAX_PRIORS = 12
MAX_COVARIATES = 4
MAX_FIT_TRIALS = 100_000
MAX_VIEWS = 10_000
MAX_EXPOSURES = 50
# Items × exposures × participants that occur, times the answers that one item can have.
MAX_CELLS = 2_000_000
# Priors × chains × draws × trials: the log likelihoods that PSIS-LOO needs, 4 bytes each.
MAX_LOG_LIKELIHOODS = 500_000_000
# The sums over words are not in logs, and underflow below this.
MIN_FIT_TEMPERATURE = 0.2


@dataclass(frozen=True)
class Sampling:
    """How NUTS is run. `draws` and `tune` are for each chain, and `views` for each trial."""

    draws: int = DEFAULT_DRAWS
    tune: int = DEFAULT_TUNE
    chains: int = DEFAULT_CHAINS
    seed: int = limits.DEFAULT_SEED
    threads: int | None = None
    views: int = DEFAULT_VIEWS

    def __post_init__(self) -> None:
        whole_number("the number of draws", self.draws, 50, 100_000)
        whole_number("the number of tuning steps", self.tune, 10, 100_000)
        whole_number("the number of chains", self.chains, 2, 64)
        whole_number("the seed", self.seed, 0, limits.MAX_SEED)
        whole_number("the number of views a trial", self.views, 1, MAX_VIEWS)
        if self.threads is not None:
            whole_number("the number of threads", self.threads, 1, limits.MAX_THREADS)

    @property
    def cores(self) -> int:
        available = limits.available_cores()
        return min(self.chains, self.threads or available)


@dataclass(frozen=True)
class Layout:
    """The columns of a table of trials that the user names, and what to do with bad rows."""

    response_column: str | None = None
    count_column: str | None = None
    exposure: str | None = None
    participant: str | None = None
    alternatives: str | None = None
    drop_invalid: bool = False
    item: str | None = None


@dataclass(frozen=True)
class Design:
    """An experiment to simulate; `simulate` describes the fields."""

    trials: int | None
    items: Any
    response: str
    alternatives: int | None
    hide: float
    exposures: Mapping[str, float]
    participants: int | None
    spread: float
    lapse: float
    covariates: Mapping[str, float]
    context_weight: float

    def __post_init__(self) -> None:
        counts: dict[str, tuple[Any, int]] = {
            "trials": (self.trials, 1),
            "participants": (self.participants, 2),
        }
        counts["alternatives"] = (self.alternatives, 2)
        counts["items"] = (self.items if isinstance(self.items, Real) else None, 1)
        for name, (count, least) in counts.items():
            if count is not None:
                whole_number(f"the number of {name}", count, least, MAX_FIT_TRIALS)
        number_within("the share of hidden features", self.hide, 0, 1)
        number_within("the lapse rate", self.lapse, 0, 1)
        number_within("the spread between participants", self.spread, 0, 5)
        number_within("the context weight", self.context_weight, 0, 1)
        for name, rate in self.exposures.items():
            number_within(f"the hide rate of the exposure {name}", rate, 0, 1)
        for name, value in self.covariates.items():
            number_within(f"the coefficient of {name}", value, -1e6, 1e6)
        if self.response not in RESPONSES:
            raise InputError(
                f"the response must be word, letter, choice or none, not {self.response!r}"
            )
        if self.alternatives and self.response not in ("word", "letter"):
            raise InputError("alternatives go with the response word or letter")
        if self.response == "none" and (self.exposures or self.participants):
            raise InputError("exposures and participants change only responses; ask for some")
        if not (self.items is None or isinstance(self.items, Real)) and (
            self.response != "word" or self.alternatives or self.hide != DEFAULT_HIDE
        ):
            raise InputError(
                "a table of items says itself what is shown and asked; leave out --response and "
                "--alternatives, and give --exposure NAME=RATE in place of --hide"
            )


def check_given(given: Mapping[str, Any]) -> None:
    """Each parameter is None (the default), `FIT` (our prior), a number (fixed) or a PyMC
    distribution (its prior). `hide` may also map each exposure to a number."""
    for name, value in given.items():
        is_fitted = isinstance(value, str) and value == FIT
        if value is None or is_fitted or getattr(value, "owner", None) is not None:
            continue
        if name == "hide" and isinstance(value, Mapping):
            for exposure, rate in value.items():
                open_probability(f"the hide rate of the exposure {exposure}", rate)
        elif not isinstance(value, Real):
            raise InputError(
                f"{name} must be a number or a PyMC distribution such as pm.Beta.dist(9, 1), "
                f"or {FIT!r}, not {value!r}"
            )
        elif name == "exponent":
            number_within("the exponent", value, -MAX_EXPONENT, MAX_EXPONENT)
        elif name == "lapse":
            number_within("the lapse rate", value, 0, 1)
        else:
            open_probability(f"the {name.replace('_', ' ').replace('hide', 'hide rate')}", value)


def named_numbers(option: str, given: Mapping[Any, Any] | Iterable[str] | None) -> dict[str, Any]:
    """A mapping from name to number, from one or from texts such as `short=0.85`."""
    if isinstance(given, Mapping):
        return {str(name): value for name, value in given.items()}
    found: dict[str, Any] = {}
    for text in [given] if isinstance(given, str) else given or ():
        name, _, number = (part.strip() for part in str(text).rpartition("="))
        try:
            value = float(number)
        except ValueError:
            name = ""
        if not name or name in found:
            raise InputError(f"{option} takes NAME=NUMBER, once for each name, not {text!r}")
        found[name] = value
    return found
