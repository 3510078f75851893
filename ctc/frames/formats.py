"""The microscopes' own files, and OME-Zarr. Each is read a plane at a time, by its library."""

import threading
import weakref
from abc import ABC, abstractmethod
from itertools import product
from pathlib import Path
from typing import Any, Self
from xml.etree.ElementTree import fromstring

import numpy as np

from ctc.errors import InputError
from ctc.frames.positions import Position, position_index, position_names
from ctc.frames.stored import decoding, size_text
from ctc.frames.units import Length, to_minutes


class MicroscopeFile(ABC):
    """One position of it. Unlike a TIFF's, its axes mean what they say."""

    def __init__(self, path: Path) -> None:
        self.path, self.name, self._lock = path, str(path), threading.Lock()
        self.files: tuple[Path, ...] = (path,)
        self.channels: list[str] = []
        self.sides: dict[str, Length | None] = {}  # of a pixel, by axis
        self.times: dict[int, float] = {}  # in minutes, by frame
        with decoding(path):
            self.positions = position_names(self._open())

    def at(self, position: Position) -> Self:
        """Turns to that position. Until then, only the `positions` are known."""
        with decoding(path := self.path):
            sizes = self._choose(position_index(self.name, self.positions, position))
        sizes = {axis: n for axis, n in sizes.items() if n > 1 or axis in "YX"}
        if not {*"YX"} <= sizes.keys() <= {*"TCZYXS"}:
            raise InputError(
                f"{path}: has the axes {''.join(sizes)} ({size_text((*sizes.values(),))}); only "
                "planes of Y and X over time, slices and channels can be tracked"
            )
        self.axes = "".join(axis for axis in "TCZYXS" if axis in sizes)
        self.shape = tuple(sizes[axis] for axis in self.axes)
        return self

    @abstractmethod
    def _open(self) -> list[str | None]:
        """Gives what the file calls each position."""

    @abstractmethod
    def _choose(self, position: int) -> dict[str, int]:
        """Reads that position's metadata, and gives the length of each axis."""

    @abstractmethod
    def _plane(self, at: dict[str, int]) -> np.ndarray:
        """`(y, x[, colour])`, at an index of T, C and Z where there are such axes."""

    def channel_names(self) -> list[str]:
        return self.channels if all(self.channels) else []

    def read(self, chosen: dict[int, int]) -> np.ndarray:
        outer = self.axes.index("Y")
        ranges = [[chosen[i]] if i in chosen else range(self.shape[i]) for i in range(outer)]
        with self._lock, decoding(self.path):
            planes = [
                self._plane(dict(zip(self.axes, at, strict=False))) for at in product(*ranges)
            ]
            kept = [self.shape[i] for i in range(len(self.shape)) if i >= outer or i not in chosen]
            image = np.array(planes).reshape(kept)
        return image[..., chosen[outer + 2]] if outer + 2 in chosen else image


class Nd2File(MicroscopeFile):
    def _open(self) -> list[str | None]:
        try:
            import nd2
        except ImportError as error:
            raise InputError(
                f'{self.path}: needs another reader; in the clone: pip install ".[formats]"'
            ) from error
        self.file: Any = nd2.ND2File(self.path)
        weakref.finalize(self, self.file.close)
        loops = [loop for loop in self.file.experiment if loop.type == "XYPosLoop"]
        names = [point.name for loop in loops for point in loop.parameters.points]
        count = self.file.sizes.get("P", 1)
        return names if len(names) == count else [None] * count

    def _choose(self, position: int) -> dict[str, int]:
        channels = self.file.metadata.channels
        self.channels, volume = [each.channel.name for each in channels], channels[0].volume
        steps = zip("XYZ", volume.axesCalibration, volume.axesCalibrated, strict=True)
        self.sides = {axis: Length.of(step, "µm") for axis, step, is_known in steps if is_known}
        stored = self.file.loop_indices[: self.file.attributes.sequenceCount]
        own = ((n, at) for n, at in enumerate(stored) if at.get("P", 0) == position)
        self.numbers = {(at.get("T", 0), at.get("Z", 0)): n for n, at in own}
        sizes = {axis: n for axis, n in self.file.sizes.items() if axis != "P"}
        sizes["T"] = len(self.numbers) // sizes.get("Z", 1)  # it may have been stopped early
        for t in range(sizes["T"]):
            facts = self.file.frame_metadata(self.numbers[t, 0])
            if hasattr(facts, "channels"):  # not in the oldest files
                self.times[t] = facts.channels[0].time.relativeTimeMs / 60_000
        return sizes

    def _plane(self, at: dict[str, int]) -> np.ndarray:
        planes = self.file.read_frame(self.numbers[at.get("T", 0), at.get("Z", 0)])
        return np.array(planes[at["C"]] if "C" in at else planes)


