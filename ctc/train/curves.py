"""Draws how a run's losses fell."""

import io

import numpy as np
from matplotlib.figure import Figure


def curves_png(losses: list[float], held_out: dict[int, float]) -> bytes:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    groups = np.array_split(np.arange(len(losses)), min(max(len(losses) // 20, 1), 100))
    steps, means = zip(*((g.mean() + 1, np.take(losses, g).mean()) for g in groups), strict=True)
    axes.plot(steps, means, ".-", label="training patches, distorted")
    if held_out:
        axes.plot([*held_out], [*held_out.values()], "o-", label="held-out patches")
    axes.set(xlabel="step", ylabel="loss", ylim=(0, None))
    axes.legend()
    figure.savefig(file := io.BytesIO(), format="png", dpi=110)
    return file.getvalue()
