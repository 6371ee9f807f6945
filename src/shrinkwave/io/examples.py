"""Made-up noisy data, the same every time."""

import numpy as np

from shrinkwave.io import formats
from shrinkwave.io.documents import Document, Grid, Table


def for_suffix(suffix: str) -> Document:
    """The example that suits a file's extension."""
    makers = dict.fromkeys(("jpeg", "png", "tiff", "fits", "nifti", "pillow"), picture)
    makers |= dict.fromkeys(("wav", "flac", "edf"), tune)
    maker = makers.get(formats.find(suffix) or "")
    return maker() if maker else spectrum()


def spectrum() -> Table:
    """Narrow and broad lines on a sloping background, with noise of 12 counts."""
    import pandas as pd

    wavelength = np.linspace(400, 800, 2001)
    lines = [
        (436, 1.2, 320),
        (488, 6, 110),
        (546, 0.8, 520),
        (577, 1, 180),
        (581, 1, 210),
        (656, 18, 140),
        (740, 2, 60),
    ]
    clean = 90 + 60 * np.exp((400 - wavelength) / 150)
    clean += sum(height / (1 + ((wavelength - centre) / width) ** 2) for centre, width, height in lines)
    noisy = np.random.default_rng(0).normal(clean, 12)
    return Table(pd.DataFrame({"wavelength_nm": wavelength.round(1), "counts": noisy.round(1)}))


def picture() -> Grid:
    """Shapes, shading and stripes in 8 bits, with noise of 20 grey levels."""
    y, x = np.mgrid[:256, :256] / 256
    clean = 70 + 50 * x + 20 * y
    clean[np.hypot(x - 0.3, y - 0.3) < 0.2] = 195
    clean[np.abs(x - 0.74) + np.abs(y - 0.28) < 0.18] = 50
    clean += 45 * np.sin(60 * x + 90 * x**2) * ((np.abs(y - 0.75) < 0.14) & (np.abs(x - 0.5) < 0.42))
    return Grid(np.random.default_rng(0).normal(clean, 20), dtype=np.uint8)


def tune() -> Grid:
    """Four plucked notes in 16 bits, with hiss at 0.02 of full scale."""
    rate = 16_000
    time = np.arange(rate // 2) / rate
    notes = [
        np.sin(2 * np.pi * pitch * time) + 0.4 * np.sin(4 * np.pi * pitch * time) for pitch in (262, 330, 392, 523)
    ]
    clean = np.concatenate([0.4 * np.exp(-7 * time) * note for note in notes])
    return Grid(np.random.default_rng(0).normal(clean, 0.02), rate=rate, metadata={"sound": ("WAV", "PCM_16", {})})
