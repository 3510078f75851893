"""Signs of whether a lineage is one that living cells could have."""

import numpy as np

from ctc.keys import pack_keys
from ctc.tracked_cells import Tracking

SHORTEST_CYCLE = 3  # frames: a movie that shows faster ones cannot be tracked
EDGE = 1.5  # cell sizes from the field's edge, within which cells may come and go
MIN_LINKS = 20  # so that one odd event in a tiny movie says little


def lineage_signs(
    tracking: Tracking, frames: int, shape: tuple[int, ...], cell_size: float, border: int
) -> dict[str, float]:
    """Each sign is a number of events for each cell and frame, and 0 is best.

    from_nowhere, vanishing: a track that begins or ends mid-field, with no cell before or after.
    flickering: a cell that is missing for a while, or that a repair had to draw.
    hasty_divisions: a cell that divides again right after its birth.
    doubtful_links: the wrong links that the linker itself expects.
    """
    place, margin = tracking.centre[:, -2:], border + EDGE * cell_size
    mid_field = ((place > margin) & (place < np.subtract(shape[-2:], margin))).all(axis=1)
    lineage = tracking.lineage
    label, begin, end, parent = lineage.table().T
    keys = pack_keys(tracking.frame, tracking.label)[mid_field]
    begins_mid_field = (begin > 0) & np.isin(pack_keys(begin, label), keys)
    ends_mid_field = (end < frames - 1) & np.isin(pack_keys(end, label), keys)
    mothers = {mother.label for mother, _ in lineage.divisions}
    events = {
        "from_nowhere": int((begins_mid_field & (parent == 0)).sum()),
        "vanishing": int((ends_mid_field & ~np.isin(label, parent)).sum()),
        "flickering": len(set(parent.tolist()) - mothers - {0}) + int(tracking.repaired.sum()),
        "hasty_divisions": sum(
            mother.parent in mothers and mother.end - mother.begin + 1 < SHORTEST_CYCLE
            for mother, _ in lineage.divisions
        ),
        "doubtful_links": float(np.nansum(1 - tracking.confidence)),
    }
    links = len(tracking.frame) * (frames - 1) / frames
    return {name: count / max(links, MIN_LINKS) for name, count in events.items()}
