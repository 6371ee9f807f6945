"""FLAC sound. Its tags, pictures and cue sheet are blocks before the samples, which are copied."""

from pathlib import Path

from shrinkwave.io.documents import Document, Grid
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.sounds import encode, read_sound
from shrinkwave.io.source import CUT_SHORT, Source, dropped

_STREAM_INFO, _SEEK_TABLE, _LAST = 0, 3, 0x80
_EXTRAS = {
    2: "an application's block",
    4: "the tags other than title, artist and the like",
    5: "the cue sheet",
    6: "a picture",
}


def read(path: Path, options: ReadOptions) -> Grid:
    _, blocks, _ = _split(path.read_bytes())
    return read_sound(path, options, [_EXTRAS[kind] for kind, body in blocks if kind in _EXTRAS and any(body[-4:])])


def write(document: Document, path: Path) -> None:
    path.write_bytes(encode(document, "FLAC"))


def patch(grid: Grid, source: Source, path: Path) -> list[str]:
    opening, former, _ = _split(source.content)
    _, (info, *_), frames = _split(encode(grid, "FLAC"))
    blocks = [info, *(block for block in former if block[0] not in (_STREAM_INFO, _SEEK_TABLE))]
    with path.open("wb") as file:
        file.write(opening)
        for count, (kind, body) in enumerate(blocks, 1):
            file.write(bytes([kind | _LAST * (count == len(blocks))]) + len(body).to_bytes(3) + body)
        file.write(frames)
    return dropped(["the seek table, which players do without" for kind, _ in former if kind == _SEEK_TABLE])


def _split(content: bytes) -> tuple[bytes, list[tuple[int, bytes]], bytes]:
    """The signature with any ID3 tag before it, the blocks by their kind, and the samples."""
    start = opening = content.index(b"fLaC") + 4
    blocks, last = [], False
    while not last:
        stop = start + 4 + int.from_bytes(content[start + 1 : start + 4])
        if stop > len(content):
            raise ValueError(CUT_SHORT)
        blocks.append((content[start] & ~_LAST, content[start + 4 : stop]))
        start, last = stop, content[start] >= _LAST
    return content[:opening], blocks, content[start:]
