"""What `out` and `figures` mean: a folder for a report, or a table with its record beside it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from miasuite.comparison.draws.sources import is_netcdf
from miasuite.support.errors import InputError
from miasuite.support.output import check_writable, sidecar, to_json
from miasuite.support.progress import notice
from miasuite.support.saving import (
    beside,
    check_outputs,
    record_beside,
    save,
    save_table,
    table_files,
    written_with,
)

FIGURE_KINDS = ("pdf", "svg", "png")
_OTHER_FORMATS = (".xlsx", ".xls", ".tsv", ".json", ".html", ".nc", ".parquet")
_COMPRESSED = (".gz", ".bz2", ".xz", ".zip", ".zst")
# The command line sets a list here, to say afterwards what was written.
written: ContextVar[list[Path]] = ContextVar("written")


class Output(NamedTuple):
    """A kind of `out`: how to `check` it before the work, and how to `write` a result there."""

    check: Callable[[Path, str | None], None]
    write: Callable[[Any, Path, str | None], None]


def check_folder(out: Path, figures: str | None, others: Iterable[str] = ()) -> None:
    """Refuse a folder that cannot take a report, its data, and files of the names in `others`."""
    paths = [out / name for name in ("results.json", *others)]
    _check_report(out / "report.html", paths, out / "figures", figures)


def _write_folder(result: Any, out: Path, figures: str | None) -> None:
    from miasuite.reports.showing import files_of, page_of

    files = {"report.html": page_of(result), "results.json": to_json(result.to_dict()).encode()}
    paths = {out / name: content for name, content in (files | files_of(result)).items()}
    _save_report(result, {}, paths, out / "figures", figures)


def _check_table(out: Path, _: str | None, endings: Sequence[str] = (".csv",)) -> None:
    is_data = is_netcdf(out) and ".nc" in endings
    if not is_data and out.suffix.lower() != ".csv":
        raise InputError(f"cannot write {out}: the name must end in {' or '.join(endings)}")
    check_outputs([out] if is_data else [out, sidecar(out)])


def _write_trials(result: Any, out: Path, _: str | None) -> None:
    save_table(out, result.to_frame(), result.provenance)
    written.get([]).extend([out, sidecar(out)])


def _write_draws(result: Any, out: Path, _: str | None) -> None:
    if is_netcdf(out):
        from miasuite.comparison.draws.arviz_adapter import netcdf_bytes

        save({out: netcdf_bytes(result.to_arviz())})
    else:
        save_table(out, result.to_frame(), result.to_dict())
    written.get([]).append(out)


def _check_sweep(out: Path, figures: str | None) -> None:
    check_writable(out)
    if out.suffix.lower() in (*_OTHER_FORMATS, *_COMPRESSED):
        name = out.with_suffix("").name.removesuffix(".csv")
        raise InputError(f"run writes a plain CSV table; try --out {out.with_name(name + '.csv')}")
    page = beside(out, "report.html")
    for other in (out.with_suffix(""), out.with_name(f"{out.name}.csv")):
        is_twin = other != out and beside(other, "report.html") == page
        if is_twin and record_beside(other).get("format") == "miasuite.run":
            raise InputError(f"{page} is the report of {other}; give another --out")
    _check_report(page, [out, sidecar(out)], beside(out, "figures"), figures)


def write_sweep(result: Any, out: Path, figures: str | None) -> None:
    from miasuite.reports.showing import page_of

    table = table_files(out, result.table, result.about())
    page = {beside(out, "report.html"): page_of(result, out.name)}
    _save_report(result, table, page, beside(out, "figures"), figures)


FOLDER = Output(check_folder, _write_folder)
TRIALS_FILE = Output(_check_table, _write_trials)
DRAWS_FILE = Output(partial(_check_table, endings=(".csv", ".nc")), _write_draws)
# A sweep calls `write_sweep` itself, while it still holds its checkpoint.
SWEEP_TABLE = Output(_check_sweep, lambda *_: None)


def _check_report(page: Path, others: Sequence[Path], folder: Path, figures: str | None) -> None:
    """Refuse a report's outputs. The last run's figures stand for the new, which lack names."""
    if figures is not None:
        check_writable(folder / f"01.{figures}")
    earlier = [path for path in written_with(page) if path.suffix == f".{figures}"]
    check_outputs([*others, page, *earlier], page)


def _save_report(
    result: Any,
    table: Mapping[Path, bytes],
    files: Mapping[Path, bytes],
    folder: Path,
    kind: str | None,
) -> None:
    """Save `files`, which start with the page, with its figures and any `table` beside it."""
    from miasuite.reports.showing import figure_files

    figures = (
        {folder / name: content for name, content in figure_files(result, kind)} if kind else {}
    )
    save(table, next(iter(files)), {**files, **figures})
    written.get([]).extend([*table, *files, *[folder / f"*.{kind}"] * bool(figures)])
    found = (path for each in FIGURE_KINDS for path in folder.glob(f"[0-9]*-*.{each}"))
    if others := sorted(set(found) - set(figures)):
        notice(
            f"{folder} also holds figures that are yours, or from an earlier run ({len(others)}, "
            f"such as {others[0].name}); delete them if they are out of date."
        )
