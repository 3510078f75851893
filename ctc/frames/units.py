"""Units as ImageJ and OME write them.

A table, because pint takes longer to start than a small movie takes to link.
"""

import math
import re
from typing import NamedTuple

_MICRONS = {
    ("pm", "picometer", "picometre"): 1e-6,
    ("å", "angstrom", "ångström"): 1e-4,
    ("nm", "nanometer", "nanometre"): 1e-3,
    ("um", "micron", "micrometer", "micrometre"): 1,
    ("mm", "millimeter", "millimetre"): 1e3,
    ("cm", "centimeter", "centimetre"): 1e4,
    ("dm",): 1e5,
    ("m", "meter", "metre"): 1e6,
    ("thou",): 25.4,
    ("in", "inch", "inches"): 25_400,
}
_SECONDS = {
    ("ns", "nsec", "nanosecond"): 1e-9,
    ("us", "usec", "microsecond"): 1e-6,
    ("ms", "msec", "millisecond"): 1e-3,
    ("cs",): 1e-2,
    ("ds",): 1e-1,
    ("s", "sec", "second"): 1,
    ("min", "minute"): 60,
    ("ks",): 1e3,
    ("h", "hr", "hour"): 3600,
    ("d", "day"): 86_400,
}


class Length(NamedTuple):
    value: float
    unit: str

    @classmethod
    def of(cls, value: str | float | None, unit: object) -> Length | None:
        """A step between slices is negative where they were taken from the top down."""
        size = abs(float(value or 0))
        return cls(size, str(unit)) if 0 < size < math.inf else None

    @property
    def microns(self) -> float | None:
        """None for a unit such as `pixel`."""
        factor = _factor(_MICRONS, self.unit)
        return None if factor is None else rounded(self.value * factor)


def to_minutes(value: str | float | None, unit: object) -> float | None:
    factor = _factor(_SECONDS, str(unit))
    if value in (None, "") or factor is None:
        return None
    minutes = float(value or 0) * factor / 60
    return minutes if math.isfinite(minutes) else None


def rounded(value: float, digits: int = 6) -> float:
    """Without the noise of a file's fractions."""
    return float(f"{value:.{digits}g}")


def _factor(table: dict[tuple[str, ...], float], unit: str) -> float | None:
    wanted = _spelling(unit)
    singular = wanted.removesuffix("s") if len(wanted) > 2 else wanted
    return next((by for names, by in table.items() if wanted in names or singular in names), None)


def _spelling(unit: str) -> str:
    """The micro sign, the Greek mu and ImageJ's escapes of both become `u`."""
    unescaped = re.sub(r"\\u([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), unit)
    return unescaped.strip().casefold().replace("\N{GREEK SMALL LETTER MU}", "u")