class CziFile(MicroscopeFile):
    """A scene's tiles are joined into one plane."""

    def _open(self) -> list[str | None]:
        import czifile

        self.file = czifile.CziFile(self.path)
        weakref.finalize(self, self.file.close)
        self.xml = fromstring(self.file.metadata())
        names = {e.get("Index"): e.get("Name") for e in self.xml.iterfind(".//Dimensions/S//Scene")}
        return [names.get(str(scene)) for scene in self.file.scenes]

    def _choose(self, position: int) -> dict[str, int]:
        self.image = [*self.file.scenes.values()][position]
        sizes = dict(self.image.sizes)
        channels = self.xml.iterfind(".//Image/Dimensions/Channels/Channel")
        self.channels = [channel.get("Name", "") for channel in channels]
        for distance in self.xml.iterfind(".//Scaling/Items/Distance"):
            self.sides[distance.get("Id", "")] = Length.of(distance.findtext("Value"), "m")
        clock = ".//Image/Dimensions/T/Positions"
        step = to_minutes(self.xml.findtext(f"{clock}/Interval/Increment"), "s") or 0
        offsets = (self.xml.findtext(f"{clock}/List/Offsets") or "").split()
        minutes = [float(s) / 60 for s in offsets] or [t * step for t in range(sizes.get("T", 1))]
        self.times = dict(enumerate(minutes))
        is_colour = "S" in sizes and "C" not in sizes  # several channels are only tinted
        return sizes | {"S": 3 if is_colour else 1}

    def _plane(self, at: dict[str, int]) -> np.ndarray:
        starts = dict(zip(self.image.dims, self.image.start, strict=True))
        chosen: dict = {axis: starts[axis] + index for axis, index in at.items()}
        # The box is given, or a plane that lacks a tile would be smaller than the others.
        plane = self.image(roi=self.image.bbox, **chosen).asarray(maxworkers=1)
        if "S" not in starts:
            return plane
        return plane[..., :3] if "S" in self.axes else plane[..., :3].max(axis=-1)


class LifFile(MicroscopeFile):
    """Each image is a position, and so is each tile of one. A sweep's steps are channels."""

    def _open(self) -> list[str | None]:
        import liffile

        self.file = liffile.LifFile(self.path)
        weakref.finalize(self, self.file.close)
        images = [image for image in self.file.images if isinstance(image, liffile.LifImage)]
        self.tiles = [(image, m) for image in images for m in range(image.sizes.get("M", 1))]
        return [f"{i.name} {m + 1}" if "M" in i.sizes else i.name for i, m in self.tiles]

    def _choose(self, position: int) -> dict[str, int]:
        self.image, tile = self.tiles[position]
        self.fixed = {"M": tile} if "M" in self.image.sizes else {}
        places = self.image.coords
        self.sides = {a: Length.of(np.diff(places[a])[0], "m") for a in "XYZ" if a in places}
        self.times = dict(enumerate(places.get("T", np.zeros(0)) / 60))
        channels = self.image.xml_element.iterfind("Data/Image//ChannelDescription")
        self.channels = [channel.get("LUTName", "") for channel in channels]
        sizes, self.channel_axis = {a: n for a, n in self.image.sizes.items() if a != "M"}, "C"
        if "C" not in sizes and (swept := [axis for axis in "λΛ" if axis in sizes]):
            self.channel_axis = swept[0]
            sizes["C"] = sizes.pop(swept[0])
            self.channels = [f"{1e9 * metres:.0f}nm" for metres in places[swept[0]]]
        # A scan across the slices stores other planes than those of Y and X.
        is_flat = [axis for axis in self.image.sizes if axis != "S"][-2:] == ["Y", "X"]
        return {a: n for a, n in sizes.items() if is_flat or a != "Y"}

    def _plane(self, at: dict[str, int]) -> np.ndarray:
        at = {self.channel_axis if axis == "C" else axis: index for axis, index in at.items()}
        return self.image.frame(out=None, **at, **self.fixed)


class OmeZarr(MicroscopeFile):
    """An image, a plate or a collection, of version 0.4 or 0.5. The finest level is read."""

    def _open(self) -> list[str | None]:
        import zarr

        self.root: Any = zarr.open_group(self.path, mode="r")
        facts, self.places = self._facts(""), [""]
        if "plate" in facts:
            wells = [well["path"] for well in facts["plate"]["wells"]]
            fields = [(w, i["path"]) for w in wells for i in self._facts(w)["well"]["images"]]
            self.places = ["/".join(each) for each in fields]
            return [f"{well.replace('/', '')}_{field}" for well, field in fields]
        if "multiscales" not in facts:
            self.places = sorted(filter(str.isdigit, self.root.group_keys()), key=int)
        if not self.places:
            raise InputError(f"{self.path}: is a zarr folder, but no OME-Zarr image or plate")
        return [self._facts(place)["multiscales"][0].get("name") for place in self.places]

    def _facts(self, place: str) -> dict:
        attributes: dict = dict((self.root[place] if place else self.root).attrs)
        return attributes.get("ome", attributes)

    def _choose(self, position: int) -> dict[str, int]:
        facts = self._facts(place := self.places[position])
        pyramid = facts["multiscales"][0]
        finest = pyramid["datasets"][0]
        self.array: Any = self.root[inner := f"{place}/{finest['path']}".lstrip("/")]
        self.files = tuple(sorted(filter(Path.is_file, (self.path / inner).rglob("*"))))
        self.letters = [axis["name"].upper() for axis in pyramid["axes"]]
        changes = [
            c for each in (finest, pyramid) for c in each.get("coordinateTransformations", [])
        ]
        scale = np.prod([change["scale"] for change in changes if "scale" in change], axis=0)
        for letter, axis, step in zip(self.letters, pyramid["axes"], scale.tolist(), strict=True):
            self.sides[letter] = Length.of(step, axis["unit"]) if "unit" in axis else None
            if letter == "T" and (minutes := to_minutes(step, axis.get("unit"))):
                self.times = {t: t * minutes for t in range(self.array.shape[0])}
        self.channels = [c.get("label", "") for c in facts.get("omero", {}).get("channels", [])]
        return dict(zip(self.letters, self.array.shape, strict=True))

    def _plane(self, at: dict[str, int]) -> np.ndarray:
        return self.array[*(at.get(letter, 0) for letter in self.letters[:-2]), ...]


READERS: dict[str, type[MicroscopeFile]] = {".nd2": Nd2File, ".czi": CziFile, ".lif": LifFile}


def reader_of(path: Path) -> type[MicroscopeFile] | None:
    if any((path / name).is_file() for name in ("zarr.json", ".zgroup")):
        return OmeZarr
    return READERS.get(path.suffix.lower()) if path.is_file() else None
