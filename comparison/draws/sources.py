"""Draws as other tools hold them, opened as named arrays. Nothing here knows the model."""

import json
import os
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from miasuite.comparison.draws.naming import is_like_weight, key_of
from miasuite.comparison.draws.tool_files import check_draws, coda_chains, stan_rows, stan_size
from miasuite.models.draws import Draws, NamedDraws
from miasuite.support.errors import InputError
from miasuite.support.files import note_input
from miasuite.support.limits import MAX_DRAWN
from miasuite.support.output import FilePath, check_format
from miasuite.support.saving import record_beside

_NETCDF_SUFFIXES = (".nc", ".nc4", ".netcdf", ".h5")


@dataclass(frozen=True, eq=False)
class Arrays:
    """Named arrays, each of which starts with an axis of draws, or with (chain, draw).

    `chain_lengths` marks chains that lie end to end, and `independent` says that a chain axis
    holds none. `rows` numbers the draws for messages. `record` is what `sample` saved with them,
    and `labels` are a file's own labels for a variable's indices. `by_position` says that a column
    such as x[2] is known to count the elements, and not to bear a label. `is_mcmc` says that a
    known MCMC program wrote them, so that other columns are a model's quantities.
    """

    name: str
    arrays: Mapping[str, Any]
    chain_lengths: tuple[int, ...] | None = None
    independent: bool = False
    rows: Any = None
    table: Any = None
    record: Mapping[str, Any] = field(default_factory=dict)
    labels: Mapping[str, Any] = field(default_factory=dict)
    by_position: bool = False
    is_mcmc: bool = False


def is_netcdf(path: FilePath) -> bool:
    return Path(path).suffix.lower() in _NETCDF_SUFFIXES


def opened(given: Any, name: str, widths: Mapping[str, int]) -> list[Arrays]:
    """The arrays in any form of draws: one set, or one for each file.

    `widths` holds the names that are looked for, in lower case, with their values in one draw.
    """
    if _is_path(given) or (isinstance(given, list | tuple) and given and all(map(_is_path, given))):
        paths = [Path(each).expanduser() for each in ([given] if _is_path(given) else given)]
        for path in paths:
            note_input(path)
        if chains := coda_chains(paths):
            return [_chain(file, columns, None) for file, columns in chains]
        return _from_files(paths, widths)
    if isinstance(given, Draws | NamedDraws):
        return [Arrays(name, arrays_in(given), given.chain_lengths)]
    if hasattr(given, "columns"):
        return [_from_table(given, widths)]
    if hasattr(given, "posterior"):
        return [_from_dataset(given.posterior, name, widths, getattr(given, "sample_stats", None))]
    if hasattr(given, "data_vars"):
        return [_from_dataset(given, name, widths)]
    if isinstance(given, Mapping):
        return [Arrays(name, {str(key): each for key, each in given.items() if each is not None})]
    if isinstance(given, tuple) and len(given) == 2:
        return opened(dict(zip(("word", "letters"), given, strict=True)), name, widths)
    raise InputError(
        f"{name} must be a dict of arrays, a pair (words, letters), a Draws, a DataFrame, or "
        f"xarray or ArviZ data, not {type(given).__name__}"
    )


def arrays_in(draws: Draws | NamedDraws) -> dict[str, Any]:
    """The unknowns' values, and any `log_weight` and `log_q`, by name."""
    arrays = {**draws.named, "log_weight": draws.log_weight, "log_q": draws.log_q}
    return {name: each for name, each in arrays.items() if each is not None}


def _is_path(given: Any) -> bool:
    return isinstance(given, str | os.PathLike)


def _chain(name: str, columns: Mapping[str, Any], rows: Any) -> Arrays:
    lengths = (len(next(iter(columns.values()))),)
    return Arrays(name, columns, lengths, rows=rows, by_position=True, is_mcmc=True)


