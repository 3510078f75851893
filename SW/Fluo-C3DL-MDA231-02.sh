#!/usr/bin/env bash
exec bash "$(dirname -- "${BASH_SOURCE[0]}")/run-sequence.sh" Fluo-C3DL-MDA231 02
