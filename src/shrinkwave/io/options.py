"""What a user may tell a reader, where a file does not speak for itself."""

import codecs
import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from shrinkwave.io.tables.names import without_unit

MAX_VALUES = 500_000_000  # 4 GB as doubles: above any camera's frame, and below what a false header could ask for
_SWELLING = 100  # noisy data pack to a half or a tenth, and a volume that is mostly background to a fiftieth
_LISTED = 20  # names that a message spells out
_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `shrinkwave.io.read`."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    skip_rows: int = 0
    header: bool | None = None
    na: Sequence[str] = ()
    select: str | None = None
    max_values: int = MAX_VALUES

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal {self.decimal!r} must be '.' or ','.")
        if self.separator is not None and len(self.mark) != 1:
            raise ValueError(f"--separator {self.separator!r} must be one character, 'tab' or 'space'.")
        try:
            codecs.lookup(self.encodings[0])
        except LookupError:
            raise ValueError(f"--encoding {self.encoding!r} is unknown. Use a name such as cp1251 or gbk.") from None

    @property
    def mark(self) -> str:
        """The separator's character, or nothing."""
        return _SEPARATORS.get(self.separator or "", self.separator or "")

    @property
    def encodings(self) -> list[str]:
        """In the order to try them. A detector would take a header's lone ``°`` or ``µ`` for Thai or Chinese."""
        return [self.encoding or "utf-8", "cp1252", "latin-1"]

    def admit(self, *shapes: Sequence[int], what: str = "values", cost: int = 1) -> None:
        """Refuse a file whose declared arrays are past the limit. Readers call it before they take the memory.

        Things that take far more time or memory than a number does each count as `cost` values.
        """
        count = sum(math.prod(map(int, shape)) for shape in shapes)
        if count * cost > self.max_values:
            worth = f", which count as {cost} values each" * (cost > 1)
            raise ValueError(
                f"It declares {count:,} {what}{worth}, and the limit is {self.max_values:,}. "
                "Raise --max-values if memory allows, or save the data as Zarr in large chunks, to be read in pieces."
            )

    def admit_packed(self, unpacked: int, packed: int) -> None:
        """Refuse compressed bytes that swell past the limit, or to a large size by far more than measurements do."""
        self.admit([unpacked // 8])
        if unpacked > max(_SWELLING * packed, max(self.max_values, MAX_VALUES) // 4):
            raise ValueError(
                f"Its {packed:,} bytes unpack to {unpacked:,} or more, and the limit is {_SWELLING} times as many. "
                f"If that is real data, raise --max-values from {self.max_values:,} to 4 times the unpacked bytes."
            )

    def pick(self, names: Iterable[str], what: str) -> str:
        """The one of the names that --select gives."""
        return find(names, str(self.select), "--select", what)


def find(names: Iterable[str], wanted: str, option: str, what: str = "column") -> str:
    """One of the names, given with or without its unit and in any case, or by its position from 1."""
    names, word = list(names), str(wanted).strip().lower()
    alike = [name for name in names if word in (name.lower(), without_unit(name).lower())]
    if wanted in names or len(alike) == 1:
        return wanted if wanted in names else alike[0]
    if word.isdecimal() and 0 < int(word) <= len(names):
        return names[int(word) - 1]
    listed = ", ".join(map(repr, names[:_LISTED])) + ", ..." * (len(names) > _LISTED)
    raise ValueError(f"{option} {wanted!r} names no one {what}. There are: {listed}.")


def find_all(names: Collection[str], wanted: Sequence[str], option: str, what: str = "column") -> list[str]:
    """The names in the values of a repeated option. Commas separate them, unless they are part of one."""
    whole = {*names, *map(without_unit, names)}
    parts = [part for text in map(str, wanted) for part in ([text] if text in whole else text.split(","))]
    return list(dict.fromkeys(find(names, part, option, what) for part in parts))
