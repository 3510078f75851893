"""What the network's output channels mean."""

import numpy as np

MARKER, MASK = 0, 1  # logits
# Only `sizing` has these: by how many octaves the cell at a pixel is wider than `KNOWN_DIAMETER`,
# and the logit that this is right to within `SIZE_TOLERANCE`.
SIZE, SIZE_IS_RIGHT = 2, 3
# And these: a unit vector toward the middle of the cell, which shortens near the middle.
INWARD_X, INWARD_Y = 4, 5

KNOWN_DIAMETER = 29  # pixels
SIZE_TOLERANCE = 0.4  # octaves
CUT, LEAST_DIVERGENCE = 20, -0.05  # logits that a marker loses, and from where on


def marker_and_mask(streams: np.ndarray) -> np.ndarray:
    """Inside a cell the inward vectors converge. Where they part, two cells share a marker."""
    if len(streams) <= INWARD_X:
        return streams[:2]
    logits, x, y = streams[:2].copy(), streams[INWARD_X], streams[INWARD_Y]
    # In place, since each copy is of a whole frame. The differences are over four pixels.
    parting = x[2:-2, 4:] - x[2:-2, :-4]
    parting += y[4:, 2:-2]
    parting -= y[:-4, 2:-2]
    parting -= 4 * LEAST_DIVERGENCE
    parting *= CUT / 4
    logits[MARKER, 2:-2, 2:-2] -= np.maximum(parting, 0, out=parting)
    return logits
