"""What else the network's streams could mean: one cell or two, a faint cell or none."""

from collections.abc import Iterator

import numpy as np
from scipy.special import logit

from ctc.candidates import ABSENT, FAINT, JOINED, SPLIT, Candidates
from ctc.keys import pack_keys, unpack_keys
from ctc.recipe import SegmentSettings
from ctc.regions import Regions, hosts, overlaps
from ctc.segment.chance import beyond_chance
from ctc.segment.streams import MARKER, MASK
from ctc.segment.watershed import MIN_MARKER_SHARE, flood, smallest_area

# All in logits, against the thresholds.
OTHER_LEVELS = (1.5, -2.5, 3)  # of the marker stream, the likeliest first
FAINTER = 1  # of the mask stream
WIDEST_MARGIN = {JOINED: 8, ABSENT: 1.5}


def candidates_in(
    logits: np.ndarray, z: np.ndarray, cells: Regions, settings: SegmentSettings
) -> Candidates:
    marker, threshold = logits[MARKER], float(logit(settings.marker_threshold))
    pairs, contact = _contacts(cells)
    parts = [
        _joined(cells, pairs, threshold - marker.ravel()[contact].min(axis=0)),
        _faint(logits, z, cells, settings),
        *_split(logits, cells, contact, settings),
    ]
    margin = _peaks(cells, marker) - threshold
    weak = margin < WIDEST_MARGIN[ABSENT]
    parts.append(Candidates.of(ABSENT, cells.none(), cells.labels[weak, None], margin[weak]))
    return Candidates.joined(parts)


def _contacts(cells: Regions) -> tuple[np.ndarray, np.ndarray]:
    """For each place where two cells touch: the key of that pair, and `(2, n)` flat positions."""
    numbers = cells.ranks()
    position, owner = cells.pixels()
    strides = np.array(numbers.strides) // numbers.itemsize
    keys, places = [], []
    for side, stride in zip(cells.shape, strides, strict=True):
        other = numbers.ravel().take(position + stride, mode="clip") - 1
        meet = np.flatnonzero((other >= 0) & (other != owner))
        meet = meet[position[meet] // stride % side < side - 1]
        keys.append(pack_keys(*np.sort([owner[meet], other[meet]], axis=0)))
        places.append([position[meet], position[meet] + stride])
    return np.concatenate(keys), np.hstack(places)


def _joined(cells: Regions, pairs: np.ndarray, depth: np.ndarray) -> Candidates:
    """Two cells are as surely apart as the highest pass between their markers is deep."""
    keys, pair = np.unique(pairs, return_inverse=True)
    margin = np.full(len(keys), np.inf)
    np.minimum.at(margin, pair, depth)
    near = margin < WIDEST_MARGIN[JOINED]
    members = np.column_stack(unpack_keys(keys[near]))
    return Candidates.of(JOINED, cells.unions(members), cells.labels[members], margin[near])


def _faint(
    logits: np.ndarray, z: np.ndarray, cells: Regions, settings: SegmentSettings
) -> Candidates:
    blobs = Regions.of_pieces(logits[MASK] > float(logit(settings.mask_threshold)) - FAINTER)
    apart = ~np.isin(np.arange(len(blobs)), overlaps(blobs, cells).first)
    faint = beyond_chance(blobs.select(apart & (blobs.areas >= smallest_area(settings))), z)
    margin = logit(settings.marker_threshold) - _peaks(faint, logits[MARKER])
    nothing = np.zeros((len(faint), 1), int)
    return Candidates.of(FAINT, faint.labelled(np.arange(len(faint))), nothing, margin)


def _split(
    logits: np.ndarray, cells: Regions, contact: np.ndarray, settings: SegmentSettings
) -> Iterator[Candidates]:
    """Cells that hold several markers at another threshold."""
    inside, least = cells.paint(np.ones(len(cells), bool)), smallest_area(settings)
    inside.ravel()[contact] = False
    whole = np.ones(len(cells), bool)
    for level in OTHER_LEVELS:
        height = float(logit(settings.marker_threshold)) + level
        markers = Regions.of_pieces(inside & (logits[MARKER] > height))
        markers = markers.select(markers.areas >= MIN_MARKER_SHARE * least / 2)
        host = hosts(markers, cells)[0]
        shared = whole & (np.bincount(host, minlength=len(cells)) > 1)
        seeds = markers.select(shared[host])
        parts = flood(cells.select(shared), seeds, logits[MARKER], logits[MASK])
        host = host[shared[host]]
        shared[host[parts.areas < least]] = False
        whole &= ~shared
        parts = parts.labelled(np.cumsum(shared)[host] - 1).select(shared[host])
        yield Candidates.of(SPLIT, parts, cells.labels[shared, None], abs(level))


def _peaks(regions: Regions, marker: np.ndarray) -> np.ndarray:
    position, owner = regions.pixels()
    peaks = np.full(len(regions), -np.inf, np.float32)
    np.maximum.at(peaks, owner, marker.ravel()[position])
    return peaks
