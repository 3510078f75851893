"""A mask as runs of pixels: small to keep, quick to compare, and the same in 2D and 3D."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ctc.keys import distinct, find_keys, numbered_from_zero, pack_keys, rows_of, take_or

MAX_LABEL = 2**32 - 1


@dataclass(frozen=True)
class Regions:
    """Run `i` covers the flat positions `start[i]:stop[i]` of one row, for region `owner[i]`.

    Regions are numbered from 0 in the order of their `labels`, so no array is sized by a label.
    """

    shape: tuple[int, ...]
    labels: np.ndarray
    owner: np.ndarray
    start: np.ndarray
    stop: np.ndarray

    @classmethod
    def of(cls, mask: np.ndarray) -> Regions:
        flat = mask.ravel()
        changes = np.ones(flat.size + 1, bool)
        np.not_equal(flat[1:], flat[:-1], out=changes[1:-1])
        changes[:: mask.shape[-1]] = True  # a run ends with its row
        cuts = np.flatnonzero(changes)
        values = flat[cuts[:-1]]
        runs = np.flatnonzero(values != 0)
        labels = distinct(values := values[runs])
        if len(labels) and 0 < labels[0] <= labels[-1] < flat.size:  # a table is quicker
            owner = numbered_from_zero(values.astype(np.int64))
        else:
            owner = np.searchsorted(labels, values)
        return cls(mask.shape, labels.astype(np.int64), owner, cuts[runs], cuts[runs + 1])

    @classmethod
    def of_pieces(cls, foreground: np.ndarray) -> Regions:
        """Pixels that meet only at a corner are apart, so that a watershed's thin line divides."""
        from scipy import sparse  # slow to import, and scoring does without

        runs, shape = cls.of(foreground.astype(bool, copy=False)), foreground.shape
        count = len(runs.start)
        touching = [np.zeros((2, 0), int)]
        for axis in range(len(shape) - 1):
            stride = math.prod(shape[axis + 1 :])
            ahead = replace(runs, start=runs.start + stride, stop=runs.stop + stride)
            pairs = np.array(_meeting_runs(ahead, runs))
            touching.append(
                pairs[:, runs.start[pairs[0]] // stride % shape[axis] < shape[axis] - 1]
            )
        one, other = np.hstack(touching)
        graph = sparse.csr_array((np.ones(len(one)), (one, other)), (count, count))
        pieces, owner = sparse.csgraph.connected_components(graph, directed=False)
        return replace(runs, labels=np.arange(1, pieces + 1), owner=owner.astype(np.int64))

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def areas(self) -> np.ndarray:
        return self.total(self.stop - self.start)

    @cached_property
    def corners(self) -> np.ndarray:
        """The coordinates of each run's first pixel."""
        axes, rest = list[np.ndarray](), self.start
        for size in reversed(self.shape[1:]):
            outer = rest // size
            axes.insert(0, rest - outer * size)
            rest = outer
        return np.array([rest, *axes]).T  # stored axis by axis, as it is read

    @cached_property
    def middles(self) -> np.ndarray:
        """The coordinates of each run's middle."""
        middles = self.corners.astype(float)
        middles[:, -1] += (self.stop - self.start - 1) / 2
        return middles

    @cached_property
    def centres(self) -> np.ndarray:
        sums = [self.total(axis * (self.stop - self.start)) for axis in self.middles.T]
        return np.column_stack(sums) / self.areas[:, None]

    def total(self, per_run: np.ndarray) -> np.ndarray:
        """Each region's sum over its runs."""
        return np.bincount(self.owner, per_run, len(self))

    def pixels(self) -> tuple[np.ndarray, np.ndarray]:
        """The flat position and the region of every pixel."""
        run, position = ranges(self.start, self.stop)
        return position, self.owner[run]

    def moments(self, image: np.ndarray, origin: float = 0) -> tuple[np.ndarray, np.ndarray]:
        """Each region's mean and mean square of `image - origin`; 0 where it has no pixel."""
        values = image.ravel()[ranges(self.start, self.stop)[1]] - np.float64(origin)
        lengths, areas = self.stop - self.start, np.maximum(self.areas, 1)
        begins = np.cumsum(lengths) - lengths
        mean, power = (self.total(np.add.reduceat(v, begins)) / areas for v in (values, values**2))
        return mean, power

    def paint(self, values: np.ndarray) -> np.ndarray:
        """An image of the type of `values`, which has one value per region."""
        # The flat image is background, a run, background, a run, and so on.
        cuts = np.column_stack([self.start, self.stop]).ravel()
        fills = np.zeros(len(cuts) + 1, values.dtype)
        fills[1::2] = values[self.owner]
        lengths = np.diff(cuts, prepend=0, append=math.prod(self.shape))
        return np.repeat(fills, lengths).reshape(self.shape)

    def ranks(self) -> np.ndarray:
        """A mask in which region `i` has the value `i + 1`."""
        return self.paint(np.arange(1, len(self) + 1, dtype=np.int32))

    def select(self, kept: np.ndarray) -> Regions:
        """Only the regions where `kept` is true."""
        runs = kept[self.owner]
        new_number = np.cumsum(kept) - 1
        owner = new_number[self.owner[runs]]
        return Regions(self.shape, self.labels[kept], owner, self.start[runs], self.stop[runs])

    def none(self) -> Regions:
        return self.select(np.zeros(len(self), bool))

    def labelled(self, labels: np.ndarray) -> Regions:
        return replace(self, labels=labels)

    def unions(self, members: np.ndarray) -> Regions:
        """A region for each row of `members`, labelled from 0. They may overlap."""
        by_owner = np.argsort(self.owner, kind="stable")
        bounds = np.searchsorted(self.owner[by_owner], np.arange(len(self) + 1))
        member, runs = ranges(bounds[members.ravel()], bounds[members.ravel() + 1])
        runs, owner = by_owner[runs], member // members.shape[1]
        return Regions(
            self.shape, np.arange(len(members)), owner, self.start[runs], self.stop[runs]
        )

    def in_order(self) -> Regions:
        """Regions that do not overlap, with their runs in the order of one mask's."""
        order = np.argsort(self.start)
        return Regions(
            self.shape, self.labels, self.owner[order], self.start[order], self.stop[order]
        )

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The corners of the smallest box around all of them."""
        low, high = self.corners.min(axis=0), self.corners.max(axis=0) + 1
        high[-1] = (self.corners[:, -1] + self.stop - self.start).max()
        return low, high

    def placed(self, offset: np.ndarray, shape: tuple[int, ...]) -> Regions:
        """In a frame of another shape, which holds them whole."""
        start = np.ravel_multi_index(tuple((self.corners + offset).T), shape)
        return replace(self, shape=shape, start=start, stop=start + self.stop - self.start)

    def moved(self, offsets: np.ndarray) -> Regions:
        """Each region moved by its own offset, and cut at the frame's edge. They may overlap."""
        if not (steps := np.rint(offsets).astype(int)).any():
            return self
        corners = self.corners.T + rows_of(steps, self.owner).T
        rows, x = corners[:-1], corners[-1]
        width = self.shape[-1]
        begin, end = np.maximum(x, 0), np.minimum(x + self.stop - self.start, width)
        seen, row = begin < end, 0
        for along, size in zip(rows, self.shape, strict=False):
            seen &= (along >= 0) & (along < size)
            row = row * size + along
        start, stop = row * width + begin, row * width + end
        return Regions(self.shape, self.labels, self.owner[seen], start[seen], stop[seen])

    def __add__(self, other: Regions) -> Regions:
        """These regions and then the others. They may overlap."""
        return Regions(
            self.shape,
            np.append(self.labels, other.labels),
            np.append(self.owner, other.owner + len(self)),
            np.append(self.start, other.start),
            np.append(self.stop, other.stop),
        )


class Overlaps(NamedTuple):
    """The pairs of regions that share pixels, sorted."""

    first: np.ndarray
    second: np.ndarray
    pixels: np.ndarray

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The pixels that each given pair of regions shares, which may be none."""
        rows = find_keys(pack_keys(self.first, self.second), pack_keys(first, second))
        return take_or(self.pixels, rows, 0)


def overlaps(first: Regions, second: Regions) -> Overlaps:
    """The regions of `first` may overlap each other; `second` must come from one mask."""
    a, b = _meeting_runs(first, second)
    shared = np.minimum(first.stop[a], second.stop[b]) - np.maximum(first.start[a], second.start[b])
    # The pixels ride along in the keys, since numpy sorts values far faster than their indices.
    room = second.shape[-1] + 1
    keys = np.sort((first.owner[a] * len(second) + second.owner[b]) * room + shared)
    pair = keys // room
    begins = np.flatnonzero(np.diff(pair, prepend=-1) > 0)
    pixels = np.add.reduceat(keys - pair * room, begins, dtype=float)
    of_first, of_second = np.divmod(pair[begins], len(second))
    return Overlaps(of_first, of_second, pixels)


def _meeting_runs(first: Regions, second: Regions) -> tuple[np.ndarray, np.ndarray]:
    """The runs of `second` are in order, so each run of `first` meets a range of them."""
    first_met = np.searchsorted(second.stop, first.start, side="right")
    past_last_met = np.searchsorted(second.start, first.stop)
    return ranges(first_met, past_last_met)


def hosts(first: Regions, second: Regions) -> tuple[np.ndarray, np.ndarray]:
    """For each region of `first`, the one of `second` that covers over half of it, or -1.

    Also gives the number of pixels that the two share.
    """
    a, b, pixels = overlaps(first, second)
    most = 2 * pixels > first.areas[a]
    host, shared = np.full(len(first), -1), np.zeros(len(first))
    host[a[most]], shared[a[most]] = b[most], pixels[most]
    return host, shared


def jaccard_indices(first: Regions, second: Regions) -> np.ndarray:
    """The IoU of each region of `first` with its host in `second`, or 0 where it has none."""
    host, shared = hosts(first, second)
    return shared / (first.areas + take_or(second.areas, host, 0) - shared)


def ranges(start: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All of `range(start[i], stop[i])` end to end: each value's `i`, and the values."""
    lengths = stop - start
    index = np.repeat(np.arange(len(start)), lengths)
    begins_at = np.cumsum(lengths) - lengths  # in the output
    return index, np.arange(len(index)) + np.repeat(start - begins_at, lengths)


def renumber(mask: np.ndarray) -> np.ndarray:
    """The same regions, labelled from 1 without holes."""
    return Regions.of(mask).ranks()


def voxel_size(ndim: int, spacing: tuple[float, ...] | None) -> np.ndarray:
    """A pixel's sides as multiples of its width, from a `spacing` along z, y and x."""
    return np.divide(spacing[-ndim:], spacing[-1]) if spacing else np.ones(ndim)


def edge_distance(place: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """From each `([z,] y, x)` to the frame's nearest edge in y or x."""
    in_plane = place[:, -2:]
    return np.minimum(in_plane, np.subtract(shape[-2:], 1) - in_plane).min(axis=1)


def diameter(area: np.ndarray | float, ndim: int = 2) -> np.ndarray:
    """Of the disc or ball with that many pixels."""
    share_of_box = np.pi / 4 if ndim == 2 else np.pi / 6
    return np.asarray(area / share_of_box) ** (1 / ndim)
