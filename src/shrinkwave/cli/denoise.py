"""`shrinkwave denoise`: its options and its help."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from shrinkwave.cli import reading


def _text(name: str, metavar: str, help: str, *aliases: str) -> Any:
    return typer.Option(name, *aliases, metavar=metavar, help=help, show_default=False)


def denoise(
    inputs: Annotated[
        list[Path] | None, typer.Argument(metavar="INPUT...", help="Files or folders, or - for standard input.")
    ] = None,
    output: Annotated[
        str | None,
        _text("--output", "PATH", "A file, a folder, or - for standard output.  [default: INPUT_denoised]", "-o"),
    ] = None,
    force: Annotated[bool, typer.Option("--force", "-f", help="Replace existing files.")] = False,
    plot: Annotated[
        Path | None, _text("--plot", "PATH", "Draw before, after and the residual: .png, .svg or .pdf.")
    ] = None,
    report: Annotated[Path | None, _text("--report", "PATH", "Write one HTML page about the run.")] = None,
    noise: Annotated[
        str | None,
        _text(
            "--noise",
            "NOISE",
            "A standard deviation; a column of error bars; or any of white, correlated, poisson, varying, quantized, "
            "speckle and rician, with commas between.  [default: auto]",
        ),
    ] = None,
    noise_from: Annotated[
        str | None,
        _text(
            "--noise-from",
            "SOURCE",
            "A recording of the noise alone; a quiet stretch of the input, such as 0:500 or 0:0.5s; or a saved model.",
        ),
    ] = None,
    share_noise: Annotated[bool, typer.Option("--share-noise", help="Fit one noise model to all the inputs.")] = False,
    save_noise: Annotated[Path | None, _text("--save-noise", "PATH", "Save the noise model as JSON.")] = None,
    interval: Annotated[
        float | None, _text("--interval", "LEVEL", "Also write the ends of an interval, such as 0.95.")
    ] = None,
    derivative: Annotated[
        str | None, _text("--derivative", "ORDER", "Also write a derivative. 1,0 takes the first along axis 0.")
    ] = None,
    method: Annotated[
        str | None,
        _text(
            "--method",
            "NAME",
            "auto, fast, or a basis for textbook shrinkage: a wavelet such as sym8, or cosine, fourier or identity."
            "  [default: auto]",
            "-m",
        ),
    ] = None,
    rule: Annotated[
        str | None,
        _text("--rule", "NAME", "hard, soft, garrote, firm (mcp), scad or scaled-soft. firm:3 fixes the shape."),
    ] = None,
    threshold: Annotated[
        str | None,
        _text(
            "--threshold",
            "NAME",
            "A number, or sure, hybrid, bayes, universal, minimax, cv, fdr:0.05, confidence:0.99 or sparse:20.",
        ),
    ] = None,
    per_band: Annotated[
        bool | None, typer.Option("--per-band/--global", help="Select a threshold for each band, or one for all.")
    ] = None,
    estimator: Annotated[
        str | None,
        _text(
            "--estimator",
            "NAME",
            "In place of a rule and a threshold: james-stein, block-james-stein or posterior-median.",
        ),
    ] = None,
    levels: Annotated[int | None, _text("--levels", "N", "The wavelet's levels.")] = None,
    stationary: Annotated[bool, typer.Option("--stationary", help="Use the wavelet's undecimated transform.")] = False,
    missing: Annotated[
        Literal["keep", "fill"] | None, typer.Option(help="What to do with missing samples.  [default: keep]")
    ] = None,
    outliers: Annotated[
        Literal["keep", "remove"] | None, typer.Option(help="What to do with lone spikes.  [default: keep]")
    ] = None,
    hum: Annotated[float | None, _text("--hum", "HZ", "Remove the mains, 50 or 60, and its harmonics.")] = None,
    strength: Annotated[
        float | None, _text("--strength", "FACTOR", "Under 1 keeps more detail, and over 1 smooths more.  [default: 1]")
    ] = None,
    columns: Annotated[
        list[str] | None, _text("--columns", "A,B", "The columns to denoise, by name or by position from 1.", "-c")
    ] = None,
    x: Annotated[str | None, _text("--x", "COLUMN", "The axis column, none, or the spacing: 0.002.", "-x")] = None,
    by: Annotated[str | None, _text("--by", "COLUMN", "A column whose values tell separate recordings apart.")] = None,
    axes: Annotated[
        str | None, _text("--axes", "0,1", "The axes to denoise together. -1 takes each row alone.")
    ] = None,
    channel_axis: Annotated[int | None, _text("--channel-axis", "N", "The axis of colours or channels.")] = None,
    stack: Annotated[bool, typer.Option("--stack", help="Take a folder of pictures as one film.")] = False,
    format: reading.Format = None,
    select: reading.Select = None,
    encoding: reading.Encoding = None,
    separator: reading.Separator = None,
    decimal: reading.Decimal = None,
    skip_rows: reading.SkipRows = 0,
    header: reading.Header = None,
    na: reading.Na = None,
    max_values: reading.MaxValues = None,
    to: Annotated[str | None, _text("--to", "EXT", "The format of outputs that -o does not name in full.")] = None,
    dtype: Annotated[
        Literal["uint8", "uint16", "int16", "int32", "float32", "float64"] | None,
        _text("--dtype", "TYPE", "Store arrays as uint8, uint16, int16, int32, float32 or float64."),
    ] = None,
    rate: Annotated[
        int | None, typer.Option(metavar="HZ", min=1, help="The sample rate, to write an array as sound or EDF.")
    ] = None,
    workers: Annotated[int | None, _text("--workers", "N", "The most threads to use.  [default: all cores]")] = None,
    scheduler: Annotated[str | None, _text("--scheduler", "ADDRESS", "A dask scheduler to run Zarr inputs on.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line for each input.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only errors.")] = False,
) -> None:
    """Denoise tables, arrays, images and sound.

    Reads and writes delimited text, .xlsx, .parquet, .npy, .npz, .mat, .zarr, .png, .jpg, .tif and other pictures,
    .fits, .nii, .h5, .nc, .edf, .las, .wav and .flac. Also reads DICOM, as a file or a folder, .abf and .jdx.
    A table's axis, text, error bars and flags pass through unchanged.

    \b
    Examples:
      shrinkwave denoise scan.csv -o clean.csv --report report.html
      shrinkwave denoise *.tif -o clean/ --method fast
      shrinkwave denoise log.xlsx --x time --columns temp,humidity
      shrinkwave denoise sweeps.npy --axes -1 --noise correlated
      shrinkwave denoise scan.csv --method db4 --rule soft --threshold universal
      shrinkwave denoise big.zarr -o clean.zarr
      cat scan.csv | shrinkwave denoise - > clean.csv
    """
    if not inputs and sys.stdin.isatty():
        raise typer.BadParameter("name a file, or - for standard input.", param_hint="INPUT")
    from shrinkwave.cli import batch, choices, run
    from shrinkwave.io.measures import measures

    jobs = batch.plan(inputs or [batch.STREAM], output, to, plot, report, stack)
    order = choices.whole_numbers("--derivative", derivative)
    jobs = batch.with_further_outputs(jobs, save_noise, list(measures(interval, order)))
    if sum(map(bool, (noise_from, share_noise or noise))) > 1:
        raise typer.BadParameter("it takes the place of --noise and --share-noise.", param_hint="--noise-from")
    task = run.Run(
        reading={
            "format": format,
            "stack": stack or None,
            "select": select,
            "encoding": encoding,
            "separator": separator,
            "decimal": decimal,
            "skip_rows": skip_rows or None,
            "header": header,
            "na": na,
            "max_values": max_values,
        },
        denoising={
            "method": choices.method(method, rule, threshold, estimator, levels, stationary, per_band),
            "noise": choices.noise(noise),
            "columns": columns,
            "x": x,
            "by": by,
            "axes": choices.whole_numbers("--axes", axes),
            "channel_axis": channel_axis,
            "missing": missing,
            "outliers": outliers,
            "hum": hum,
            "strength": strength,
            "interval": interval,
            "derivative": order,
        },
        writing={"force": force, "dtype": dtype, "rate": rate},
        to=to,
        as_json=as_json,
        quiet=quiet,
        noise_from=noise_from,
        share_noise=share_noise,
    )
    with run.resources(scheduler, workers):
        failures = task.all(jobs)
    if failures and jobs[1:]:
        raise ValueError(f"{failures} of {len(jobs)} inputs failed.")
    raise typer.Exit(1 if failures else 0)