def _from_files(paths: Sequence[Path], widths: Mapping[str, int]) -> list[Arrays]:
    """Measure all the files, then load them. A table is held to the limits of its own reader."""
    found: list[Callable[[], Arrays]] = []
    draws = values = texts = 0
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file")
        is_npz = path.suffix.lower() == ".npz"
        if is_npz or is_netcdf(path):
            sizes = _npz_sizes(path) if is_npz else _netcdf_sizes(path, widths)
            known = (size // widths[key] for key, size in sizes if key in widths)
            draws, values = draws + max(known, default=0), values + sum(size for _, size in sizes)
            found.append(
                partial(_from_npz, path) if is_npz else partial(_from_netcdf, path, widths)
            )
        elif stan := stan_size(path):
            draws, texts = draws + stan[0], texts + prod(stan)
            found.append(partial(_from_stan, path))
        else:
            found.append(partial(_from_table, path, widths))
        name = path.name if len(found) == 1 else f"{paths[0].name} to {path.name}"
        check_draws(name, draws, texts)
        if values > 2 * MAX_DRAWN:
            raise InputError(f"{name}: {values:,} values are over {2 * MAX_DRAWN:,}; thin them")
    return [load() for load in found]


def _from_stan(path: Path) -> Arrays:
    return _chain(path.name, *stan_rows(path))


def _from_table(source: Any, expected: Collection[str]) -> Arrays:
    from miasuite.support.tables.table import read_table

    table = read_table(source, expected=set(expected), has_elements=True)
    arrays = {column: table.frame[column].to_numpy(object) for column in table.frame.columns}
    record = record_beside(Path(source)) if _is_path(source) else {}
    rows = table.frame.index
    return Arrays(
        table.name, arrays, rows=rows, table=table, record=record, by_position=bool(record)
    )


@contextmanager
def _npz(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            yield archive
    except InputError:
        raise
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path.name} is not an .npz file of plain arrays: {error}") from None


def _npz_sizes(path: Path) -> list[tuple[str, int]]:
    """Each array's name in lower case and its number of values, from its header alone."""
    sizes, npy = [], np.lib.format
    with _npz(path) as archive:
        if (size := sum(each.file_size for each in archive.zip.infolist())) > 8 * MAX_DRAWN:
            raise InputError(
                f"{path.name} unpacks to {size:,} bytes, over the limit of {8 * MAX_DRAWN:,}"
            )
        for member in archive.zip.namelist():
            with archive.zip.open(member) as file:
                is_short = npy.read_magic(file) == (1, 0)
                read_header = npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0
                header = read_header(file)
            sizes.append((member.removesuffix(".npy").lower(), prod(header[0])))
    return sizes


def _from_npz(path: Path) -> Arrays:
    with _npz(path) as archive:
        return Arrays(path.name, dict(archive))


@contextmanager
def _netcdf(path: Path) -> Iterator[tuple[Any, Any]]:
    """The draws and any `sample_stats`, of which nothing is loaded yet, not even a coordinate."""
    import xarray as xr

    try:
        # Given a path, xarray would answer from any earlier file of that name that is still open.
        with path.open("rb") as file:
            if file.peek(3).startswith(b"CDF"):
                raise InputError(
                    f"{path.name} is NetCDF-3, which is not read; convert it with nccopy -k nc4, "
                    "or save it with xarray's engine h5netcdf"
                )
            with xr.open_datatree(file, engine="h5netcdf", create_default_indexes=False) as tree:
                if "posterior" not in tree.children and not tree.data_vars:
                    raise KeyError
                draws = tree.children.get("posterior", tree).to_dataset()
                yield draws, tree.children.get("sample_stats")
    except InputError:
        raise
    except (OSError, KeyError, ValueError):
        raise InputError(f"{path.name} is not a NetCDF file with ArviZ's posterior group") from None


def _netcdf_sizes(path: Path, widths: Mapping[str, int]) -> list[tuple[str, int]]:
    with _netcdf(path) as (draws, stats):
        arrays = [*draws.variables.items(), *_numbers_in(stats, widths).items()]
        return [(str(key).lower(), each.size) for key, each in arrays]


def _from_netcdf(path: Path, widths: Mapping[str, int]) -> Arrays:
    with _netcdf(path) as (draws, stats):
        return _from_dataset(draws, path.name, widths, stats)


def _numbers_in(stats: Any, wanted: Collection[str]) -> dict[str, Any]:
    """The arrays in ArviZ's `sample_stats` that are `wanted`, or that may be weights."""
    found = {} if stats is None else stats.data_vars
    return {
        key: each
        for key, each in found.items()
        if key_of(key) in map(key_of, wanted) or is_like_weight(key)
    }


def _from_dataset(dataset: Any, name: str, widths: Mapping[str, int], stats: Any = None) -> Arrays:
    record: dict[str, Any] = {}
    with suppress(KeyError, TypeError, ValueError):  # a file from elsewhere has no record
        record = dict(json.loads(dataset.attrs["miasuite"]))
    if record:
        check_format(record, name)
    variables = {**_numbers_in(stats, widths), **dataset.data_vars}
    if "sample" in dataset.dims:  # as `az.extract` stacks them
        variables |= {key: dataset[key] for key in ("chain", "draw") if key in dataset.coords}
    axes = ("chain", "draw", "sample", ...)
    arrays = {
        str(key): each.transpose(*axes, missing_dims="ignore").compute()
        for key, each in variables.items()
    }
    own = {"word": "word_label", "letters": "letter_label"}
    return Arrays(
        name,
        arrays,
        independent=bool(dataset.attrs.get("independent", 0)),
        is_mcmc="inference_library" in dataset.attrs,
        record=record,
        labels={
            key: dataset[each].to_numpy() for key, each in own.items() if each in dataset.coords
        },
    )
