"""The one place that knows how ArviZ 0.23 and ArviZ 1 differ for draws."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from miasuite.support.files import note_input
from miasuite.support.output import FilePath

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing", FutureWarning)
    import arviz as az
    import xarray as xr

__all__ = ["az", "load_netcdf", "netcdf_bytes", "to_arviz", "without_jit"]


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
    """ArviZ 0.23 would compile its variance anew in every process, to save microseconds."""
    switch = getattr(az, "Numba", None)
    was_on = switch is not None and switch.numba_flag
    if switch is not None:
        switch.numba_flag = False
    try:
        yield
    finally:
        if switch is not None:
            switch.numba_flag = was_on
