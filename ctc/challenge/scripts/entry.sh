#!/usr/bin/env bash
# Run setup.sh once before this, or name a Python that has requirements.txt in $PYTHON.
set -euo pipefail
CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")"
python=${PYTHON:-.venv/bin/python}
command -v "$python" >/dev/null || { echo "error: no $python; run $PWD/setup.sh" >&2; exit 1; }
exec "$python" -m ctc ARGUMENTS --overwrite
