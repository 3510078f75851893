"""What the network's output channels mean."""

MARKER, MASK = 0, 1  # logits
# Only `sizing` has these: by how many octaves the cell at a pixel is wider than `KNOWN_DIAMETER`,
# and the logit that this is right to within `SIZE_TOLERANCE`.
SIZE, SIZE_IS_RIGHT = 2, 3

KNOWN_DIAMETER = 29  # pixels
SIZE_TOLERANCE = 0.4  # octaves
