"""EDF and BDF recordings, with or without annotations. Leads of one rate and unit are denoised together."""

import re
import warnings
from pathlib import Path
from typing import Any

import edfio
import numpy as np

from shrinkwave import __version__
from shrinkwave.io.convert import to_columns
from shrinkwave.io.documents import Bundle, Document, Grid
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.source import CUT_SHORT, Source
from shrinkwave.io.tables.names import unique

_EVENTS = re.compile(r"status|trig|mark|event|sti[m\s\d]|hypno|stage|counter", re.IGNORECASE)
_STEADY = 0.6  # noise changes nearly every sample; where this share of the steps is the same, a lead holds codes
_PREFILTERING, _DURATION = 80, 8  # characters in these fields of the header


def read(path: Path, options: ReadOptions) -> Bundle:
    options.admit([path.stat().st_size // 2])
    recording = _open(path.read_bytes())
    signals = _signals(recording)
    signals = {name: signals[name] for name in ([options.pick(list(signals), "lead")] if options.select else signals)}
    grids = {name: Grid(signal.data.copy(), **_sampling(recording, signal)) for name, signal in signals.items()}
    related: dict[Any, list[str]] = {}
    for name, signal in signals.items():
        related.setdefault((signal.sampling_frequency, signal.physical_dimension), []).append(name)
    passed = {name: "codes" for name, signal in signals.items() if not options.select and _holds_codes(signal)}
    extras = ["the header with its units", *["the annotations"] * bool(recording.annotations)]
    return Bundle(grids, tuple(map(tuple, related.values())), passed, metadata={"extras": extras})


def write(document: Document, path: Path) -> list[str]:
    wide = path.suffix.lower() == ".bdf"
    signal, recording = (edfio.BdfSignal, edfio.Bdf) if wide else (edfio.EdfSignal, edfio.Edf)
    leads = to_columns(document)
    if not leads or not all(lead.rate and np.isfinite(lead.values).all() for lead in leads.values()):
        raise ValueError("EDF needs an array with a sample rate and no gap. Pass --rate, or --missing fill.")
    signals = [signal(lead.values.astype(float), lead.rate, label=name[-16:]) for name, lead in leads.items()]
    for each in signals:
        _record(each, document)
    recording(signals, data_record_duration=_record_duration(list(leads.values()))).write(path)
    return [f"Each lead is rounded to {24 if wide else 16} bits of its range."]


def patch(bundle: Bundle, source: Source, path: Path) -> None:
    recording = _open(source.content)
    if isinstance(recording, edfio.Bdf) != (path.suffix.lower() == ".bdf"):
        raise ValueError("EDF and BDF differ in depth. Keep the input's extension.")
    for name, signal in _signals(recording).items():
        if name in bundle.grids and not np.array_equal(values := bundle.grids[name].values, signal.data):
            order = np.argsort(signal.physical_range)  # the range of an inverted lead runs backwards
            physical, digital = (np.take(each, order) for each in (signal.physical_range, signal.digital_range))
            signal.digital[:] = np.rint(np.interp(values, physical, digital))
            _record(signal, bundle)
    recording.write(path)


def _open(content: bytes) -> Any:
    with warnings.catch_warnings(record=True, action="always") as caught:
        recording = (edfio.read_bdf if content[0] == 255 else edfio.read_edf)(content, header_encoding="latin-1")
    if any(re.search(r"indicates \d", str(each.message)) for each in caught):  # a count of -1 records is no promise
        raise ValueError(CUT_SHORT)
    return recording


def _signals(recording: Any) -> dict[str, Any]:
    return dict(zip(unique(recording.labels), recording.signals, strict=True))


def _sampling(recording: Any, signal: Any) -> dict[str, Any]:
    """The rate, or the time of each sample if the recording has pauses."""
    if not recording.reserved.endswith("+D") or recording.is_continuous:
        return {"rate": signal.sampling_frequency}
    records = recording._timekeeping_signal.digital.reshape(recording.num_data_records, -1)
    starts = [float(record.tobytes().partition(b"\x14")[0]) for record in records]
    times = np.add.outer(starts, np.arange(signal.samples_per_data_record) / signal.sampling_frequency)
    return {"x": times.ravel(), "x_label": "time_s"}


def _holds_codes(signal: Any) -> bool:
    steps = np.diff(signal.digital)
    uncalibrated = not np.ptp(signal.physical_range) or not np.ptp(signal.digital_range)
    return bool(
        uncalibrated or _EVENTS.search(signal.label) or not steps.size or np.mean(steps == np.median(steps)) > _STEADY
    )


def _record(signal: Any, document: Document) -> None:
    if (
        "history" in document.metadata
        and len(text := f"{signal.prefiltering} shrinkwave:{__version__}".strip()) <= _PREFILTERING
        and text.isascii()
    ):
        signal.prefiltering = text


def _record_duration(leads: list[Grid]) -> float:
    """The longest record of up to a second that divides every lead, and that the header can spell."""
    seconds = len(leads[0].values) / (leads[0].rate or 1)
    common = int(np.gcd.reduce([len(lead.values) for lead in leads]))
    durations = (seconds / count for count in range(1, common + 1) if common % count == 0)
    spelled = [round(each, 6) for each in durations if len(f"{round(each, 9):.9f}".rstrip("0")) <= _DURATION]
    if not spelled:
        raise ValueError("EDF holds whole records, and none that its header can spell divides this length.")
    return next((each for each in spelled if each <= 1), spelled[-1])
