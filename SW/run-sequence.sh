#!/usr/bin/env bash
# run-sequence.sh DATASET NN: reads ../DATASET/NN and writes ../DATASET/NN_RES.
# $CTC_DATA names another folder of datasets, such as that of the test sequences.
# Uses $PYTHON, or else the clone's .venv, or else python3.
set -euo pipefail
top=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
sequence=${CTC_DATA:-$top}/$1/$2

if [ ! -d "$sequence" ]; then
  echo "error: $sequence: no such folder" >&2
  echo "In $top, run 'ctc download $1', or link the dataset's folder there." >&2
  exit 1
fi

python=${PYTHON:-$top/.venv/bin/python}
[ -n "${PYTHON:-}" ] || [ -x "$python" ] || python=python3
if ! "$python" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("lap"))'; then
  echo "error: $python lacks the dependencies; in $top, run" >&2
  echo "  python3 -m venv .venv && .venv/bin/pip install ." >&2
  exit 1
fi
PYTHONPATH=$top${PYTHONPATH:+:$PYTHONPATH} exec "$python" -m ctc run "$sequence" --overwrite
