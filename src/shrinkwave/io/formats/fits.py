"""FITS images, cubes and tables. New values go into the file's own bytes, and every other card and HDU stays."""

import io
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits
from astropy.utils.exceptions import AstropyUserWarning

from shrinkwave._types import Array
from shrinkwave.io.convert import from_fields, stored, to_grid
from shrinkwave.io.documents import Document, Grid, Table
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.source import CUT_SHORT, Source
from shrinkwave.io.storage import Codes, as_codes, pack, unpack
from shrinkwave.io.variables import as_identifiers, as_records, as_variables

_SCALING = ("BSCALE", "BZERO", "BLANK")
_BLOCK = 2880  # bytes, of which a header and its data each fill a whole number


def read(path: Path, options: ReadOptions) -> Document:
    with _open(path) as hdus:
        shapes = [_shape(hdu) for hdu in hdus]
        options.admit(*shapes)
        check(path)
        filled = [index for index, shape in enumerate(shapes) if shape and all(shape)]
        if not filled:
            raise ValueError("It holds no image and no table.")
        names = [hdu.name or str(index) for index, hdu in enumerate(hdus)]
        index = filled[0] if not options.select else _selected(names, filled, options)
        notes = [f"Read the HDU {names[index]}. --select chooses another."] * (len(filled) > 1 and not options.select)
        document = _image(hdus[index]) if hdus[index].is_image else _table(hdus[index])
    others = [f"the HDU {names[other]}" for other in filled if other != index]
    metadata = {"hdu": index, "extras": ["the header's cards", *others, *document.metadata.get("extras", ())]}
    return replace(document, notes=(*notes, *document.notes), metadata=metadata)


def write(document: Document, path: Path) -> None:
    if isinstance(document, Table):
        hdus = [fits.PrimaryHDU(), fits.BinTableHDU(as_records(as_identifiers(as_variables(document))))]
    elif (values := np.asarray(stored(to_grid(document)))).dtype.kind == "c":
        raise ValueError("A FITS image cannot hold complex values. Write .npy or .mat.")
    else:
        hdus = [fits.PrimaryHDU(values.astype(np.uint8) if values.dtype == bool else values)]
    if "history" in document.metadata:
        hdus[-1].header.add_history(document.metadata["history"])
    fits.HDUList(hdus).writeto(path)


def patch(document: Table | Grid, source: Source, path: Path) -> None:
    content, index = source.content, document.metadata["hdu"]
    with _open(io.BytesIO(content)) as hdus:
        hdu, place = hdus[index], hdus[index].fileinfo()
        start, middle, stop = place["hdrLoc"], place["datLoc"], place["datLoc"] + place["datSpan"]
        header = fits.Header.fromstring(content[start:middle])
        signed, summed = "CHECKSUM" in header, "DATASUM" in header
        if isinstance(document, Table):
            data = _refilled_table(hdu, header, content[middle : middle + hdu.size], source.changes(document))
        else:
            header, data = _refilled_image(hdu, header, document)
    data += (b" " if isinstance(hdu, fits.TableHDU) else b"\0") * (-len(data) % _BLOCK)
    if "history" in document.metadata:
        header.add_history(document.metadata["history"])
    if signed or summed:
        with _open(
            io.BytesIO(content[:start] + header.tostring().encode() + data), disable_image_compression=True
        ) as new:
            new[index].add_checksum() if signed else new[index].add_datasum()
            header = new[index].header
    with path.open("wb") as file:
        file.writelines([content[:start], header.tostring().encode(), data, content[stop:]])


def check(path: Path) -> None:
    with _open(path, disable_image_compression=True) as hdus, path.open("rb") as file:
        place = hdus[-1].fileinfo()
        file.seek(place["datLoc"] + place["datSpan"])
        if place["datLoc"] + hdus[-1].size > path.stat().st_size or file.read(1) == b"X":  # of an unfinished XTENSION
            raise ValueError(CUT_SHORT)


def _open(file: Path | io.BytesIO, **options: bool) -> Any:
    with warnings.catch_warnings(action="ignore", category=AstropyUserWarning):  # `check` says it more plainly
        return fits.open(file, memmap=False, lazy_load_hdus=False, do_not_scale_image_data=True, **options)


