from .challenge.download import download as download
from .challenge.leaderboard import leaderboard as leaderboard
from .challenge.submission import package as package
from .demonstration import demo as demo
from .errors import InputError as InputError
from .evaluate.averages import score_datasets as score_datasets
from .evaluate.scoring import score as score
from .evaluate.scoring import score_arrays as score_arrays
from .evaluate.validation import validate as validate
from .export.formats import write_export as write_export
from .lineage import Lineage as Lineage
from .pipeline.many import run_many as run_many
from .pipeline.one import link as link
from .pipeline.one import run as run
from .results.loading import correct as correct
from .results.loading import load as load
from .results.result import Result as Result
from .review.page import write_report as write_report
from .review.server import serve_review as serve_review
from .simulation.movie import simulate as simulate
from .train.fit import train_model as train_model

__version__: str
from .verdict import Verdict as Verdict
