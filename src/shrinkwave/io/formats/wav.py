"""WAV sound. Every chunk but the samples, such as a recorder's time code and markers, is copied."""

import struct
from pathlib import Path
from typing import Literal

from shrinkwave.io.documents import Document, Grid
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.sounds import encode, read_sound
from shrinkwave.io.source import CUT_SHORT, Source, dropped

_LAYOUT = (b"ds64", b"fmt ", b"fact", b"data", b"PEAK", b"JUNK", b"PAD ")
_DIGESTS = (b"levl", b"MD5 ")  # of the former samples
_UNKNOWN = 0xFFFFFFFF  # the size of a chunk that is too long to say it, or that went down a pipe
_STREAMED = (_UNKNOWN, 0x7FFFFFFF, 0x7FFFF000, 0x80000000)
_EXTENSIBLE, _CHANNEL_MASK = b"\xfe\xff", slice(20, 24)


def read(path: Path, options: ReadOptions) -> Grid:
    chunks, _ = _chunks(path.read_bytes())
    return read_sound(
        path, options, [f"the {name.decode().strip()} chunk" for name, _ in chunks if name not in _LAYOUT]
    )


def write(document: Document, path: Path) -> None:
    path.write_bytes(encode(document, "WAV"))


def patch(grid: Grid, source: Source, path: Path) -> list[str]:
    content = source.content
    (chunks, tail), order = _chunks(content), _byte_order(content)
    new = dict(_chunks(encode(grid, "WAV" if order == "big" else grid.metadata["sound"][0], order.upper()))[0])
    former = dict(chunks)[b"fmt "]
    if _encoding(former) == _encoding(new[b"fmt "]):
        del new[b"fmt "]
    elif new[b"fmt "][:4] == former[:4] and former[:2] == _EXTENSIBLE:
        new[b"fmt "] = memoryview(bytearray(new[b"fmt "]))
        new[b"fmt "][_CHANNEL_MASK] = former[_CHANNEL_MASK]
    kept = [
        (name, new.get(name, body) if name in _LAYOUT[:5] else body) for name, body in chunks if name not in _DIGESTS
    ]
    total, long = 4 + sum(8 + len(body) + len(body) % 2 for _, body in kept), b"ds64" in new
    with path.open("wb") as file:
        file.write(content[:4] + (_UNKNOWN if long else total).to_bytes(4, order) + b"WAVE")
        for name, body in kept:
            file.write(name + (_UNKNOWN if long and name == b"data" else len(body)).to_bytes(4, order))
            file.writelines([struct.pack("<Q", total), body[8:]] if name == b"ds64" else [body, bytes(len(body) % 2)])
        file.write(tail)
    return dropped([f"the {name.decode().strip()} chunk" for name, _ in chunks if name in _DIGESTS])


def _encoding(fmt: memoryview) -> tuple[memoryview, memoryview]:
    """What a format chunk says of the codec, and of the channels, the rate and the depth."""
    return fmt[24:26] if fmt[:2] == _EXTENSIBLE else fmt[:2], fmt[2:16]


def _byte_order(content: bytes) -> Literal["big", "little"]:
    return "big" if content.startswith(b"RIFX") else "little"


def _chunks(content: bytes) -> tuple[list[tuple[bytes, memoryview]], bytes]:
    """The chunks by their names, and whatever follows them."""
    if content[8:12] != b"WAVE":
        raise OSError("it does not start as one")
    chunks: list[tuple[bytes, memoryview]] = []
    start, order = 12, _byte_order(content)
    declared = 8 + int.from_bytes(content[4:8], order)
    while len(name := content[start : start + 4]) == 4 and name.isascii() and name.decode().isprintable():
        size = int.from_bytes(content[start + 4 : start + 8], order)
        if name == b"ds64":
            declared = 8 + int.from_bytes(content[start + 8 : start + 16], order)
        if name == b"data" and size in _STREAMED:
            size = int.from_bytes(dict(chunks).get(b"ds64", b"")[8:16], order) or len(content) - start - 8
        if start + 8 + size > len(content):
            if name == b"data" or start < declared:
                raise ValueError(CUT_SHORT)
            break
        chunks.append((name, memoryview(content)[start + 8 : start + 8 + size]))
        start += 8 + size + size % 2
    return chunks, content[start:]
