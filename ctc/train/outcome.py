"""Says how a training run came out, and what to do if it came out badly."""

from ctc.progress import log
from ctc.train.held_out import Scores
from ctc.train.pool import TrainingSet

USELESS = 0.5  # F1
MIN_LOSS = 0.02  # of F1: less is chance, and so are two cells
FEW_STEPS = 200


def report_outcome(own: TrainingSet, before: Scores | None, after: Scores, steps: int) -> None:
    f1, cells = after.counts.f1, after.counts.true
    change = f"{before.counts.f1:.3f} before, {f1:.3f} after" if before else f"{f1:.3f}"
    where = "held-out cells" if own.held_out else "cells that it trained on: too few to hold out"
    others = f"SEG {after.seg:.3f}, DET {after.det:.3f}, OP_CSB {after.op_csb:.3f}"
    log.info(f"{own.name}: F1 {change} ({others}) on {cells} {where}")
    remedy = (
        f"train for longer (--minutes), as {steps} steps are few"
        if steps < FEW_STEPS
        else "draw more frames"
    )
    advice = (
        "Check that the masks belong to these images and to this --channel, and say --drawn some "
        f"if not every cell is outlined. Then {remedy}."
    )
    if before and f1 < before.counts.f1 - max(MIN_LOSS, 2 / max(cells, 1)):
        log.warning(f"{own.name}: the new model is worse, so keep the one you had. {advice}")
    elif f1 < USELESS:
        log.warning(f"{own.name}: the new model is not usable, as most cells are wrong. {advice}")
