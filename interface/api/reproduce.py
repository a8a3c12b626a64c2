"""`reproduce`: the papers' claims, each measured and judged."""

from collections.abc import Sequence

from miasuite.api.keywords import documented
from miasuite.api.repeating import command_line
from miasuite.api.reported import check_report_folder, write_report
from miasuite.comparison.claims.catalogue import CLAIMS, measure
from miasuite.comparison.claims.claim import Reproduction
from miasuite.comparison.claims.pace import claim_seconds
from miasuite.support.errors import InputError, whole_number
from miasuite.support.files import handles_files
from miasuite.support.limits import DEFAULT_SEED, DEFAULT_TRIALS, MAX_SEED, MAX_THREADS
from miasuite.support.output import FilePath, provenance
from miasuite.support.progress import steps

TRIALS = (5_000, 1_000_000)


@documented
@handles_files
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
    whole_number("the number of trials", trials, *TRIALS)
    whole_number("the seed", seed, 0, MAX_SEED)
    if threads is not None:
        whole_number("the number of threads", threads, 1, MAX_THREADS)
    check_report_folder(out, figures)

    from miasuite.comparison.claims.setting import Setting, english

    chosen, claims = [name for name in CLAIMS if name in asked or not asked], {}
    with steps("Claims", claim_seconds(chosen, trials, threads)) as done:
        for name in chosen:
            claims[name] = measure(name, Setting(trials, seed, threads))
            done()
    record = provenance("reproduce", seed, trials=trials, model=english().describe())
    result = Reproduction(claims, record)
    if out is not None:
        from miasuite.reports.networks import reproduce_page

        command = command_line("reproduce", asked, {"trials": trials, "seed": seed, "out": "DIR"})
        write_report(out, reproduce_page(result, command), result, figures)
    return result
