"""The elements of a MATLAB file of versions 5 to 7, after MathWorks' "MAT-File Format".

SciPy cannot write back all that it reads, nor tell the size of a nested array before it loads it. Here only the arrays
of numbers are decoded, and every other element stays the bytes that it was.
"""

import math
import struct
import sys
import zlib
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple, TypeAlias

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.source import CUT_SHORT
from shrinkwave.io.variables import as_identifiers

_HEADER = 128  # bytes
_SUBSYSTEM = slice(116, 124)  # where the header points to the data of objects and function handles
_MATRIX, _COMPRESSED = 14, 15
_TYPES = {"i1": 1, "u1": 2, "i2": 3, "u2": 4, "i4": 5, "u4": 6, "f4": 7, "f8": 9, "i8": 12, "u8": 13}
_CLASSES = {"f8": 6, "f4": 7, "i1": 8, "u1": 9, "i2": 10, "u2": 11, "i4": 12, "u4": 13, "i8": 14, "u8": 15}
_TYPE_OF, _CLASS_OF = ({number: name for name, number in table.items()} for table in (_TYPES, _CLASSES))
_HEADING = {1: 3, 2: 5, 3: 6}  # the elements that come before the members of a cell array, a struct and an object
_OPAQUE = 17
_COMPLEX, _GLOBAL, _LOGICAL = 0x800, 0x400, 0x200
_MEMBER_COST = 500  # a cell or a field takes as long to visit as this many numbers take to load


class Element(NamedTuple):
    kind: int
    data: memoryview
    whole: memoryview


Visitor: TypeAlias = Callable[[str, int, Shape, list[Element]], bytes | None]
"""Given an array's name, flags, shape and elements, gives the elements that replace them, or None."""


def arrays(content: bytes, options: ReadOptions) -> tuple[dict[str, Array], list[str]]:
    """Every array of numbers by the name that MATLAB gives it, and the names of everything else."""
    order, found, others = _byte_order(content), {}, []

    def note(name: str, flags: int, shape: Shape, parts: list[Element]) -> None:
        if flags & 0xFF in _CLASS_OF and not flags & _LOGICAL:
            found[name] = flags, shape, parts[3:]
        else:
            others.append(name)

    _rebuilt(content, note, options)
    options.admit(*(shape for _, shape, _ in found.values()))
    values = {}
    for name, (flags, shape, parts) in found.items():
        # Whole doubles are stored as the smallest integers that hold them.
        real, *imaginary = (np.frombuffer(part.data, order + _TYPE_OF[part.kind]) for part in parts)
        real = real.astype(_CLASS_OF[flags & 0xFF])
        values[name] = (real + 1j * imaginary[0].astype(real.dtype) if imaginary else real).reshape(shape, order="F")
    return values, others


def replaced(content: bytes, new: dict[str, Array]) -> bytes:
    """The file with these arrays in the places of their names. Those that have none are added."""
    order, new = _byte_order(content), dict(new)

    def replace(name: str, flags: int, shape: Shape, parts: list[Element]) -> bytes | None:
        if name not in new:
            return None
        values = new.pop(name)
        values = values.reshape(shape) if values.shape == (math.prod(shape),) else values
        return _numbers(values, bytes(parts[2].data), flags & _GLOBAL, order)

    content = _rebuilt(content, replace, ReadOptions(max_values=sys.maxsize))
    added = (_numbers(values, name.encode(), 0, order) for name, values in as_identifiers(new).items())
    return content + b"".join(_element(_MATRIX, each, order) for each in added)


def check(content: bytes) -> None:
    """Raise unless the last variable is whole."""
    list(_elements(memoryview(content)[_HEADER:], _byte_order(content)))


def _byte_order(content: bytes) -> str:
    return "<" if content[_HEADER - 2 : _HEADER] == b"IM" else ">"


def _elements(data: memoryview, order: str) -> Iterator[Element]:
    """The elements that follow one another in these bytes."""
    start = 0
    while start + 8 <= len(data):
        kind, size = struct.unpack_from(order + "II", data, start)
        if kind >> 16:  # up to four bytes share the tag's eight
            kind, size, first, stop = kind & 0xFFFF, kind >> 16, start + 4, start + 8
        else:
            first, stop = start + 8, start + 8 + size + (kind != _COMPRESSED) * (-size % 8)
        if first + size > len(data):
            raise ValueError(CUT_SHORT)
        yield Element(kind, data[first : first + size], data[start:stop])
        start = stop


