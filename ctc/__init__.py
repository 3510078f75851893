"""Cell segmentation and lineage tracking with DMNet and M2Track.

Names are imported on first use, so that scoring does not wait for torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ctc.challenge.tables import leaderboard as leaderboard
    from ctc.demonstration import demo as demo
    from ctc.errors import InputError as InputError
    from ctc.evaluate.datasets import score_datasets as score_datasets
    from ctc.evaluate.scoring import score as score
    from ctc.evaluate.scoring import score_arrays as score_arrays
    from ctc.evaluate.validation import validate as validate
    from ctc.lineage import Lineage as Lineage
    from ctc.pipeline import link as link
    from ctc.pipeline import run as run
    from ctc.simulation import simulate as simulate
    from ctc.train.fit import train_model as train_model

__version__ = "0.1.0"

_HOMES = {
    "InputError": "errors",
    "Lineage": "lineage",
    "demo": "demonstration",
    "leaderboard": "challenge.tables",
    "link": "pipeline",
    "run": "pipeline",
    "score": "evaluate.scoring",
    "score_arrays": "evaluate.scoring",
    "score_datasets": "evaluate.datasets",
    "simulate": "simulation",
    "train_model": "train.fit",
    "validate": "evaluate.validation",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'ctc' has no attribute {name!r}")
    return getattr(import_module(f"ctc.{_HOMES[name]}"), name)
