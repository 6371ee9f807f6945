"""The `shrinkwave` command. Its modules import anything heavy inside their functions, so that --help is quick."""

import atexit
import gc
import io
import sys

from shrinkwave.cli import stopping


def main(arguments: list[str] | None = None) -> None:
    """Run the command and exit: with 0, with 1 after a failure, 2 after a wrong argument, or 130 after Ctrl-C."""
    # The libraries load many objects that live to the end. Searching them for garbage takes a sixth of a run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)

    if isinstance(sys.stdout, io.TextIOWrapper):  # a column's name must not fail a run in an ASCII locale
        sys.stdout.reconfigure(errors="backslashreplace")

    def run() -> int:
        from shrinkwave.cli import app, errors  # only now, when Ctrl-C is handled

        words = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
        return errors.exit_status(lambda: app.app(words, prog_name="shrinkwave", standalone_mode=False))

    stopping.run_and_exit(run)
