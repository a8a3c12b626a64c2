"""Pearl's interactive procedure (Figure 7B): one pass up and one down, for all pools at once."""

from scipy.special import logsumexp

from miasuite.models.display import Display
from miasuite.models.specification import Specification
from miasuite.network.variants.marginals import Marginals
from miasuite.network.variants.messages import downward, normalised, terms_of, upward


def marginals(specification: Specification, display: Display) -> Marginals:
    """Exact marginals: S_i = p(w_i) Π_p r_ip goes up, and S_i / r_ip comes down to position p."""
    prior, letter_word, bottom_up = terms_of(specification, display)
    sent_up = upward(letter_word, bottom_up)
    support = prior + sent_up.sum(axis=0)
    context = downward(letter_word, support - sent_up)
    return Marginals(
        normalised(support), normalised(bottom_up + context), float(logsumexp(support))
    )
