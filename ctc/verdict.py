"""How far a result can be trusted, as told from the movie alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Level = Literal["good", "check", "poor"]
LEVELS: tuple[Level, ...] = ("good", "check", "poor")


@dataclass(frozen=True)
class Verdict:
    level: Level
    reasons: tuple[str, ...]
    next_step: str
    signs: Mapping[str, float] = field(default_factory=dict)  # the measurements behind it

    def __str__(self) -> str:
        lines = [f"verdict: {self.level}", *self.reasons, f"Next: {self.next_step}"]
        return "\n  ".join(lines)

    def as_found(self) -> dict[str, Any]:
        """Its entries in a record's `found`."""
        words = {"verdict": self.level, "reasons": [*self.reasons], "next_step": self.next_step}
        return words | {"signs": {name: round(value, 4) for name, value in self.signs.items()}}

    @classmethod
    def of_found(cls, found: Mapping[str, Any]) -> Verdict | None:
        """None for a record that has none."""
        if found.get("verdict") not in LEVELS:
            return None
        reasons, next_step = tuple(found.get("reasons", ())), found.get("next_step", "")
        return cls(found["verdict"], reasons, next_step, found.get("signs", {}))
