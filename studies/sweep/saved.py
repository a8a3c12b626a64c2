"""A finished experiment, and the files that hold it."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from miasuite.studies.sweep.results import Grouping, contrasts_of, factors_of_run, summarise
from miasuite.studies.sweep.sweep import NETWORK
from miasuite.support.errors import InputError
from miasuite.support.output import FilePath, check_format, plain, sidecar, unescaped
from miasuite.support.ownership import record_beside
from miasuite.support.presenting import Plotted

_NUMBERS = {"difference": float, "se": float, "df": int, "lower": float, "upper": float}
_NUMBERS |= {"paired": int}


@dataclass(frozen=True, eq=False)
class Experiment(Plotted):
    """`table` has a row for each condition and item, and `summary` their means by `by`.

    `contrasts` has the differences between those means, with errors over the sets that `paired_by`
    names, or else over items.
    """

    table: Any = field(repr=False)
    summary: Any = field(repr=False)
    by: list[str]
    provenance: dict[str, Any] = field(repr=False)
    paired_by: str | None = None

    @classmethod
    def of(
        cls, table: Any, by: list[str], paired_by: str | None, record: dict[str, Any]
    ) -> "Experiment":
        return cls(table, summarise(table, _layout(record, by, paired_by)), by, record, paired_by)

    @property
    def grouping(self) -> Grouping:
        return _layout(self.provenance, self.by, self.paired_by)

    @cached_property
    def contrasts(self) -> Any:
        found = contrasts_of(self.table, self.grouping)
        names = ["measure", "between", "first", "second", "at", *_NUMBERS]
        return pd.DataFrame(found, columns=names, dtype=object).astype(_NUMBERS)

    def to_dict(self) -> dict[str, Any]:
        return {**self.about(), "rows": _records(self.table)}

    def to_frame(self) -> Any:
        return self.table.copy()

    def about(self) -> dict[str, Any]:
        kinds = {column: _kind(values) for column, values in self.table.items()}
        return {
            **self.provenance,
            "by": self.by,
            "columns": kinds,
            "summary": _records(self.summary),
            "paired_by": self.paired_by,
            "contrasts": _records(self.contrasts),
        }


def load_run(path: FilePath) -> Experiment:
    """The experiment that `run` saved as this CSV file."""
    try:
        about = record_beside(Path(path))
        check_format(about, sidecar(path).name)
        kinds = about.pop("columns")
        texts = pd.read_csv(path, header=0, names=list(kinds), dtype=str, na_filter=False)
        table = pd.DataFrame({name: _restored(texts[name], kind) for name, kind in kinds.items()})
        by, _ = about.pop("by"), about.pop("summary")
        paired_by, _ = about.pop("paired_by", None), about.pop("contrasts", None)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"cannot open {path} as the table of a run: {error}") from None
    return Experiment.of(table, by, paired_by, about)


def _layout(record: dict[str, Any], by: list[str], paired_by: str | None) -> Grouping:
    settings = record["settings"]
    return Grouping(
        factors_of_run(
            NETWORK in settings, settings.get("by_item", ()), settings.get("parameters", ())
        ),
        by,
        paired_by,
    )


def _kind(column: Any) -> str:
    """The column's type, under a name that every version of pandas reads."""
    return str(column.dtype) if column.dtype.kind in "iufb" else "str"


def _restored(texts: Any, kind: str) -> Any:
    if kind == "str":  # less the apostrophe that kept a cell from running as a formula
        return texts.map(unescaped)
    values = [json.loads(t.lower().replace("inf", "Infinity")) if t else None for t in texts]
    return pd.Series(values, dtype=kind)


def _records(frame: Any) -> Any:
    return plain(frame.astype(object).where(frame.notna(), None).to_dict("records"))
