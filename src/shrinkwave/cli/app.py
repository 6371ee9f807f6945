"""The commands, and the options that come before them."""

from typing import Annotated

import typer

from shrinkwave import __version__
from shrinkwave.cli import denoise, example, predict, regress, reproduce

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich's help takes longer to import than all the rest
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command()(denoise.denoise)
app.command()(regress.regress)
app.command()(predict.predict)
app.command()(example.example)
app.command()(reproduce.reproduce)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"shrinkwave {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Denoise signals, images and volumes, and fit sparse regressions.

    \b
    Try it:
      shrinkwave example noisy.csv
      shrinkwave denoise noisy.csv -o clean.csv --report report.html
    """
