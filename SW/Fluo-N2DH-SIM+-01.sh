#!/usr/bin/env bash
exec bash "$(dirname -- "${BASH_SOURCE[0]}")/run-sequence.sh" Fluo-N2DH-SIM+ 01
