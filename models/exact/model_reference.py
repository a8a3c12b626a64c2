"""The exact posterior for one display, under the standard model or a user's."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import logsumexp

from miasuite.models.display import Display
from miasuite.models.draws import Draws, NamedDraws
from miasuite.models.exact.elimination import log_sum
from miasuite.models.exact.factor_law import FactorLaw
from miasuite.models.exact.law import JointLaw
from miasuite.models.exact.posterior import reader_of, verify
from miasuite.models.exact.reference import Reference, exact_reference
from miasuite.models.exact.tables import Factor, Tables, split_states
from miasuite.models.exact.word_model import arranged, shown
from miasuite.models.specification import Specification
from miasuite.support.arrays import Floats, Ints
from miasuite.support.presenting import Summarised


@dataclass(frozen=True, eq=False)
class ModelReference(Summarised):
    """As `Reference`, for a user's model. `tables` are at T = 1, with the word and letters first.

    The law is a `JointLaw` where the tables show that the letters depend on the word alone.
    """

    specification: Specification
    display: Display
    tables: Tables
    law: JointLaw | FactorLaw
    log_evidence: float

    @property
    def label(self) -> str:
        return self.display.text

    @property
    def words(self) -> Floats:
        return self.law.marginals[0]

    @property
    def letters(self) -> Floats:
        return np.array(self.law.marginals[1 : 1 + self.display.length])

    def log_probability(self, words: Ints, letters: Ints) -> Floats:
        """Any other unknown is summed over."""
        named = {"word": np.asarray(words), "letters": np.asarray(letters)}
        return self.law.completed(named, np.random.default_rng(0))[2]

    def draw(self, count: int, rng: np.random.Generator) -> Draws:
        states = self.law.draw_states(count, rng)
        return Draws.of(NamedDraws(split_states(self.law.variables, states)))

    def goodness(self, words: Ints, letters: Ints) -> Floats:
        log_posterior = self.log_probability(words, letters)
        return self.specification.temperature * (log_posterior + self.log_evidence)


AnyReference = Reference | ModelReference


def reference_for(specification: Specification, display: str | Display) -> AnyReference:
    """The reference under whichever model the specification has."""
    if specification.model is None:
        return exact_reference(specification, display)
    return model_reference(specification, specification.display(display))


@lru_cache(maxsize=2)
def model_reference(specification: Specification, display: Display) -> ModelReference:
    with shown(specification, display) as model, reader_of(model) as reader:
        theirs, left_out = reader.tables(~display.observed)
        tables, places = arranged(reader, theirs, specification)
        factors = [
            Factor(scope, table / specification.temperature) for scope, table in tables.factors
        ]
        law: JointLaw | FactorLaw
        if len(tables.variables) == 2 and all(len(set(f.scope) - {0}) <= 1 for f in factors):
            law, log_total = _joint_law(factors, specification)
        else:
            law = FactorLaw(tables.variables, factors, leading=[0])
            log_total = law.log_total
        verify(
            reader, theirs, left_out, log_total, lambda *given: law.draw_states(*given)[:, places]
        )
    return ModelReference(specification, display, tables, law, log_total)


def _joint_law(factors: list[Factor], specification: Specification) -> tuple[JointLaw, float]:
    words, alphabet = specification.words, specification.font.letters
    log_word = np.zeros(len(words)) + sum(f.along([0]) for f in factors if set(f.scope) <= {0})
    tables, rows = [], []
    for column in range(1, 1 + specification.length):
        paths = np.zeros((len(words), len(alphabet)))
        paths += sum(f.along([0, column]) for f in factors if column in f.scope)
        paths, row = np.unique(paths, axis=0, return_inverse=True)
        support = log_sum(paths)
        log_word += support[row.ravel()]
        paths[support == -np.inf] = 0.0  # any letters serve for a word that is impossible
        tables.append(paths - log_sum(paths)[:, None])
        rows.append(row.ravel())
    most, log_total = max(map(len, tables)), float(logsumexp(log_word))
    log_letter = np.array([np.resize(table, (most, len(alphabet))) for table in tables])
    log_word -= log_total if log_total > -np.inf else 0.0
    return JointLaw(log_word, log_letter, np.transpose(rows), words, alphabet), log_total
