"""An expected failure is one line on standard error, with no traceback."""

import re
import sys
import warnings
from collections.abc import Callable

import typer

from shrinkwave._extras import naming_extras

# What bad input, a bad option or the machine can cause. Anything else is a bug, and keeps its traceback.
EXPECTED = (ValueError, TypeError, OSError, ImportError, MemoryError)

_NAMES = "noise|missing|outliers|threshold|rule|estimator|axes|channel_axis|levels|workers|hum|strength|interval"
_KEYWORD = re.compile(rf'(?<![-\w])({_NAMES}|(?<=Pass )x)(?:=(?:"([-\w]+)"|\(([-\w\', ]+)\))?|(?<= x)\b)')


def describe(error: BaseException) -> str:
    """The error as one line."""
    if isinstance(error, MemoryError):
        return "There is not enough memory. Data saved as Zarr are denoised in pieces."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return as_options(" ".join(str(error).split()))


def as_options(text: str) -> str:
    """The library's advice, such as ``noise="poisson"``, as the command spells it."""

    def option(found: re.Match[str]) -> str:
        value = found[2] or ",".join(re.findall(r"[-\w]+", found[3] or ""))
        follows = found[0].endswith("=") and re.match(r"\.?[-\w'(\[]", text[found.end() :])
        return f"--{found[1].replace('_', '-')}{' ' * bool(value or follows)}{value}"

    return _KEYWORD.sub(option, text)


def tell(label: str, message: str) -> None:
    """Print a line on standard error. A file's own text in it cannot drive the terminal."""
    print(printable(f"{label}: {message}"), file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """The text with its control characters, other than line ends, spelled out."""
    return "".join(sign if sign.isprintable() or sign == "\n" else ascii(sign)[1:-1] for sign in text)


def exit_status(run: Callable[[], int | None]) -> int:
    """Run a command, report its warnings and its failure, and give the status to exit with."""
    try:
        with warnings.catch_warnings(), naming_extras():
            warnings.showwarning = lambda message, *_, **__: tell("warning", " ".join(str(message).split()))
            return run() or 0
    except typer.TyperException as error:
        tell("error", f"{' '.join(error.format_message().split())} (See --help.)")
        return 2
    except EXPECTED as error:
        tell("error", describe(error))
        return 1
