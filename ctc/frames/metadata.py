"""A movie's calibration, from what its files say."""

import numpy as np
from tifffile import RESUNIT

from ctc.calibration import Calibration
from ctc.frames import ome
from ctc.frames.formats import MicroscopeFile
from ctc.frames.stored import Stored, decoding
from ctc.frames.tiff import TiffImage
from ctc.frames.units import Length, rounded, to_minutes

TAG_UNITS: dict[int, str] = {RESUNIT.INCH: "inch", RESUNIT.CENTIMETER: "cm"}
PRINTED_DOT = 20  # µm: a resolution tag coarser than this is a screen's or a printer's
JITTER = 1e-3  # of the interval: frames that are off by less are evenly spaced

Sides = tuple[Length | None, Length | None, Length | None]  # z, y, x


def calibration_of(
    image: Stored, is_volume: bool, frames: int, times: dict[int, float]
) -> Calibration:
    """`times` are the minutes at which frames were taken. They count for more than the plan."""
    if not isinstance(image, TiffImage | MicroscopeFile):
        return _clock(times, frames)
    with decoding(image.path):
        if isinstance(image, MicroscopeFile):
            (z, y, x), interval = map(image.sides.get, "ZYX"), None
        elif (pixels := image.ome_pixels) is not None:
            z, y, x = (ome.pixel_side(pixels, axis) for axis in "ZYX")
            interval = ome.planned_interval(pixels)
        else:
            facts = image.file.imagej_metadata or {}
            z, y, x = _imagej_sides(image, facts)
            interval = to_minutes(facts.get("finterval"), facts.get("tunit", "s"))
    planned = Calibration(
        pixel_size=x.microns if x else None,
        interval=rounded(interval) if interval and interval > 0 else None,
        spacing=_spacing(z if z or is_volume else x, y or x, x),
    )
    return _clock(times, frames) | planned


def recorded_times(image: Stored) -> dict[int, float]:
    """In minutes, by frame."""
    if isinstance(image, MicroscopeFile):
        return image.times
    if not isinstance(image, TiffImage):
        return {}
    with decoding(image.path):
        return {} if image.ome_pixels is None else ome.frame_times(image.ome_pixels)


def _imagej_sides(image: TiffImage, facts: dict) -> Sides:
    """Of a plain TIFF too, which has no `facts` and only the resolution tags."""
    page, unit = image.series.keyframe, facts.get("unit", "pixel")
    tag_unit = TAG_UNITS.get(page.resolutionunit)

    def side(per_unit: float, stated_unit: str) -> Length | None:
        size = 1 / per_unit if per_unit else None
        tagged, stated = Length.of(size, tag_unit), Length.of(size, stated_unit)
        if _is_microscopic(tagged):
            return tagged
        is_for_print = stated_unit == "inch" and not _is_microscopic(stated)
        return None if is_for_print else stated

    across, down = page.resolution
    z_unit = facts.get("zunit", unit)
    z = Length.of(facts.get("spacing"), z_unit)
    if "spacing" not in facts and Length(1, z_unit).microns == 1:
        z = Length(1, z_unit)  # ImageJ does not write a step of 1
    return z, side(down, facts.get("yunit", unit)), side(across, unit)


def _is_microscopic(side: Length | None) -> bool:
    microns = side.microns if side else None
    return microns is not None and microns < PRINTED_DOT


def _spacing(*sides: Length | None) -> tuple[float, float, float] | None:
    z, y, x = sides
    if not (z and y and x):
        return None
    if z.microns and y.microns and x.microns:
        return z.microns, y.microns, x.microns
    if z is not x and z.unit == y.unit == x.unit:  # such as pixels: only the ratios matter
        return rounded(z.value), rounded(y.value), rounded(x.value)
    return None


def _clock(times: dict[int, float], count: int) -> Calibration:
    """Frames without a time of their own are spread evenly between those with one."""
    frames = np.array(sorted(frame for frame in times if frame < count))
    minutes = np.array([times[frame] for frame in frames])
    steps = np.diff(minutes) / np.diff(frames)
    if len(steps) == 0 or (steps <= 0).any():  # some programs write 0 for every plane
        return Calibration()
    interval = float(np.median(steps))
    every_frame = np.arange(count)
    delays = np.interp(every_frame, frames, minutes - frames * interval)
    delays -= delays[0]
    if np.abs(delays).max() < JITTER * interval:
        return Calibration(interval=rounded(interval))
    own_times = tuple(rounded(time, digits=9) for time in every_frame * interval + delays)
    return Calibration(interval=rounded(interval), times=own_times)
