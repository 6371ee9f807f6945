"""`shrinkwave regress`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from shrinkwave.cli import feedback, reading
from shrinkwave.cli.errors import printable, tell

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
    penalty: Annotated[
        str, Option(metavar="NAME", help="lasso, adaptive, scad, mcp, garrote or scaled-soft.")
    ] = "lasso",
    choose: Annotated[
        Literal["cv", "1se", "bic", "sure"] | None, Option(help="How to choose alpha.  [default: cv]")
    ] = None,
    alpha: Annotated[float | None, Option(metavar="NUMBER", help="Fit at this alpha, and choose none.")] = None,
    folds: Annotated[int, Option(metavar="N", min=2, help="Shuffled folds, the same in every run.")] = 10,
    noise: Annotated[float | None, Option(metavar="SD", help="The noise's deviation, for bic and sure.")] = None,
    gamma: Annotated[float | None, Option(metavar="NUMBER", help="The penalty's shape, such as MCP's 3.")] = None,
    ridge: Annotated[float, Option(metavar="NUMBER", help="The weight of a ridge term.")] = 0.0,
    columns: Annotated[list[str] | None, Option(metavar="A,B", help="Use only these predictors.")] = None,
    exclude: Annotated[list[str] | None, Option(metavar="A,B", help="Leave these columns out.")] = None,
    keep: Annotated[list[str] | None, Option(metavar="A,B", help="Leave these predictors unpenalised.")] = None,
    weights: Annotated[str | None, Option(metavar="NAME", help="The column of the rows' weights.")] = None,
    intercept: Annotated[bool, Option(help="Whether to fit an intercept.")] = True,
    standardize: Annotated[bool, Option(help="Whether the penalty is blind to the columns' units.")] = True,
    output: Annotated[Path | None, Option("--output", "-o", metavar="PATH", help="Save the model as a table.")] = None,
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
    """Fit a sparse linear model to a table, and print it.

    Text columns become indicators, and rows with a missing value are left out.

    \b
    Examples:
      shrinkwave regress data.csv --target y --penalty mcp
      shrinkwave regress data.csv --target y --choose bic --keep age,sex --plot path.png
    """
    from shrinkwave import io
    from shrinkwave.cli.predictors import variables
    from shrinkwave.io.output import check_free
    from shrinkwave.io.tables.roles import find_all

    if alpha is not None and choose:
        raise ValueError("--alpha and --choose both settle alpha. Give one of them.")
    if noise is not None and choose not in ("bic", "sure"):
        raise ValueError("--noise is used only by --choose bic and --choose sure. Add one, or leave it out.")
    for destination in filter(None, (output, plot)):
        check_free(destination, force)
    dialect = {
        "encoding": encoding,
        "separator": separator,
        "decimal": decimal,
        "skip_rows": skip_rows,
        "header": header,
        "na": na,
    }
    limits = {"format": format, "select": select, "max_values": max_values}
    table = io.read_table(data, **{name: value for name, value in (dialect | limits).items() if value is not None})
    found = variables(table.frame, target, weights, columns or (), exclude or ())
    for note in (*table.notes, *found.notes):
        tell("note", note)
    kept = find_all(table.frame, keep or (), "--keep")
    if absent := [name for name in kept if name not in found.sources]:
        raise ValueError(f"--keep {absent[0]!r} is not among the predictors. Name it in --columns too.")
    options: dict[str, Any] = {"penalty": penalty, "gamma": gamma, "ridge": ridge, "workers": workers}
    options |= {"fit_intercept": intercept, "standardize": standardize, "sample_weight": found.weights}
    options |= {"penalty_weights": [float(source not in kept) for source in found.sources]}
    how = "given" if alpha is not None else choose or "cv"
    with feedback.working("Fitting"):
        fits, index, selection = _fit(found, how, alpha, folds, noise, options)
    model = _describe(found, fits, index, selection) | {"penalty": penalty, "choice": how}
    print(json.dumps(model, indent=2) if as_json else _as_text(model))
    if output:
        _save_model(model, output, force)
    if plot:
        _save_plot(fits, index, selection, plot, force)


def _fit(
    found: "Variables", how: str, alpha: float | None, folds: int, noise: float | None, options: dict[str, Any]
) -> tuple["regression.Path", int, "regression.Selection | None"]:
    """A path, the row of it to report, and what chose that row."""
    from shrinkwave import regression

    X, y = found.X, found.y
    if alpha is not None:
        grid = regression.path(X, y, **options).alphas  # the way down, for the plot
        return regression.path(X, y, alphas=[*grid[grid > alpha], alpha], **options), -1, None
    if how in ("bic", "sure"):
        selection = regression.select(X, y, criterion="bic" if how == "bic" else "sure", noise=noise, **options)
    else:
        from shrinkwave.regression.splits import fold_numbers

        cv = fold_numbers(len(y), folds)
        selection = regression.cross_validate(X, y, cv=cv, choice="min" if how == "cv" else "1se", **options)
    return selection.path, selection.index, selection


def _describe(
    found: "Variables", fits: "regression.Path", index: int, selection: "regression.Selection | None"
) -> dict[str, Any]:
    coefs, names = fits.coefs[index], found.X.columns
    effects = coefs * fits.scales
    used = sorted(coefs.nonzero()[0], key=lambda column: -abs(effects[column]))
    model = {
        "target": found.y.name,
        "rows": len(found.y),
        "predictors": len(names),
        "alpha": fits.alphas[index],
        "intercept": fits.intercepts[index],
        "coefficients": {names[column]: coefs[column] for column in used},
        "per_deviation": {names[column]: effects[column] for column in used},
        "kkt_residual": fits.kkt_residuals[index],
    }
    if selection and selection.standard_errors is not None:
        model |= {"cv_error": selection.scores[index], "cv_standard_error": selection.standard_errors[index]}
    if selection and selection.dof is not None:
        model |= {"dof": selection.dof[index], "noise": selection.noise}
    return model


def _as_text(model: dict[str, Any]) -> str:
    rows = [("term", "coefficient", "per deviation"), ("(intercept)", f"{model['intercept']:.6g}", "")]
    for name, coef in model["coefficients"].items():
        rows.append((printable(" ".join(name.split())), f"{coef:.6g}", f"{model['per_deviation'][name]:.4g}"))
    width = max(len(name) for name, _, _ in rows)
    lines = [
        f"{printable(model['target'])}: {len(model['coefficients'])} of {model['predictors']} predictors, "
        f"from {model['rows']} rows",
        f"{model['penalty']} at alpha {model['alpha']:.4g}, {_CHOICES[model['choice']]}",
        "",
        *(f"  {name:<{width}}  {coef:>13}  {effect:>13}".rstrip() for name, coef, effect in rows),
        "",
    ]
    if "cv_error" in model:
        lines.append(f"Cross-validated mean squared error {model['cv_error']:.4g} ± {model['cv_standard_error']:.2g}")
    if "dof" in model:
        lines.append(f"Noise {model['noise']:.4g}, degrees of freedom {model['dof']:.1f}")
    return "\n".join([*lines, f"KKT residual {model['kkt_residual']:.1e} of the largest alpha"])


def _save_model(model: dict[str, Any], path: Path, force: bool) -> None:
    import pandas as pd

    from shrinkwave import io

    rows = [("(intercept)", model["intercept"]), *model["coefficients"].items()]
    io.write(io.Table(pd.DataFrame(rows, columns=["term", "coefficient"])), path, force=force)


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
