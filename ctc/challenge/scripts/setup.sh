#!/usr/bin/env bash
# Installs what the entry scripts need into .venv, with Python 3.14.
# `./setup.sh gpu` adds torch, which the scripts then use if there is a GPU.
set -euo pipefail
CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")"
"${PYTHON:-python3}" -m venv .venv
.venv/bin/pip install -r requirements.txt
if [ "${1:-}" = gpu ]; then .venv/bin/pip install -r requirements-gpu.txt; fi
