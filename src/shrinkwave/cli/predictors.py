"""The regression that a table holds: its response and family, its predictors and its complete rows."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from shrinkwave.io.documents import Table
from shrinkwave.io.tables.dates import holds_dates
from shrinkwave.io.tables.roles import find, find_all
from shrinkwave.io.tables.traits import is_row_number

_MOST_LEVELS = 100  # of a text column: one with more, or with a new value in most rows, is a label and no category
_MISSING = {"na", "n/a", "n.a.", "nan", "#n/a", "null", "?", "."}  # "None" and "-" are often true categories
_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_UNNAMED = re.compile(r"column_1|Unnamed: 0(\.\d+)?|\.\.\.1")  # as the reader, pandas and R call a blank header
_IDENTIFIER = re.compile(r"(?i:(.*[ _.])?(id|index|row ?(names?)?))|.*[a-z]I[dD]")


class Variables(NamedTuple):
    """The complete rows. `kinds` says how each predictor was read, and `given` holds the column of each role."""

    X: pd.DataFrame
    given: dict[str, pd.Series]
    family: str
    kinds: dict[str, str]
    notes: list[str]


def variables(
    table: Table,
    roles: dict[str, str | None],
    family: str | None,
    columns: Sequence[str],
    exclude: Sequence[str],
    categorical: Sequence[str],
) -> Variables:
    """Use `columns`, or else all that can be predictors. `roles` has the target, event, offset and weights."""
    frame, event, happened = table.frame, roles["event"], ""
    if event and event not in frame:
        event, _, happened = event.partition("=")
    named = {role: find(frame, name, f"--{role}") for role, name in (roles | {"event": event}).items() if name}
    asked, exact = find_all(frame, columns, "--columns"), find_all(frame, categorical, "--categorical")
    if named["target"] in asked:
        raise ValueError(f"--columns holds the target, {named['target']!r}. Leave it out.")
    barred = {*named.values(), *find_all(frame, exclude, "--exclude")}
    candidates = [name for name in asked or frame if name not in barred]
    kinds = {name: "exact label" if name in exact else _kind(frame[name]) for name in [*candidates, named["target"]]}
    reasons = {name: "" if asked or name in exact else _objection(frame, name, kinds[name]) for name in candidates}
    notes = [f"Left out {name!r}, which {why}. --columns can name it." for name, why in reasons.items() if why]
    used = [name for name, why in reasons.items() if not why]
    if not used:
        raise ValueError(f"No column is left to predict {named['target']!r} from. Name some with --columns.")
    kinds |= {named["event"]: "label"} if happened else {}
    read = {name: as_kind(table, name, kinds.get(name, "number")) for name in [*named.values(), *used]}
    read |= {name: _one_spelling(column, notes) for name, column in read.items() if kinds.get(name) == "label"}
    gaps = pd.DataFrame(read).isna()
    complete = pd.DataFrame(read)[~gaps.any(axis=1)]
    if len(complete) < len(frame):
        cause = f"have missing values, most of them in {gaps.sum().idxmax()!r}"
        if len(complete) < 2:
            raise ValueError(f"Nearly all rows {cause}. Drop such columns with --exclude.")
        notes.append(f"Left out {len(frame) - len(complete)} of {len(frame)} rows, which {cause}.")
    given = {role: complete[name] for role, name in named.items()}
    if happened:
        given["event"] = _is_label(given["event"], happened)
    if family is None:
        family, why = _family(given)
        notes.append(f"The family is {family}, because {why}. --family can name another.")
    _check_family(given, family)
    return Variables(complete[used], given, family, {name: kinds[name] for name in used}, notes)


def as_kind(table: Table, name: str, kind: str) -> pd.Series:
    """A column as a "number", a "date" in days since 1970, a "label" or an "exact label". Blanks are NaN."""
    column = table.frame[name]
    if kind == "number" and column.dtype.kind in "biuf":
        values = column.astype(float)
    else:
        cells = (table.as_typed()[name] if column.dtype.kind in "iuf" else column).dropna().astype(object)
        cells = cells.map(_as_text)
        cells = cells[[cell != "" and (kind == "exact label" or cell.casefold() not in _MISSING) for cell in cells]]
        if kind.endswith("label"):
            return cells.astype(object).reindex(column.index)
        if kind == "date":
            moments = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
            values = (moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
        else:
            values = pd.to_numeric(cells.map(lambda cell: _TRUTHS.get(cell.casefold(), cell)), errors="coerce")
        if values.isna().any():
            row, wanted = values.isna().idxmax(), "dates such as 2024-01-31" if kind == "date" else "numbers"
            raise ValueError(f"{name!r} holds text, {cells[row]!r} in data row {row + 1}, and must hold {wanted}.")
    if (infinite := np.isinf(values)).any():
        raise ValueError(
            f"{name!r} is infinite in data row {infinite.idxmax() + 1}. Correct the cell, or leave it blank."
        )
    return values.astype(float).reindex(column.index)


def spelling_of(label: str) -> str:
    """What labels share if they differ only in case, or in the width of their letters."""
    return unicodedata.normalize("NFKC", label).casefold()


def _as_text(cell: object) -> str:
    text = f"{cell:.15g}" if isinstance(cell, float) else " ".join(str(cell).split())
    return unicodedata.normalize("NFC", text)


def _kind(column: pd.Series) -> str:
    return "number" if column.dtype.kind in "biuf" else "date" if holds_dates(column) else "label"


def _objection(frame: pd.DataFrame, name: str, kind: str) -> str:
    """Why a column is no predictor unless it is asked for, if there is a reason."""
    column = frame[name]
    if 2 * column.count() < len(column):
        return "is mostly blank"
    if kind != "number":
        unique = column.nunique() > min(_MOST_LEVELS, len(column) / 2)
        return "holds dates" if kind == "date" else "holds labels" if unique else ""
    # In a table sorted by its target, a row's number would predict it, also after some rows were dropped.
    values, headed = column.to_numpy(float, na_value=np.nan), "column_2" not in frame
    indexes = (headed and _UNNAMED.fullmatch(name)) or (_IDENTIFIER.fullmatch(name) and column.is_unique)
    return "numbers the rows" if is_row_number(values) or (indexes and (values == np.rint(values)).all()) else ""


def _one_spelling(labels: pd.Series, notes: list[str]) -> pd.Series:
    """The labels, of which those that differ only in case all take their commonest spelling."""
    usual: dict[str, str] = {}
    spellings = {label: usual.setdefault(spelling_of(label), label) for label in labels.value_counts().index}
    if rare := [label for label, spelling in spellings.items() if label != spelling]:
        notes.append(
            f"In {labels.name!r}, labels that differ only in case count as one, such as {rare[0]!r} and "
            f"{spellings[rare[0]]!r}. --categorical keeps them apart."
        )
    return labels.map(spellings).astype(object)


def _is_label(labels: pd.Series, wanted: str) -> pd.Series:
    """1 where a column has this label, and else 0."""
    matches = labels.map(lambda label: spelling_of(label).removesuffix(".0")) == spelling_of(wanted.strip())
    if not matches.any():
        raise ValueError(
            f"--event {labels.name!r} never holds {wanted!r}. Its commonest label is {labels.mode()[0]!r}."
        )
    return matches.astype(float)


def _family(given: dict[str, pd.Series]) -> tuple[str, str]:
    """The family that the target calls for, and why."""
    y = given["target"]
    if "event" in given:
        return "cox", "--event is given"
    if y.nunique() == 2:
        return "binomial", f"{y.name!r} has two values"
    if y.dtype.kind != "f":
        return "multinomial", f"{y.name!r} holds {y.nunique()} labels"
    # Masses in grams and marks out of ten are whole numbers too. Counts reach 0 and have a long upper tail.
    if y.min() >= 0 and (y % 1 == 0).all() and ("offset" in given or (y.min() == 0 and y.skew() > 0.3)):
        return "poisson", f"{y.name!r} holds counts"
    return "gaussian", f"{y.name!r} holds measurements"


def _check_family(given: dict[str, pd.Series], family: str) -> None:
    y = given["target"]
    if (family == "cox") != ("event" in given):
        raise ValueError("--family cox and --event go together: --target is the time, and --event is 1 or 0.")
    if "event" in given and (odd := given["event"][~given["event"].isin([0, 1])]).size:
        raise ValueError(
            f"--event {odd.name!r} holds {odd.iloc[0]:g}. It must be 1 for an event and 0 if censored, "
            f"or else name the event's code, as in --event {odd.name}={odd.iloc[0]:g}."
        )
    if y.dtype.kind != "f" and family not in ("binomial", "multinomial"):
        raise ValueError(f"--target {y.name!r} holds text, and must hold numbers for --family {family}.")
    if y.dtype.kind != "f" and y.nunique() > max(2, len(y) / 2):
        raise ValueError(f"--target {y.name!r} holds text with a new value in most rows, and so holds no classes.")
