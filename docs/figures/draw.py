"""Redraw the gallery's figures from the code on its page, and the README's from two of its examples."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

from shrinkwave.plots.style import PALETTE

FIGURES = Path(__file__).parent
STYLE = {
    "axes.prop_cycle": plt.cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "date.converter": "concise",
    "figure.constrained_layout.use": True,
    "figure.dpi": 110,
    "font.size": 9,
    "legend.frameon": False,
    "lines.linewidth": 1,
    "lines.markersize": 2.5,
}


def save(figure, name):
    """Keep the file small: a chart needs few colours, and a photograph few bits."""
    figure.canvas.draw()
    picture = Image.fromarray(np.asarray(figure.canvas.buffer_rgba())).convert("RGB")
    if name.endswith(".png"):
        picture.quantize(128).save(FIGURES / name, optimize=True)
    else:
        picture.save(FIGURES / name, quality=88, subsampling=0, optimize=True)


def before_and_after(names):
    figure, (trace, *panels) = plt.subplots(1, 3, figsize=(10, 2.8), width_ratios=(2, 1, 1))
    trace.plot(names["leads"][0], color="silver", label="with hum and noise added")
    trace.plot(names["hearts"][0], label="denoised")
    trace.set(xticks=[], yticks=[], ylim=(None, 1.9))
    trace.legend(loc="upper left", ncols=2)
    for panel, title, name in zip(panels, ("with noise added", "denoised"), ("photograph", "restored"), strict=True):
        panel.imshow(names[name].clip(0, 1))
        panel.set_title(title)
        panel.set_axis_off()
    return figure


if __name__ == "__main__":
    plt.switch_backend("agg")
    plt.rcParams.update(STYLE)
    page, names = (FIGURES.parent / "gallery.md").read_text("utf-8"), {}
    for code, name in re.findall(r"```python\n(.*?)```\s*(?:!\[.*?\]\(figures/(.*?)\))?", page, re.DOTALL):
        exec(code, names)
        if name:
            save(names["figure"], name)
    save(before_and_after(names), "before-after.jpg")
