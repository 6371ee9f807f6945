"""Which extra of the package holds each optional library."""

from collections.abc import Iterator
from contextlib import contextmanager

_EXTRAS = {
    "astropy": "fits",
    "dask": "dask",
    "distributed": "dask",
    "edfio": "edf",
    "h5py": "hdf5",
    "lasio": "las",
    "netCDF4": "netcdf",
    "nibabel": "nifti",
    "nmrglue": "jcamp",
    "pyabf": "abf",
    "pyarrow": "parquet",
    "pydicom": "dicom",
    "xarray": "xarray",
    "zarr": "zarr",
}


@contextmanager
def naming_extras(feature: str = "") -> Iterator[None]:
    """Say which extra to install when the block needs an optional library that is missing.

    A `feature` with an extra of its own is advised that one, since it brings all that the feature needs.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        library = (error.name or "").partition(".")[0]
        if library not in _EXTRAS:
            raise
        extra = feature if feature in _EXTRAS.values() else _EXTRAS[library]
        advice = f"This needs {library}, which is not installed: pip install 'shrinkwave[{extra}]'"
        raise ModuleNotFoundError(advice, name=library) from error
