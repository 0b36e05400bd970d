"""The look that all figures share. Sizes are in inches and fixed, which is several times faster than fitting them."""

import io
import math
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from matplotlib import style, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D
from PIL import Image

from docgauge.reports.figures.charts import Look
from docgauge.text import printable

WIDTH = 6.5
INK, FAINT = "#222222", "#9a9a9a"

_OTHER_SCRIPTS = ("Noto Sans", "Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei")
_STYLE = {
    "font.size": 7.5,
    # Nothing is bold, since each further font makes a PDF half as slow again to write.
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
    "axes.linewidth": 0.6,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#ececec",
    "grid.linewidth": 0.6,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "text.color": INK,
    "text.parse_math": False,
    # Publishers refuse the Type 3 fonts that are matplotlib's default.
    "pdf.fonttype": 42,
}


@dataclass(frozen=True)
class Drawing:
    name: str
    caption: str
    figure: Figure

    def files(self) -> dict[str, bytes]:
        pdf, png = io.BytesIO(), io.BytesIO()
        self.figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        self.figure.savefig(raster := io.BytesIO(), format="png", dpi=180, pil_kwargs={"compress_level": 0})
        # A palette makes the file a third of the size.
        Image.open(raster).convert("RGB").quantize().save(png, "png")
        return {f"{self.name}.pdf": pdf.getvalue(), f"{self.name}.png": png.getvalue()}


@contextmanager
def styled() -> Iterator[None]:
    """Our style in place of the user's, for as long as figures are drawn and saved."""
    installed = fontManager.get_font_names()
    fonts = ["DejaVu Sans", *(name for name in _OTHER_SCRIPTS if name in installed)]
    with style.context(["default", {**_STYLE, "font.family": fonts}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


def label(text: str, longest: int = 40) -> str:
    text = printable(text)
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def stroke(look: Look, lines: bool = True, size: float = 3.8) -> dict[str, Any]:
    return {
        "color": look.colour,
        "marker": look.marker,
        "markersize": size,
        "markeredgecolor": "white",
        "markeredgewidth": 0.3,
        "linewidth": 1.1,
        "linestyle": ((0, (3, 1.5)) if look.dashed else "-") if lines else "none",
    }


def grid(
    count: int, legend: Mapping[str, Look], lines: bool = True, left: float = 0.55, below: float = 0.42
) -> tuple[Figure, list[Axes]]:
    """`count` panels over a legend. `left` and `below` are the room for each panel's labels."""
    columns = count if count <= 3 else 2 if count == 4 else 3
    rows = math.ceil(count / columns)
    names = [label(name) for name in legend]
    across = max(1, min(len(names), int(WIDTH / (0.55 + 0.06 * max(map(len, names), default=0)))))
    foot = 0.1 + 0.16 * math.ceil(len(names) / across)
    tall, above = {1: 2.6, 2: 1.9, 3: 1.5}[columns], 0.26
    height = rows * (above + tall + below) + foot
    figure = Figure((WIDTH, height))
    wide = (WIDTH - 0.1) / columns
    panels = []
    for row, column in (divmod(place, columns) for place in range(count)):
        x, y = column * wide + left, height - (row + 1) * (above + tall + below) + below
        panels.append(figure.add_axes((x / WIDTH, y / height, (wide - left) / WIDTH, tall / height)))
    handles = [Line2D([], [], **stroke(look, lines, 5.5)) for look in legend.values()]
    # Matplotlib drops a label that starts with an underscore, so the names are filled in afterwards.
    key = figure.legend(handles, ["-"] * len(names), loc="lower center", ncols=across, frameon=False, borderaxespad=0.2)
    for text, name in zip(key.get_texts(), names, strict=True):
        text.set_text(name)
    return figure, panels


def log_x(axes: Axes, low: float, high: float) -> None:
    """A logarithmic axis that always has at least two numbers on it."""
    axes.set_xscale("log")
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks = [step * 10.0**power for power in powers for step in ((1,) if high / low > 40 else (1, 2, 5))]
    axes.xaxis.set_major_locator(ticker.FixedLocator(ticks))
    # Beside each other in a narrow panel, 0.0001 and 0.001 would touch.
    as_powers = low < 0.001 and high / low > 40
    axes.xaxis.set_major_formatter(lambda x, _: _power(x) if as_powers else f"{x:g}")
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    margin = max(1.25, (high / low) ** 0.05) if high / low > 4 else 2
    axes.set_xlim(low / margin, high * margin)


def _power(tick: float) -> str:
    return "10" + str(round(math.log10(tick))).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
