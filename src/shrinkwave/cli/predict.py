"""`shrinkwave predict`"""

import json
import re
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from shrinkwave.cli import reading
from shrinkwave.cli.errors import tell

if TYPE_CHECKING:
    from shrinkwave.io import Table

FORMAT, VERSION = "shrinkwave regression", 1


def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model that `regress -o model.json` saved.")],
    data: Annotated[Path, Argument(metavar="TABLE", help="A table with the model's predictors.")],
    output: Annotated[Path | None, Option("--output", "-o", metavar="PATH", help="Save the table.")] = None,
    force: Annotated[bool, Option("--force", "-f", help="Replace an existing file.")] = False,
    format: reading.Format = None,
    encoding: reading.Encoding = None,
    separator: reading.Separator = None,
    decimal: reading.Decimal = None,
    skip_rows: reading.SkipRows = 0,
    header: reading.Header = None,
    na: reading.Na = None,
    select: reading.Select = None,
    max_values: reading.MaxValues = None,
) -> None:
    """Apply a saved regression model to a table, and print the table with its predictions.

    They are means, classes with their probabilities, or relative hazards with their logarithms.

    \b
    Example:
      shrinkwave predict model.json new.csv -o predicted.csv
    """
    from shrinkwave import io
    from shrinkwave.io.tables.names import unique

    saved = _load(model)
    table = read_rows(data, format, encoding, separator, decimal, skip_rows, header, na, select, max_values)
    try:
        added = _predictions(saved, table)
    except (KeyError, IndexError, AttributeError, TypeError) as error:
        raise ValueError(f"{model} is damaged ({error!r}). Save it again with `shrinkwave regress`.") from None
    names = unique([*table.frame, *added])[-len(added) :]
    result = io.Table(table.frame.assign(**dict(zip(names, added.values(), strict=True))), table.typed)
    if output and output != Path("-"):
        for note in io.write(result, output, force=force):
            tell("note", note)
        return
    with tempfile.TemporaryDirectory() as folder:
        io.write(result, Path(folder, "predictions.csv"))
        sys.stdout.buffer.write(Path(folder, "predictions.csv").read_bytes())


def read_rows(data: Path, *options: object) -> "Table":
    """Read a table under the reading options, in the order of the commands' signatures, and print its notes."""
    from shrinkwave import io

    names = ("format", "encoding", "separator", "decimal", "skip_rows", "header", "na", "select", "max_values")
    table = io.read_table(
        data, **{name: value for name, value in zip(names, options, strict=True) if value is not None}
    )
    for note in table.notes:
        tell("note", note)
    return table


def _load(path: Path) -> dict[str, Any]:
    try:
        model = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        model = None
    if not isinstance(model, dict) or model.get("format") != FORMAT:
        raise ValueError(f"{path} is not a model. Save one with `shrinkwave regress TABLE -t NAME -o model.json`.")
    if model.get("version") != VERSION:
        raise ValueError(f"{path} has version {model.get('version')!r}, and this shrinkwave reads {VERSION}. Upgrade.")
    return model


def _predictions(model: dict[str, Any], table: "Table") -> dict[str, Any]:
    """The columns to add. They are blank in a row that lacks a value that the model uses."""
    import numpy as np

    from shrinkwave.cli.predictors import as_kind, spelling_of
    from shrinkwave.regression.encoding import Encoding
    from shrinkwave.regression.losses import FAMILIES

    coefs, frame = model["coefficients"], table.frame
    link = np.zeros((len(frame), np.size(model["intercept"]))) + model["intercept"]
    for name, read in model["inputs"].items():
        encoding = Encoding((name,), (tuple(read["labels"]) if "labels" in read else None,))
        used = [term for term in encoding.names if term in coefs]
        if not used and (name not in frame or "labels" not in read):
            continue
        column = as_kind(table, _column(table, name), read["kind"]).rename(name)
        if read["kind"] == "label":
            spellings = {spelling_of(label): label for label in read["labels"]}
            column = column.map(lambda label, known=spellings: known.get(spelling_of(label), label), na_action="ignore")
        column.index += 1  # so that an error counts the data rows as a user does
        terms = encoding.apply(column.dropna().to_frame()).set_axis(column.dropna().index).reindex(column.index)
        for term in used:
            link += np.outer(terms[term], coefs[term])
    if model["offset"]:
        link += as_kind(table, _column(table, model["offset"]), "number").to_numpy()[:, None]
    if (blank := np.isnan(link).any(axis=1)).any():
        tell("note", f"{blank.sum()} of {len(blank)} rows have missing values, and no prediction.")
    means = np.where(blank[:, None], np.nan, FAMILIES[model["family"]].mean(np.nan_to_num(link)))
    if not (classes := model["classes"]):
        # A relative hazard can overflow, since a row of zeros may lie far from the data.
        return {"prediction": means[:, 0]} | ({"log_hazard": link[:, 0]} if model["family"] == "cox" else {})
    chances = means if means.shape[1] > 1 else np.hstack([1 - means, means])
    likeliest = np.where(blank, None, np.array(classes, object)[chances.argmax(axis=1)])
    return {"prediction": likeliest} | {f"P({label})": chances[:, k] for k, label in enumerate(classes)}


def _column(table: "Table", name: str) -> str:
    """The table's column of this name, in any case and spacing, and with a unit if only one of the two has any."""
    from shrinkwave.io.tables.names import without_unit

    def letters(label: str) -> str:
        return re.sub(r"[\s_]", "", without_unit(label)).casefold()

    if name in table.frame:
        return name
    alike: list[str] = [other for other in table.frame if letters(other) == letters(name)]
    units = {label.removeprefix(without_unit(label)).strip(" []()") for label in (name, *alike)} - {""}
    if len(alike) != 1 or len(units) > 1:
        raise ValueError(f"The table has no column {name!r}, which the model uses.")
    return alike[0]
