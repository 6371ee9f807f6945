"""`shrinkwave regress`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from shrinkwave.cli import feedback, reading
from shrinkwave.cli.errors import printable, tell
from shrinkwave.cli.predict import FORMAT, VERSION, read_rows

if TYPE_CHECKING:
    from shrinkwave import regression
    from shrinkwave.cli.predictors import Variables

_CHOICES = {
    "cv": "chosen by cross-validation",
    "1se": "chosen by cross-validation with the one-standard-error rule",
    "bic": "chosen by BIC",
    "sure": "chosen by SURE",
    "given": "as given",
}


def regress(
    data: Annotated[Path, Argument(metavar="TABLE", help="A table with a row for each observation.")],
    target: Annotated[str, Option("--target", "-t", metavar="NAME", help="The column to predict.")],
    family: Annotated[
        Literal["gaussian", "binomial", "poisson", "multinomial", "cox"] | None,
        Option(help="The kind of outcome.  [default: from the target]"),
    ] = None,
    event: Annotated[str | None, Option(metavar="NAME[=CODE]", help="For survival: 1, or CODE, at an event.")] = None,
    offset: Annotated[str | None, Option(metavar="NAME", help="A known term, such as the log exposure.")] = None,
    penalty: Annotated[
        str, Option(metavar="NAME", help="lasso, adaptive, scad, mcp, garrote or scaled-soft.")
    ] = "lasso",
    choose: Annotated[
        Literal["cv", "1se", "bic", "sure"] | None, Option(help="How to choose alpha.  [default: cv]")
    ] = None,
    alpha: Annotated[float | None, Option(metavar="NUMBER", help="Fit at this alpha, and choose none.")] = None,
    folds: Annotated[int, Option(metavar="N", min=2, help="Shuffled folds, the same in every run.")] = 10,
    seed: Annotated[int, Option(metavar="N", min=0, help="Of the shuffle.")] = 0,
    scoring: Annotated[str, Option(metavar="NAME", help="deviance, error, auc or concordance.")] = "deviance",
    noise: Annotated[float | None, Option(metavar="SD", help="The noise's deviation, for bic and sure.")] = None,
    gamma: Annotated[float | None, Option(metavar="NUMBER", help="The penalty's shape, such as MCP's 3.")] = None,
    l1_ratio: Annotated[float, Option(metavar="NUMBER", help="Below 1, the rest of alpha is a ridge term.")] = 1.0,
    ridge: Annotated[float, Option(metavar="NUMBER", help="The weight of a ridge term.")] = 0.0,
    columns: Annotated[list[str] | None, Option(metavar="A,B", help="Use only these predictors.")] = None,
    exclude: Annotated[list[str] | None, Option(metavar="A,B", help="Leave these columns out.")] = None,
    keep: Annotated[list[str] | None, Option(metavar="A,B", help="Leave these predictors unpenalised.")] = None,
    categorical: Annotated[
        list[str] | None, Option(metavar="A,B", help="Take these columns for labels, exactly as typed.")
    ] = None,
    weights: Annotated[str | None, Option(metavar="NAME", help="The column of the rows' weights.")] = None,
    intercept: Annotated[bool, Option(help="Whether to fit an intercept.")] = True,
    standardize: Annotated[bool, Option(help="Whether the penalty is blind to the columns' units.")] = True,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="PATH", help="Save the model: .json for predict, or a table.")
    ] = None,
    plot: Annotated[Path | None, Option(metavar="PATH", help="Save a figure of the path and the choice.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the model as JSON.")] = False,
    force: Annotated[bool, Option("--force", "-f", help="Replace existing files.")] = False,
    workers: Annotated[int | None, Option(metavar="N", min=1, help="The most threads to use.")] = None,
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
    """Fit a sparse model of measurements, classes, counts or survival to a table, and print it.

    A text column becomes a group of indicators, and rows with a missing value are left out.

    \b
    Examples:
      shrinkwave regress data.csv --target y --penalty mcp -o model.json
      shrinkwave regress trial.csv --target days --event died
      shrinkwave regress data.csv --target y --choose bic --keep age,sex --plot path.png
    """
    from shrinkwave.cli.predictors import variables
    from shrinkwave.io.output import check_free
    from shrinkwave.io.tables.roles import find_all

    if alpha is not None and choose:
        raise ValueError("--alpha and --choose both settle alpha. Give one of them.")
    if noise is not None and choose not in ("bic", "sure"):
        raise ValueError("--noise is used only by --choose bic and --choose sure. Add one, or leave it out.")
    for destination in filter(None, (output, plot)):
        check_free(destination, force)
    table = read_rows(data, format, encoding, separator, decimal, skip_rows, header, na, select, max_values)
    roles = {"target": target, "event": event, "offset": offset, "weights": weights}
    family = family or ("gaussian" if choose == "sure" or noise is not None else None)
    found = variables(table, roles, family, columns or (), exclude or (), categorical or ())
    for note in found.notes:
        tell("note", note)
    kept = find_all(table.frame, keep or (), "--keep")
    if absent := [name for name in kept if name not in found.X]:
        raise ValueError(f"--keep {absent[0]!r} is not among the predictors. Name it in --columns too.")
    options: dict[str, Any] = {"penalty": penalty, "gamma": gamma, "l1_ratio": l1_ratio, "ridge": ridge}
    options |= {"fit_intercept": intercept, "standardize": standardize, "workers": workers, "family": found.family}
    options |= {"sample_weight": found.given.get("weights"), "offset": found.given.get("offset")}
    options |= {"penalty_weights": [float(name not in kept) for name in found.X]}
    how = "given" if alpha is not None else choose or "cv"
    with feedback.working("Fitting"):
        fits, index, selection = _fit(found, how, alpha, noise, (folds, seed, scoring), options)
    if selection and selection.at_end:
        why = "where the model saturates" if fits.saturated else "and --alpha can try a smaller one"
        tell("note", f"The chosen alpha is the last of the grid, {why}.")
    model = _describe(found, fits, index, selection) | {"penalty": penalty, "choice": how}
    print(json.dumps(model, indent=2) if as_json else _as_text(model))
    if output:
        _save_model(model, output, force)
    if plot:
        _save_plot(fits, index, selection, plot, force)


def _fit(
    found: "Variables",
    how: str,
    alpha: float | None,
    noise: float | None,
    validation: tuple[int, int, str],
    options: dict[str, Any],
) -> tuple["regression.Path", int, "regression.Selection | None"]:
    """A path, the row of it to report, and what chose that row."""
    import numpy as np

    from shrinkwave import regression
    from shrinkwave.regression.splits import ShuffledFolds

    X, y = found.X, found.given["target"].to_numpy()
    if "event" in found.given:
        y = np.column_stack([y, found.given["event"]])
    if alpha is not None:
        top = regression.path(X, y, n_alphas=1, **options).alpha_max
        grid = np.geomspace(top, max(alpha, 1e-3 * top), 100)[:-1]  # the way down, for the plot
        return regression.path(X, y, alphas=[*grid[grid > alpha], alpha], **options), -1, None
    if how in ("bic", "sure"):
        selection = regression.select(X, y, criterion="bic" if how == "bic" else "sure", noise=noise, **options)
    else:
        folds, seed, scoring = validation
        options |= {"cv": ShuffledFolds(folds), "seed": seed, "scoring": scoring}
        selection = regression.cross_validate(X, y, choice="min" if how == "cv" else "1se", **options)
    return selection.path, selection.index, selection


def _describe(
    found: "Variables", fits: "regression.Path", index: int, selection: "regression.Selection | None"
) -> dict[str, Any]:
    """The model as it is saved. A multinomial one has a list, by class, in place of each number."""
    coefs, names = fits.coef_at(index), fits.feature_names or ()
    if len(set(names)) < len(names):
        raise ValueError("A column is named like another's indicator, as NAME=VALUE. Rename it, or --exclude it.")
    effects = coefs * fits.scales
    sizes = abs(effects).reshape(-1, len(names)).max(axis=0)
    used = sorted(sizes.nonzero()[0], key=lambda column: -sizes[column])
    inputs: dict[str, dict[str, Any]] = {name: {"kind": kind} for name, kind in found.kinds.items()}
    for read, labels in zip(inputs.values(), fits.encoding.levels if fits.encoding else (), strict=False):
        read |= {"labels": labels} if labels else {}
    classes = None if fits.classes is None else [f"{x:.15g}" if isinstance(x, float) else x for x in fits.classes]
    model: dict[str, Any] = {"format": FORMAT, "version": VERSION, "family": fits.family, "classes": classes}
    model |= {role: found.given[role].name if role in found.given else None for role in ("target", "event", "offset")}
    model |= {
        "rows": len(found.X),
        "predictors": len(names),
        "alpha": fits.alphas[index],
        "intercept": fits.intercepts[index].tolist(),
        "coefficients": {names[column]: coefs[..., column].tolist() for column in used},
        "per_deviation": {names[column]: effects[..., column].tolist() for column in used},
        "inputs": inputs,
        "kkt_residual": fits.kkt_residuals[index],
    }
    if selection and selection.standard_errors is not None:
        model |= {"cv_error": selection.scores[index], "cv_standard_error": selection.standard_errors[index]}
        measure = selection.criterion.removeprefix("cross-validated ")
        model["cv_measure"] = "mean squared error" if fits.family == "gaussian" else measure
    if selection and selection.dof is not None:
        model |= {"dof": selection.dof[index], "noise": selection.noise}
    return model


def _terms(model: dict[str, Any]) -> list[list[Any]]:
    """A header, and each term with its coefficient or one for each class."""
    terms = [("(intercept)", model["intercept"])] * (model["family"] != "cox") + [*model["coefficients"].items()]
    if model["family"] == "multinomial":
        return [["term", *model["classes"]], *([name, *coefs] for name, coefs in terms)]
    return [["term", "coefficient"], *map(list, terms)]


def _as_text(model: dict[str, Any]) -> str:
    header, *terms = _terms(model)
    rows = [header, *([name, *(f"{coef:.6g}" for coef in coefs)] for name, *coefs in terms)]
    if model["family"] != "multinomial":
        effects = [f"{size:.4g}" for size in model["per_deviation"].values()]
        effects = ["per deviation", *[""] * (len(terms) - len(effects)), *effects]
        rows = [[*row, effect] for row, effect in zip(rows, effects, strict=True)]
    rows = [[printable(" ".join(cell.split())) for cell in row] for row in rows]
    width = max(len(row[0]) for row in rows)
    scale = {"binomial": "log odds of {}", "poisson": "log of the mean", "cox": "log hazard", "multinomial": "log odds"}
    outcome = f" ({scale[model['family']].format((model['classes'] or [''])[-1])})" if model["family"] in scale else ""
    lines = [
        f"{printable(model['target'] + outcome)}: {len(model['coefficients'])} of {model['predictors']} predictors, "
        f"from {model['rows']} rows",
        f"{model['penalty']} at alpha {model['alpha']:.4g}, {_CHOICES[model['choice']]}",
        "",
        *(f"  {name:<{width}}{''.join(f'  {cell:>13}' for cell in cells)}".rstrip() for name, *cells in rows),
        "",
    ]
    if "cv_error" in model:
        lines.append(
            f"Cross-validated {model['cv_measure']} {model['cv_error']:.4g} ± {model['cv_standard_error']:.2g}"
        )
    if "dof" in model:
        noise = "" if model["noise"] is None else f"noise {model['noise']:.4g}, "
        lines.append(f"{noise}degrees of freedom {model['dof']:.1f}".capitalize())
    return "\n".join([*lines, f"KKT residual {model['kkt_residual']:.1e} of the largest alpha"])


def _save_model(model: dict[str, Any], path: Path, force: bool) -> None:
    import pandas as pd

    from shrinkwave import io

    if path.suffix.lower() == ".json":
        with io.replacing(path, force) as draft:
            draft.write_text(json.dumps(model, indent=2) + "\n")
    else:
        header, *terms = _terms(model)
        io.write(io.Table(pd.DataFrame(terms, columns=header)), path, force=force)


def _save_plot(
    fits: "regression.Path", index: int, selection: "regression.Selection | None", path: Path, force: bool
) -> None:
    from shrinkwave import io
    from shrinkwave.plots.style import new_figure

    panels = 2 if selection else 1
    figure = new_figure(6 * panels, 4.4)
    fits.plot(figure.add_subplot(1, panels, 1), chosen=fits.alphas[index])
    if selection:
        selection.plot(figure.add_subplot(1, panels, 2))
    with io.replacing(path, force) as draft:
        figure.savefig(draft)
