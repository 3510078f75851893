"""Where the recipes, the weights and the published tables are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries these folders inside the package; a clone has them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "models").is_dir() else _PACKAGE.parent

MODELS = _ROOT / "models"
WEIGHTS = _ROOT / "weights"
PUBLISHED = (_ROOT if _ROOT == _PACKAGE else _ROOT / "evaluation") / "published"