def _shape(hdu: Any) -> tuple[int, ...]:
    if isinstance(hdu, fits.BinTableHDU | fits.TableHDU) and not hdu.is_image:
        return hdu.header["NAXIS2"], max(hdu.header["TFIELDS"], hdu.header["NAXIS1"] // 8)
    return tuple(hdu.shape) if getattr(hdu, "is_image", False) else ()


def _selected(names: list[str], filled: list[int], options: ReadOptions) -> int:
    """HDUs are numbered from 0, and named in any case."""
    for index in filled:
        if str(options.select).upper() in (names[index].upper(), str(index)):
            return index
    listed = ", ".join(f"{index} ({names[index]})" for index in filled)
    raise ValueError(f"--select {options.select!r} names no HDU with data. There are: {listed}.")


def _image_storage(hdu: Any) -> tuple[float, float, Codes]:
    codes = as_codes(hdu.data.dtype, [hdu.header.get("BLANK")]) if hdu.data.dtype.kind != "f" else ()
    return hdu.header.get("BSCALE", 1), hdu.header.get("BZERO", 0), codes


def _image(hdu: Any) -> Grid:
    values, storage = unpack(hdu.data, *_image_storage(hdu)), _image_storage(hdu)
    exact = storage == (1, 0, ()) or (values.dtype.kind == "u" and not storage[2])
    return Grid(values, dtype=values.dtype if exact else None)


def _refilled_image(hdu: Any, header: Any, grid: Grid) -> tuple[Any, bytes]:
    """The values in the HDU's own type and scale, unless the grid asks for another type."""
    former = _image(hdu).dtype
    same = grid.dtype is None or (former is not None and grid.dtype == former)
    raw = pack(grid.values, hdu.data, *_image_storage(hdu)) if same else stored(grid)
    if same and not isinstance(hdu, fits.CompImageHDU):
        return header, raw.tobytes()
    scaling = {key: hdu.header.pop(key) for key in _SCALING if key in hdu.header}
    hdu.data = raw
    hdu.header.update(scaling if same else {})
    if isinstance(hdu, fits.CompImageHDU) and raw.dtype.kind == "f":  # else it rounds them, and dithers
        hdu.compression_type, hdu.quantize_level = "GZIP_2", 0
    hdus = fits.HDUList([hdu] if isinstance(hdu, fits.PrimaryHDU) else [fits.PrimaryHDU(), hdu])
    hdus.writeto(file := io.BytesIO(), output_verify="silentfix+ignore")
    file.seek(_BLOCK * (len(hdus) - 1))
    return fits.Header.fromfile(file), file.read()


def _column(hdu: Any, column: Any) -> tuple[Array, float, float, Codes]:
    """A column's stored numbers, their scale and zero, and its TNULL, which is a stored number too."""
    raw, scale, zero = np.asarray(hdu.data)[column.name], column.bscale or 1, column.bzero or 0
    if isinstance(hdu, fits.TableHDU):
        text = np.char.replace(np.char.strip(raw), b"D", b"E")
        null = (text == b"") | (np.char.strip(raw) == str(column.null).strip().encode())
        implied = 10.0 ** np.where(np.char.find(text, b".") < 0, column.format.precision or 0, 0)
        return np.where(null, b"nan", text).astype(float) / implied, scale, zero, ()
    declared = [column.null] * isinstance(column.null, int)  # some programs write it unscaled, out of the type's range
    return raw, scale, zero, as_codes(raw.dtype, declared) or as_codes(raw.dtype, [null - zero for null in declared])


def _table(hdu: Any) -> Table:
    fields = {}
    for column in hdu.columns:
        if column.format.format in "PQ":  # arrays of varying length
            fields[column.name] = np.empty(0)
        elif column.format.format == "A":
            fields[column.name] = np.char.rstrip(np.asarray(hdu.data[column.name]))
        elif column.format.format in "LX":
            fields[column.name] = np.asarray(hdu.data[column.name])
        else:
            raw, scale, zero, codes = _column(hdu, column)
            fields[column.name] = np.ma.array(unpack(raw, scale, zero), mask=np.isin(raw, codes))
    return from_fields(fields, len(hdu.data))


def _refilled_table(hdu: Any, header: Any, data: bytes, changes: dict[str, Any]) -> bytes:
    """Plain whole numbers become doubles. With a scale or a TNULL, or in an ASCII table, they keep their form."""
    size, layout = header["NAXIS1"] * header["NAXIS2"], hdu.data.dtype
    rows = np.frombuffer(data, np.uint8, size).reshape(header["NAXIS2"], -1)
    pieces, done = [], 0
    for name in sorted(changes, key=lambda name: layout.fields[name][1]):
        column, (dtype, start) = hdu.columns[name], layout.fields[name][:2]
        raw, scale, zero, codes = _column(hdu, column)
        if raw.dtype.kind in "iu" and (scale, zero, codes) == (1, 0, ()):
            raw, key = raw.astype(">f8"), f"TFORM{hdu.columns.names.index(name) + 1}"
            header[key] = header[key].strip()[:-1] + "D"
        values = changes[name].to_numpy(complex if raw.dtype.kind == "c" else float, na_value=np.nan)
        new = pack(values, raw, scale, zero, codes)
        if isinstance(hdu, fits.TableHDU):
            cells = np.ascontiguousarray(rows[:, start : start + dtype.itemsize]).view(dtype).ravel()
            changed = (new != raw) & ~np.isnan(new)
            new = np.array([_spelled(*cell, column) for cell in zip(new, changed, cells, strict=True)], dtype)
        pieces += [rows[:, done:start], np.ascontiguousarray(new).view(np.uint8).reshape(len(rows), -1)]
        done = start + dtype.itemsize
    rows = np.hstack([*pieces, rows[:, done:]])
    header["NAXIS1"] = rows.shape[1]
    if "THEAP" in header:
        header["THEAP"] += rows.size - size
    return rows.tobytes() + data[size:]


def _spelled(value: float, changed: bool, former: bytes, column: Any) -> bytes:
    """A cell of an ASCII table, with as many digits as fit. One that cannot be spelled stays as it was."""
    width, form = column.format.width, column.format.format
    forms = [".0f"] if form == "I" else [f"#.{digits}{form.replace('D', 'E')}" for digits in range(17, -1, -1)]
    spellings = (format(value, each) for each in forms if changed)
    fitting = (text for text in spellings if len(text) <= width and text != str(column.null).strip())
    return next((text.rjust(width).encode() for text in fitting), former)
