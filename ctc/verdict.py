"""How far a result can be trusted, as told from the movie alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Level = Literal["good", "check", "poor"]
LEVELS: tuple[Level, ...] = ("good", "check", "poor")


@dataclass(frozen=True)
class Verdict:
    level: Level
    reasons: tuple[str, ...]
    next_step: str

    def __str__(self) -> str:
        lines = [f"verdict: {self.level}", *self.reasons, f"Next: {self.next_step}"]
        return "\n  ".join(lines)

    def as_found(self) -> dict[str, Any]:
        """Its entries in a record's `found`."""
        return {"verdict": self.level, "reasons": [*self.reasons], "next_step": self.next_step}

    @classmethod
    def of_found(cls, found: Mapping[str, Any]) -> "Verdict | None":
        """None for a record that has none."""
        if found.get("verdict") not in LEVELS:
            return None
        return cls(found["verdict"], tuple(found.get("reasons", ())), found.get("next_step", ""))
