"""Cell segmentation and lineage tracking with DMNet and M2Track.

Names are imported on first use, so that scoring does not wait for torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ctc.challenge.download import download as download
    from ctc.challenge.submission import package as package
    from ctc.challenge.tables import leaderboard as leaderboard
    from ctc.demonstration import demo as demo
    from ctc.errors import InputError as InputError
    from ctc.evaluate.datasets import score_datasets as score_datasets
    from ctc.evaluate.scoring import score as score
    from ctc.evaluate.scoring import score_arrays as score_arrays
    from ctc.evaluate.validation import validate as validate
    from ctc.export.formats import write_export as write_export
    from ctc.lineage import Lineage as Lineage
    from ctc.pipeline.many import run_many as run_many
    from ctc.pipeline.one import link as link
    from ctc.pipeline.one import run as run
    from ctc.results.loading import load as load
    from ctc.review.page import write_report as write_report
    from ctc.simulation.movie import simulate as simulate
    from ctc.train.fit import train_model as train_model

__version__ = "0.1.0"

_HOMES = {
    "InputError": "errors",
    "Lineage": "lineage",
    "demo": "demonstration",
    "download": "challenge.download",
    "leaderboard": "challenge.tables",
    "link": "pipeline.one",
    "load": "results.loading",
    "package": "challenge.submission",
    "run": "pipeline.one",
    "run_many": "pipeline.many",
    "score": "evaluate.scoring",
    "score_arrays": "evaluate.scoring",
    "score_datasets": "evaluate.datasets",
    "simulate": "simulation.movie",
    "train_model": "train.fit",
    "validate": "evaluate.validation",
    "write_export": "export.formats",
    "write_report": "review.page",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'ctc' has no attribute {name!r}")
    return getattr(import_module(f"ctc.{_HOMES[name]}"), name)
