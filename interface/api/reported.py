"""What every call that writes a report does with `out` and `figures`."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from miasuite.support.errors import InputError
from miasuite.support.output import FilePath, check_writable, to_json
from miasuite.support.ownership import written_with
from miasuite.support.progress import notice
from miasuite.support.saving import check_outputs, save

FIGURE_KINDS = ("pdf", "svg", "png")


def report_paths(out: FilePath) -> tuple[Path, Path]:
    return Path(out) / "report.html", Path(out) / "results.json"


def figures_folder(out: FilePath) -> Path:
    return Path(out) / "figures"


def check_report_folder(
    out: FilePath | None, figures: str | None = None, others: Iterable[Path] = ()
) -> None:
    """Before the work. `others` are the files that will go beside the report and its data."""
    check_figures(None if out is None else figures_folder(out), figures)
    if out is not None:
        page, data = report_paths(out)
        check_report(page, [data, *others], figures)


def check_figures(folder: Path | None, kind: str | None) -> None:
    if kind is None:
        return
    if kind not in FIGURE_KINDS:
        raise InputError(f"--figures takes pdf, svg or png, not {kind!r}")
    if folder is None:
        raise InputError("--figures needs --out, since they are saved beside the report")
    check_writable(folder / f"01.{kind}")


def check_report(page: Path, others: Collection[Path], figures: str | None) -> None:
    """The new figures have no names yet, so the last run's stand for them."""
    earlier = [path for path in written_with(page) if path.suffix == f".{figures}"]
    check_outputs([*others, page, *earlier], page)


def write_report(
    out: FilePath,
    html: str,
    result: Any,
    figures: str | None = None,
    others: Mapping[Path, bytes] | None = None,
) -> None:
    page, data = report_paths(out)
    files = {page: html.encode(), data: to_json(result.to_dict()).encode(), **(others or {})}
    save_report(page, files, result, figures_folder(out), figures, {})


def save_report(
    page: Path,
    files: Mapping[Path, bytes],
    result: Any,
    folder: Path,
    kind: str | None,
    table: Mapping[Path, bytes],
) -> None:
    """`files` include the page, and `table` is any table that it stands beside, with its record."""
    figures = {}
    if kind is not None:
        from miasuite.reports.gallery import figure_files

        figures = {folder / name: content for name, content in figure_files(result, kind)}
    save(table, page, {**files, **figures})
    found = (path for each in FIGURE_KINDS for path in folder.glob(f"[0-9]*-*.{each}"))
    if others := sorted(set(found) - set(figures)):
        notice(
            f"{folder} also holds figures that are yours, or from an earlier run ({len(others)}, "
            f"such as {others[0].name}); delete them if they are out of date."
        )
