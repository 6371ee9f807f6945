"""Axon's recordings of electrophysiology. The sweeps of a channel are denoised together, and the channels apart."""

from pathlib import Path

import numpy as np
import pyabf

from shrinkwave.io.documents import Bundle, Grid
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.source import CUT_SHORT
from shrinkwave.io.tables.names import unique


def read(path: Path, options: ReadOptions) -> Bundle:
    file = pyabf.ABF(path, loadData=False)
    options.admit([file.dataPointCount])
    if file.dataByteStart + file.dataPointCount * file.dataPointByteSize > path.stat().st_size:
        raise ValueError(CUT_SHORT)
    labels = zip(file.adcNames, file.adcUnits, strict=True)
    names = list(unique(f"{name} [{unit}]".replace("\0", "").strip() for name, unit in labels))
    grids: dict[str, Grid] = {}
    related = []
    for name in [options.pick(names, "channel")] if options.select else names:
        sweeps = {}
        for sweep in file.sweepList:
            file.setSweep(sweep, names.index(name))
            sweeps[f"{name} sweep {sweep + 1}" if file.sweepCount > 1 else name] = Grid(
                np.array(file.sweepY), rate=file.dataRate
            )
        grids |= sweeps
        related += [tuple(sweeps)] * (len({grid.values.shape for grid in sweeps.values()}) == 1)
    return Bundle(grids, tuple(related), metadata={"extras": ["the header, the protocol and the tags"]})
