"""HDF5 files."""

import h5py

from shrinkwave._types import Array


def datasets(file: h5py.File) -> dict[str, h5py.Dataset]:
    """The datasets whose values are in this file. Writing to any other would change another file."""
    places: list[str] = []
    file.visit(places.append)
    nodes = {place: node for place in places if isinstance(node := file[place], h5py.Dataset)}
    return {place: node for place, node in nodes.items() if node.shape and not (node.is_virtual or node.external)}


def store(file: h5py.File, place: str, values: Array) -> None:
    """Write into a dataset, or make it anew with its attributes and compression if the values do not fit it."""
    former = file.get(place)
    if former is not None and (former.shape, former.dtype.newbyteorder("=")) == (
        values.shape,
        values.dtype.newbyteorder("="),
    ):
        former[...] = values
        return
    file.pop(place, None)
    if former is not None and former.shape == values.shape:
        file.create_dataset_like(place, former, dtype=values.dtype, data=values, fillvalue=None, scaleoffset=None)
    else:
        file[place] = values
    file[place].attrs.update({} if former is None else former.attrs)