def _rebuilt(content: bytes, visit: Visitor, options: ReadOptions) -> bytes:
    order, header = _byte_order(content), bytearray(content[:_HEADER])
    pieces: list[bytes | memoryview] = []
    position, unpacked, members = _HEADER, 0, 0

    def walk(data: memoryview, name: str) -> tuple[int, bytes | None]:
        """The length of the array that the data start with, and its new element if anything in it is replaced."""
        nonlocal members
        element = next(_elements(data, order))
        if element.kind != _MATRIX or not element.data:
            return len(element.whole), None
        flags = struct.unpack_from(order + "I", element.data, 8)[0]
        heading = _HEADING.get(flags & 0xFF)
        parts = list(islice(_elements(element.data, order), heading))
        opaque = flags & 0xFF == _OPAQUE
        shape = () if opaque else tuple(np.frombuffer(parts[1].data, order + "i4").tolist())
        name = name or bytes(parts[1 if opaque else 2].data).decode("latin-1")
        if not heading:
            body = name and visit(name, flags, shape, parts)
            return len(element.whole), _element(_MATRIX, body, order) if body else None
        members += math.prod(shape)
        options.admit([members], what="cells and structs", cost=_MEMBER_COST)
        inside: list[bytes | memoryview] = [part.whole for part in parts]
        start = 8 + sum(map(len, inside))
        for label in _members(name, math.prod(shape), parts[3:][-2:], order):
            length, new = walk(data[start:], label)  # some programs give the whole a wrong length, so it is not used
            inside.append(new or data[start : start + length])
            start += length
        changed = any(isinstance(piece, bytes) for piece in inside)
        return start, _element(_MATRIX, b"".join(inside), order) if changed else None

    for element in _elements(memoryview(content)[_HEADER:], order):
        if struct.pack(order + "Q", position) == content[_SUBSYSTEM]:
            header[_SUBSYSTEM] = struct.pack(order + "Q", _HEADER + sum(map(len, pieces)))
        position, variable = position + len(element.whole), element.whole
        if compressed := element.kind == _COMPRESSED:
            size = 8 + struct.unpack(order + "II", zlib.decompressobj().decompress(element.data, 8))[1]
            options.admit_packed(unpacked := unpacked + size, len(content))
            variable = memoryview(zlib.decompressobj().decompress(element.data, size))
        _, new = walk(variable, "")
        pieces.append(_element(_COMPRESSED, zlib.compress(new), order) if new and compressed else new or element.whole)
    return b"".join([header, *pieces])


def _members(name: str, count: int, described: list[Element], order: str) -> list[str]:
    """What MATLAB calls the members of a cell array, or of a struct whose fields these elements describe."""
    if not described:
        return [f"{name}{{{at + 1}}}" for at in range(count)]
    width = struct.unpack(order + "i", described[0].data)[0]
    fields = [field.split(b"\0")[0].decode("latin-1") for field in np.frombuffer(described[1].data, f"S{width or 1}")]
    return [f"{name}{f'({at + 1})' * (count > 1)}.{field}" for at in range(count) for field in fields]


def _numbers(values: Array, name: bytes, flags: int, order: str) -> bytes:
    """The elements of an array of numbers. A vector is a column."""
    halves = [values.real, values.imag] if values.dtype.kind == "c" else [values]
    code, shape = halves[0].dtype.str[1:], values.shape + (1,) * (2 - values.ndim)
    parts = [
        (_TYPES["u4"], struct.pack(order + "II", flags | _COMPLEX * (len(halves) - 1) | _CLASSES[code], 0)),
        (_TYPES["i4"], np.array(shape, order + "i4").tobytes()),
        (_TYPES["i1"], name),
        *((_TYPES[code], half.astype(order + code).tobytes("F")) for half in halves),
    ]
    return b"".join(_element(kind, data, order) for kind, data in parts)


def _element(kind: int, data: bytes, order: str) -> bytes:
    return struct.pack(order + "II", kind, len(data)) + data + bytes((kind != _COMPRESSED) * (-len(data) % 8))
