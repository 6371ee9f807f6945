"""Ctrl-C, a closed terminal or a request to terminate ends the command within a second and leaves no partial file."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGXCPU", "SIGBREAK")
_STOPPED = 130
_GRACE = 0.7  # seconds for the command to unwind by itself, which a thread that is compiling would hold up


def run_and_exit(run: Callable[[], int]) -> NoReturn:
    """Exit with the status that `run` gives."""
    deadline = threading.Timer(_GRACE, _stop_now)

    def interrupt(*_: object) -> None:
        if deadline.ident is None:
            deadline.start()
            raise KeyboardInterrupt

    numbers = [getattr(signal, name) for name in _SIGNALS if hasattr(signal, name)]
    heeded = [number for number in numbers if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN]
    former = {number: signal.signal(number, interrupt) for number in heeded}  # nohup has SIGHUP ignored
    try:
        status = run()
    finally:
        deadline.cancel()
        if deadline.ident is not None:
            _stop_now()  # an ordinary exit would wait for threads to finish work that nobody wants
        for number, handler in former.items():
            signal.signal(number, handler)
    sys.exit(status)


def _stop_now() -> NoReturn:
    from shrinkwave.io import scratch  # at the top, it would delay the handlers

    scratch.remove_unfinished()
    with suppress(OSError):  # the terminal may be gone
        if sys.stderr.isatty():
            print("\x1b[?25h", file=sys.stderr)  # the progress bar hides the cursor
        print("shrinkwave: stopped.", file=sys.stderr, flush=True)
    os._exit(_STOPPED)
