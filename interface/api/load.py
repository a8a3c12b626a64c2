"""`load`: open what an earlier run saved."""

import json
from pathlib import Path
from typing import Any

from miasuite.comparison.draws.sources import is_netcdf
from miasuite.support.errors import InputError
from miasuite.support.files import note_input
from miasuite.support.output import FilePath, check_format, sidecar, unescaped
from miasuite.support.progress import notice
from miasuite.support.saving import record_beside


def load(path: FilePath) -> Any:
    """Open what an earlier run saved.

    Args:
        path: A report's folder, or a .json, .nc or .csv file.

    Returns:
        Results as a dict, NetCDF as ArviZ data, or CSV as a DataFrame with its record in `.attrs`.

    Examples:
        >>> import miasuite
        >>> saved = miasuite.simulate(trials=5, lexicon="figure8", out="trials.csv")
        >>> len(miasuite.load("trials.csv"))
        5
    """
    given = Path(path).expanduser()
    file = given / "results.json" if given.is_dir() else given
    note_input(file)
    if not file.is_file():
        raise InputError(f"{file}: no such file")
    try:
        if is_netcdf(file):
            return _netcdf(file)
        is_table = file.suffix.lower() == ".csv" or sidecar(file).is_file()
        return _table(file) if is_table else _record(file.read_bytes(), file)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {file}: {error}") from None


def _record(text: str | bytes, file: Path) -> dict[str, Any]:
    record: dict[str, Any] = json.loads(text)
    check_format(record, file.name)
    return record


def _netcdf(file: Path) -> Any:
    from miasuite.comparison.draws.arviz_adapter import load_netcdf

    data = load_netcdf(file)
    for group in (data, getattr(data, "posterior", data)):
        if "miasuite" in group.attrs:
            _record(group.attrs["miasuite"], file)
    return data


def _table(file: Path) -> Any:
    import pandas as pd

    if record := record_beside(file):
        check_format(record, sidecar(file).name)
    elif sidecar(file).is_file():
        notice(f"{sidecar(file).name} is not the record of what {file.name} holds, and is not used")
    if record.get("format") == "miasuite.run":
        from miasuite.studies.sweep.results import read_run_table

        frame = read_run_table(file, record)
    else:
        # NULL, NONE and TRUE are words.
        text = dict.fromkeys(("word", "letters", "display", "target", "foil", "response"), str)
        frame = pd.read_csv(file, dtype=text, keep_default_na=False, na_values=[""])
        for column in frame.select_dtypes(exclude=["number", "bool"]):
            frame[column] = frame[column].map(unescaped)
        frame = frame.rename(columns=unescaped)
    frame.attrs = record
    return frame
