"""What ImageJ and OME-TIFF files say of their pixel size, frame interval and channels."""

import math
from xml.etree import ElementTree

import numpy as np

from ctc.calibration import Calibration
from ctc.frames.tiff import TiffImage

MICRONS = {"nm": 1e-3, "mm": 1e3, "cm": 1e4} | dict.fromkeys(
    ("µm", "μm", "um", "micron", "microns", "micrometer", "micrometre", "\\u00b5m"), 1.0
)
SECONDS = {
    **dict.fromkeys(("ms", "msec"), 1e-3),
    **dict.fromkeys(("s", "sec", "second", "seconds"), 1.0),
    **dict.fromkeys(("min", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600.0),
}


def calibration_of(image: TiffImage) -> Calibration:
    if (pixels := _ome_pixels(image)) is not None:
        z, y, x = (
            _in(MICRONS, pixels.get(f"PhysicalSize{a}"), pixels.get(f"PhysicalSize{a}Unit", "um"))
            for a in "ZYX"
        )
        seconds = _in(SECONDS, pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s"))
        seconds = seconds or _time_between_planes(pixels)
    elif facts := image.file.imagej_metadata:
        unit, (across, down) = facts.get("unit"), image.series.keyframe.resolution
        x = _in(MICRONS, across and 1 / across, unit)
        y = _in(MICRONS, down and 1 / down, facts.get("yunit", unit))
        z = _in(MICRONS, facts.get("spacing", 1), facts.get("zunit", unit))  # 1 is not written
        seconds = _in(SECONDS, facts.get("finterval"), facts.get("tunit", "s"))
    else:
        return Calibration()
    spacing = (z or x, y or x, x) if x and (z or "Z" not in image.axes) else None
    return Calibration(x, seconds and seconds / 60, spacing)


def channel_names(image: TiffImage) -> list[str]:
    pixels = _ome_pixels(image)
    names = [] if pixels is None else [c.get("Name", "") for c in pixels.findall("{*}Channel")]
    return names if all(names) else []


def _ome_pixels(image: TiffImage) -> ElementTree.Element | None:
    if image.series.kind != "ome":
        return None
    found = ElementTree.fromstring(image.file.ome_metadata or "").findall("{*}Image/{*}Pixels")
    return found[image.file.series.index(image.series)]


def _time_between_planes(pixels: ElementTree.Element) -> float | None:
    times = {
        int(plane.get("TheT", 0)): float(plane.attrib["DeltaT"])
        * SECONDS.get(plane.get("DeltaTUnit", "s"), math.nan)
        for plane in pixels.findall("{*}Plane[@DeltaT]")
    }
    steps = np.diff([times[t] for t in sorted(times)])
    return _in(SECONDS, np.median(steps), "s") if len(steps) else None


def _in(units: dict[str, float], value: str | float | None, unit: object) -> float | None:
    converted = float(value or 0) * units.get(str(unit).lower(), 0)
    return float(f"{converted:.6g}") if 0 < converted < math.inf else None
