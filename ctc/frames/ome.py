"""What the XML of an OME-TIFF says."""

import math
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

from ctc.frames.units import Length, to_minutes


def metadata_file(path: Path, xml: str | None) -> Path | None:
    """The file beside `path` that holds its metadata, if it has none of its own."""
    if xml is None or "BinaryOnly" not in xml:
        return None
    pointer = fromstring(xml).find("{*}BinaryOnly")
    return None if pointer is None else path.with_name(Path(pointer.attrib["MetadataFile"]).name)


def pixels_of(xml: str, path: Path, plane: tuple[int, ...], index: int) -> Element:
    """The element for the image in `path`, which has `index` others with such planes before it."""

    def likeness(pixels: Element) -> tuple[bool, bool]:
        fits = all(int(pixels.attrib[side]) in plane for side in ("SizeY", "SizeX"))
        return fits, path.name in file_names(pixels)

    return sorted(fromstring(xml).findall("{*}Image/{*}Pixels"), key=likeness, reverse=True)[index]


def file_names(pixels: Element) -> set[str]:
    names = (uuid.get("FileName") for uuid in pixels.findall("{*}TiffData/{*}UUID"))
    return {Path(name).name for name in names if name}


def channel_names(pixels: Element) -> list[str]:
    names = [channel.get("Name", "") for channel in pixels.findall("{*}Channel")]
    return names if all(names) else []


def pixel_side(pixels: Element, axis: str) -> Length | None:
    key = f"PhysicalSize{axis}"
    return Length.of(pixels.get(key), pixels.get(f"{key}Unit", "µm"))


def planned_interval(pixels: Element) -> float | None:
    return to_minutes(pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s"))


def frame_times(pixels: Element) -> dict[int, float]:
    """The minute at which each frame's first plane was taken, where that is recorded."""
    times: dict[int, float] = {}
    for plane in pixels.findall("{*}Plane"):
        frame = int(plane.get("TheT", 0))
        time = to_minutes(plane.get("DeltaT"), plane.get("DeltaTUnit", "s"))
        if time is not None:
            times[frame] = min(time, times.get(frame, math.inf))
    return times
