"""`run`: a table of items under a sweep of conditions."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from miasuite.api.keywords import documented
from miasuite.api.reported import check_figures, check_report, save_report
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.draws.samplers import SamplerLike
from miasuite.comparison.experiments.by_item import named_columns
from miasuite.comparison.experiments.networks import observers
from miasuite.comparison.experiments.refusals import refuse_options
from miasuite.comparison.experiments.sweep import Sweep
from miasuite.models.priors import PriorLike
from miasuite.models.specification import PARAMETERS, Parameters
from miasuite.models.world import OPTIONS, PRIOR, SourceOptions, World
from miasuite.support import limits
from miasuite.support.errors import InputError
from miasuite.support.files import handles_files
from miasuite.support.options import spelled_out
from miasuite.support.output import FilePath, check_writable, sidecar
from miasuite.support.ownership import record_beside
from miasuite.support.saving import beside, table_files

if TYPE_CHECKING:
    from miasuite.comparison.experiments.saved import Experiment

# One value, several, or text such as "0.8,0.9" or "0.5:2:0.25".
Levels = float | str | Iterable[float | str]
_OTHER_FORMATS = (".xlsx", ".xls", ".tsv", ".json", ".html", ".nc", ".parquet")
_COMPRESSED = (".gz", ".bz2", ".xz", ".zip", ".zst")


class SweptOptions(SourceOptions, Parameters[Levels], total=False):
    prior: PriorLike | Iterable[PriorLike]


@documented
@handles_files
@spelled_out(OPTIONS)
def run(
    items: Any,
    *,
    out: FilePath | None = None,
    force: bool = False,
    figures: str | None = None,
    by: str | Sequence[str] = (),
    paired_by: str | None = None,
    by_item: Mapping[str, str] | str | Iterable[str] | None = None,
    sampler: SamplerLike | Iterable[SamplerLike] = None,
    method: str | Iterable[str] | None = None,
    lexical_decision: bool = False,
    exact_only: bool = False,
    hide: Levels = 0.0,
    flip: Levels = 0.0,
    cycles: Levels = "auto",
    trials: int = limits.DEFAULT_TRIALS,
    max_cycles: int = limits.DEFAULT_MAX_CYCLES,
    tolerance: float = limits.DEFAULT_TOLERANCE,
    seed: int = limits.DEFAULT_SEED,
    threads: int | None = None,
    engine: str = "compiled",
    scheduler: str | None = None,
    items_sheet: str | None = None,
    model: Any = None,
    **options: Unpack[SweptOptions],
) -> Experiment:
    """Exact and network results for every item, under every combination of the settings.

    To sweep `hide`, `flip`, `cycles`, `prior`, a reliability, `nonword_probability` or
    `temperature`, give a list, or text such as "0.8,0.9" or "0.5:2:0.25".

    Args:
        items: A file or DataFrame with the column display, and perhaps position, target and foil;
            or a list of displays.
        out: The CSV file to write; a report goes beside it. Finished cells are saved as they
            arrive, and the same call resumes after an interruption.
        by: The items' columns to summarise by. The default is condition, if there is one.
        paired_by: The items' column that names matched sets. The default is set, if there is one.
        by_item: The columns that hold settings, as in `{"hide": "exposure"}`.
        sampler: One network that draws, or several, in place of MIA.
        method: One deterministic network or several, such as "pearl".
        lexical_decision: Report the probability that each string is a word.
        exact_only: Leave out the network, which takes far longer.
        hide: p(a trial misses a feature).
        flip: p(a trial sees a feature reversed).
        scheduler: The address of a Dask scheduler to run on.
        items_sheet: The items' sheet, in a workbook.

    Returns:
        The `table`, with a row for each condition and item, its `summary`, and the `contrasts`
        between groups.

    Examples:
        >>> import miasuite
        >>> words = {"CAT": 5, "COT": 2, "CUT": 3}
        >>> swept = miasuite.run(["CAT", "CXT"], temperature=[1, 2], exact_only=True, lexicon=words)
        >>> len(swept.table), swept.summary["temperature"].tolist()
        (4, [1.0, 2.0])
    """
    plan = Plan(trials, "auto", max_cycles, tolerance, seed, threads, engine)
    source: dict[str, Any] = dict(options)
    swept = {each.name: source.pop(each.name, each.default) for each in (PRIOR, *PARAMETERS)}
    sweep = Sweep.of(
        swept | {"hide": hide, "flip": flip, "cycles": cycles}, observers(sampler, method)
    )
    columns = named_columns(by_item or ())
    refuse_options(sweep, columns, exact_only)
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler.strip()):
        raise InputError(f"--scheduler takes an address like tcp://HOST:8786, not {scheduler!r}")
    if items_sheet is None and _is_workbook(items) and not _is_workbook(source.get("lexicon")):
        # The only workbook in sight is the one that is meant.
        items_sheet = source.pop("sheet", None)
    if out is None:
        check_figures(None, figures)
    else:
        _check_out(Path(out), figures)
    world = World(**source).following(model)

    from miasuite.comparison.experiments import results
    from miasuite.comparison.experiments.items import read_items

    factors = results.factors_of_run(bool(sweep.networks), columns)
    table = read_items(items, items_sheet, world.loaded_font, results.reserved(factors), columns)
    layout = results.layout_of(table, factors, [by] if isinstance(by, str) else by, paired_by)

    from miasuite.comparison.experiments.design import Design

    design = Design(world, table, sweep, plan, exact_only, bool(lexical_decision))

    from miasuite.comparison.experiments.running import run_experiment

    write = partial(_write, figures=figures)
    return run_experiment(design, layout, None if out is None else Path(out), scheduler, write)


def files_of(out: Path) -> tuple[Path, Path, Path]:
    """The table, its provenance and its report."""
    return out, sidecar(out), beside(out, "report.html")


def figures_beside(out: Path) -> Path:
    return beside(out, "figures")


def _write(experiment: Experiment, out: Path, figures: str | None) -> None:
    from miasuite.reports.experiment import experiment_page

    *_, page = files_of(out)
    report = {page: experiment_page(experiment, out.name).encode()}
    table = table_files(out, experiment.table, experiment.about())
    save_report(page, report, experiment, figures_beside(out), figures, table)


def _check_out(out: Path, figures: str | None) -> None:
    check_writable(out)
    if out.suffix.lower() in (*_OTHER_FORMATS, *_COMPRESSED):
        name = out.with_suffix("").name.removesuffix(".csv")
        raise InputError(f"run writes a plain CSV table; try --out {out.with_name(name + '.csv')}")
    *table, page = files_of(out)
    for other in (out.with_suffix(""), out.with_name(f"{out.name}.csv")):
        is_twin = other != out and files_of(other)[-1] == page
        if is_twin and record_beside(other).get("format") == "miasuite.run":
            raise InputError(f"{page} is the report of {other}; give another --out")
    check_figures(figures_beside(out), figures)
    check_report(page, table, figures)


def _is_workbook(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower().startswith(".xls")
