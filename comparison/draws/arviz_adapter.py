"""The one place that knows how ArviZ 0.23 and ArviZ 1 differ for draws."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from miasuite.support.arrays import Floats
from miasuite.support.files import note_input
from miasuite.support.output import FilePath

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing", FutureWarning)
    import arviz as az
    import xarray as xr

__all__ = ["az", "load_netcdf", "netcdf_bytes", "pareto_k", "to_arviz", "without_jit"]


def to_arviz(
    posterior: Mapping[str, Any],
    coords: Mapping[str, Any] | None = None,
    dims: Mapping[str, list[str]] | None = None,
    attrs: Mapping[str, Any] | None = None,
) -> Any:
    """Arrays of shape (chain, draw, ...) as an InferenceData on ArviZ 0.23, or a DataTree on 1."""
    variables = {
        name: (["chain", "draw", *(dims or {}).get(name, [])], values)
        for name, values in posterior.items()
    }
    dataset = xr.Dataset(variables, coords=coords, attrs=attrs)
    dataset = dataset.assign_coords(
        {axis: range(dataset.sizes[axis]) for axis in ("chain", "draw")}
    )
    if az.__version__.startswith("0."):
        return az.InferenceData(posterior=dataset)
    return xr.DataTree.from_dict({"posterior": dataset})


def netcdf_bytes(data: Any) -> bytes:
    """ArviZ data as the content of a file. Integers, such as draws' indices, are compressed."""
    tree = data if isinstance(data, xr.DataTree) else data.to_datatree()
    encoding = {
        node.path: {
            name: {"zlib": True, "complevel": 1}
            for name, values in node.data_vars.items()
            if values.dtype.kind in "iu" and values.ndim and values.size
        }
        for node in tree.subtree
    }
    # In memory first: HDF5 crashes the process when a write of its own fails, as on a full disk.
    return bytes(tree.to_netcdf(engine="h5netcdf", encoding=encoding))


def load_netcdf(path: FilePath) -> Any:
    """ArviZ data, all in memory, as the file holds it now."""
    note_input(path)
    # Given a path, xarray would answer from any earlier file of that name that is still open.
    with Path(path).open("rb") as file, xr.open_datatree(file, engine="h5netcdf") as opened:
        tree = opened.load()
    return az.InferenceData.from_datatree(tree) if az.__version__.startswith("0.") else tree


@contextmanager
def without_jit() -> Iterator[None]:
    """Turn off Numba in ArviZ 0.23, which would compile anew in every process to save little."""
    switch = getattr(az, "Numba", None)
    was_on = switch is not None and switch.numba_flag
    if switch is not None:
        switch.numba_flag = False
    try:
        yield
    finally:
        if switch is not None:
            switch.numba_flag = was_on


def pareto_k(log_weights: Floats) -> float | None:
    """Pareto k of the weights' tail. None if it is tied, which ArviZ 1 refuses and 0.23 calls
    infinite."""
    with warnings.catch_warnings(), np.errstate(all="ignore"), without_jit():
        warnings.simplefilter("ignore")
        if az.__version__.startswith("0."):
            k = float(az.psislw(log_weights)[1])
        else:
            from arviz_stats.base import array_stats

            try:
                k = float(array_stats.psislw(-log_weights)[1])  # it takes log likelihoods
            except ValueError:
                return None
    return k if np.isfinite(k) else None
