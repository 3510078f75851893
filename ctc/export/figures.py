"""Lineage trees, charts and a frame, for print."""

from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ctc.errors import InputError
from ctc.export.overlay import Overlay
from ctc.results.cycles import median_cycle, undivided_curve
from ctc.results.result import Result
from ctc.results.tree_places import tree_places

Kind = Literal["trees", "charts", "frame"]
WIDTH, TALLEST = 7.0, 9.5  # inches: a journal's page
LINE_HEIGHT = 0.09
SHADES, NO_VALUE, INK = 64, "#c3c9d2", "#1f63c6"
STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # text stays editable
    "svg.fonttype": "none",
    "text.parse_math": False,
    "agg.path.chunksize": 10_000,
}


def print_style() -> AbstractContextManager:
    return matplotlib.rc_context(STYLE)


def figure(
    result: Result, kind: Kind = "trees", colour_by: str | None = None, frame: int | None = None
) -> Figure:
    """`colour_by` is a column of the table per detection or per cell."""
    if kind not in ("trees", "charts", "frame"):
        raise InputError("the figure is one of trees, charts, frame")
    if (colour_by and kind != "trees") or (frame is not None and kind != "frame"):
        raise InputError("--colour-by is for --figure trees, and --frame for --figure frame")
    with print_style():
        if kind == "frame":
            return _frame(result, frame)
        return _trees(result, colour_by) if kind == "trees" else _charts(result)


def write_figure(path: Path, drawn: Figure) -> None:
    with print_style():
        drawn.savefig(path, format=path.suffix[1:].lower())


def _clock(result: Result) -> tuple[np.ndarray, str]:
    minutes = result.calibration.minutes(frames := len(result.open_masks()))
    if minutes is None:
        return np.arange(frames), "frames"
    return (minutes / 60, "h") if minutes[-1] > 180 else (minutes, "min")


def _frame(result: Result, frame: int | None) -> Figure:
    last = len(result.open_masks()) - 1
    if frame is not None and not 0 <= frame <= last:
        raise InputError(f"--frame {frame}: the frames are 0 to {last}")
    picture = Overlay(result)(last if frame is None else frame)
    drawn = Figure(np.multiply(picture.size, WIDTH / max(picture.size)).tolist())
    drawn.set_layout_engine("none")
    drawn.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[]).imshow(picture)
    return drawn


def _trees(result: Result, colour_by: str | None) -> Figure:
    lives, (times, unit) = replace(result).cells, _clock(result)  # the copy lets go of its tables
    edges = np.append(times, 2 * times[-1] - times[-2] if len(times) > 1 else 1)
    place = pd.Series(tree_places(lives).to_numpy(), lives.cell)
    lines = place.max() + 1 if len(place) else 1
    height = float(np.clip(LINE_HEIGHT * lines + 0.7, 2, TALLEST))
    thickness = float(np.clip(0.55 * 72 * (height - 0.7) / lines, 0.15, 3))
    axes = (drawn := Figure((WIDTH, height))).subplots()
    axes.set(xlabel=f"time ({unit})", xlim=(edges[0], edges[-1]), ylim=(lines, -1), yticks=[])
    axes.spines.left.set_visible(False)
    if LINE_HEIGHT * lines < TALLEST:
        founders = lives.cell[lives.parent == 0]
        axes.set_yticks(place[founders], [*map(str, founders)], fontsize=6)
        axes.tick_params(axis="y", length=0)

    born = lives[lives.parent > 0]
    fork, y = edges[born.first_frame], place[born.cell].to_numpy()
    _strokes(axes, [fork, fork], [place[born.parent].to_numpy(), y], "#566170", min(thickness, 0.6))
    spans = pd.DataFrame({"cell": lives.cell, "begin": lives.first_frame, "end": lives.last_frame})
    values = None if colour_by is None else lives.get(colour_by)
    if colour_by and values is None:
        if colour_by not in (table := result.table):
            known = ", ".join(dict.fromkeys([*lives, *table]))
            raise InputError(f"--colour-by {colour_by}: the columns are {known}")
        columns = {"cell": table.cell, "begin": table.frame, "end": table.frame}
        spans = pd.DataFrame(columns, copy=False)
        values = table[colour_by]
    colours = pd.Series(INK, spans.index) if values is None else _colours(drawn, axes, values)
    for colour, own in spans.groupby(colours, observed=True):
        y = place[own.cell].to_numpy()
        _strokes(axes, [edges[own.begin], edges[own.end + 1]], [y, y], colour, thickness)
    return drawn


def _strokes(axes: Axes, x: list, y: list, colour: object, thickness: float) -> None:
    """As one broken line, which keeps a file of many thousands small."""
    xs, ys = (np.column_stack([*ends, np.full(len(ends[0]), np.nan)]).ravel() for ends in (x, y))
    axes.plot(xs, ys, color=colour, linewidth=thickness, solid_capstyle="butt", snap=False)


def _colours(drawn: Figure, axes: Axes, values: pd.Series) -> pd.Series:
    """Also adds their key."""
    if not pd.api.types.is_numeric_dtype(values):
        palette = matplotlib.color_sequences["tab10"]
        named = dict(
            zip(sorted({*values} - {""}), map(matplotlib.colors.to_hex, palette), strict=False)
        )
        keys = [Line2D([], [], color=colour, linewidth=3) for colour in named.values()]
        drawn.legend(keys, named, title=values.name, loc="outside right upper", frameon=False)
        return values.map(named).fillna(NO_VALUE)
    shades = matplotlib.colormaps["viridis"].resampled(SHADES)(np.arange(SHADES))
    low, high = values.quantile([0.01, 0.99]).fillna(0)
    high = high if high > low else low + 1
    key = ScalarMappable(Normalize(low, high), ListedColormap(shades))
    drawn.colorbar(key, ax=axes, label=str(values.name), shrink=min(1, 2.5 / drawn.get_figheight()))
    shade = (SHADES * (values - low) / (high - low)).clip(0, SHADES - 1) // 1
    names = [*map(matplotlib.colors.to_hex, shades), NO_VALUE]
    return pd.Series(pd.Categorical.from_codes(shade.fillna(SHADES).astype(int), names))


def _charts(result: Result) -> Figure:
    table, lives, (times, unit) = result.track_table, result.cells, _clock(result)
    counts, cycles, speeds = (drawn := Figure((WIDTH, 2.3))).subplots(1, 3)
    counts.plot(times, np.bincount(table.frame, minlength=len(times)), color=INK)
    counts.set(xlabel=f"time ({unit})", ylabel="cells", ylim=(0, None))

    ages, undivided, low, high = undivided_curve(lives, times)
    cycles.step(ages, undivided, where="post", color=INK)
    cycles.fill_between(ages, low, high, step="post", color=INK, alpha=0.2, linewidth=0)
    cycles.set(xlabel=f"age ({unit})", ylabel="share not yet divided", ylim=(0, 1.02))
    if np.isfinite((cycle := median_cycle(lives, times)).median):
        interval = f"{cycle.low:.3g} to {cycle.high:.3g}".replace("nan", "?")
        cycles.set_title(f"median cycle {cycle.median:.3g} {unit} (95%: {interval})", fontsize=8)

    in_microns = "speed_um_per_min" in table
    speed = table["speed_um_per_min" if in_microns else "speed"].dropna()
    speeds.hist(speed, 24, range=(0, speed.quantile(0.995) if speed.any() else 1), color=INK)
    speeds.set(xlabel=f"speed ({'µm/min' if in_microns else 'px/frame'})", ylabel="steps")
    return drawn
