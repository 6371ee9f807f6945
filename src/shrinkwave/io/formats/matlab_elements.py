"""The elements of a MATLAB file of versions 5 to 7, after MathWorks' "MAT-File Format".

SciPy cannot write back all that it reads, nor tell the size of a nested array before it loads it. Here only the arrays
of numbers are decoded, and every other element stays the bytes that it was.
"""

import math
import struct
import sys
import zlib
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.source import CUT_SHORT
from shrinkwave.io.variables import as_identifiers

HEADER = 128  # bytes
_SUBSYSTEM = slice(116, 124)  # where the header points to the data of objects and function handles
_MATRIX, _COMPRESSED = 14, 15
_TYPES = {"i1": 1, "u1": 2, "i2": 3, "u2": 4, "i4": 5, "u4": 6, "f4": 7, "f8": 9, "i8": 12, "u8": 13}
_CLASSES = {"f8": 6, "f4": 7, "i1": 8, "u1": 9, "i2": 10, "u2": 11, "i4": 12, "u4": 13, "i8": 14, "u8": 15}
_TYPE_OF, _CLASS_OF = ({number: name for name, number in table.items()} for table in (_TYPES, _CLASSES))
_CELL, _STRUCT, _OBJECT, _OPAQUE = 1, 2, 3, 17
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
    order, found, others = byte_order(content), {}, []

    def note(name: str, flags: int, shape: Shape, parts: list[Element]) -> None:
        if flags & 0xFF in _CLASS_OF and not flags & _LOGICAL:
            found[name] = flags, shape, parts[3:]
        else:
            others.append(name)

    _rebuilt(content, note, options)
    options.admit(*(shape for _, shape, _ in found.values()))
    values = {}
    for name, (
        flags,
        shape,
        parts,
    ) in found.items():  # whole doubles are stored as the smallest integers that hold them
        real, *imaginary = (np.frombuffer(part.data, order + _TYPE_OF[part.kind]) for part in parts)
        real = real.astype(_CLASS_OF[flags & 0xFF])
        values[name] = (real + 1j * imaginary[0].astype(real.dtype) if imaginary else real).reshape(shape, order="F")
    return values, others


def replaced(content: bytes, new: dict[str, Array]) -> bytes:
    """The file with these arrays in the places of their names. Those that have none are added."""
    order, new = byte_order(content), dict(new)

    def replace(name: str, flags: int, shape: Shape, parts: list[Element]) -> bytes | None:
        if name not in new:
            return None
        values = new.pop(name)
        values = values.reshape(shape) if values.shape == (math.prod(shape),) else values
        return _numbers(values, bytes(parts[2].data), flags & _GLOBAL, order)

    content = _rebuilt(content, replace, ReadOptions(max_values=sys.maxsize))
    added = (_numbers(values, name.encode(), 0, order) for name, values in as_identifiers(new).items())
    return content + b"".join(_element(_MATRIX, each, order) for each in added)


def byte_order(content: bytes) -> str:
    return "<" if content[HEADER - 2 : HEADER] == b"IM" else ">"


def elements(data: memoryview, order: str) -> list[Element]:
    """The elements that follow one another in these bytes."""
    found, start = [], 0
    while start + 8 <= len(data):
        kind, size = struct.unpack_from(order + "II", data, start)
        if kind >> 16:  # up to four bytes share the tag's eight
            kind, size, first, stop = kind & 0xFFFF, kind >> 16, start + 4, start + 8
        else:
            first, stop = start + 8, start + 8 + size + (kind != _COMPRESSED) * (-size % 8)
        if first + size > len(data):
            raise ValueError(CUT_SHORT)
        found.append(Element(kind, data[first : first + size], data[start:stop]))
        start = stop
    return found


def _rebuilt(content: bytes, visit: Visitor, options: ReadOptions) -> bytes:
    order, header = byte_order(content), bytearray(content[:HEADER])
    pieces: list[bytes | memoryview] = []
    position, unpacked, members = HEADER, 0, 0

    def walk(element: Element, name: str | None) -> bytes | None:
        nonlocal members
        if not element.data:
            return None
        flags, _, _, length = struct.unpack_from(order + "8xIIII", element.data)
        kind = flags & 0xFF
        shape = () if kind == _OPAQUE else struct.unpack_from(f"{order}{length // 4}i", element.data, 24)
        members += math.prod(shape) if kind in (_CELL, _STRUCT, _OBJECT) else 0
        options.admit([members], what="cells and structs", cost=_MEMBER_COST)
        parts = elements(element.data, order)
        name = name or bytes(parts[2 if shape else 1].data).decode("latin-1")
        if kind not in (_CELL, _STRUCT, _OBJECT):
            return visit(name, flags, shape, parts) if name else None
        first = {_CELL: 3, _STRUCT: 5, _OBJECT: 6}[kind]
        labels = _members(name, math.prod(shape), None if kind == _CELL else parts[first - 2 : first], order)
        new = [walk(part, label) for part, label in zip(parts[first:], labels, strict=True)]
        if not any(new):
            return None
        pairs = zip([None] * first + new, parts, strict=True)
        return b"".join(_element(_MATRIX, body, order) if body else part.whole for body, part in pairs)

    for element in elements(memoryview(content)[HEADER:], order):
        if struct.pack(order + "Q", position) == content[_SUBSYSTEM]:
            header[_SUBSYSTEM] = struct.pack(order + "Q", HEADER + sum(map(len, pieces)))
        position, variable = position + len(element.whole), element
        if element.kind == _COMPRESSED:
            size = 8 + struct.unpack(order + "II", zlib.decompressobj().decompress(element.data, 8))[1]
            options.admit_packed(unpacked := unpacked + size, len(content))
            (variable,) = elements(memoryview(zlib.decompressobj().decompress(element.data, size)), order)
        if body := variable.kind == _MATRIX and walk(variable, None):
            body = _element(_MATRIX, body, order)
        pieces.append(
            _element(_COMPRESSED, zlib.compress(body), order)
            if body and variable is not element
            else body or element.whole
        )
    return b"".join([header, *pieces])


def _members(name: str, count: int, described: list[Element] | None, order: str) -> list[str]:
    """What MATLAB calls the members of a cell array, or of a struct whose fields these elements describe."""
    if described is None:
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
