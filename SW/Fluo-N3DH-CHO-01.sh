#!/usr/bin/env bash
exec bash "$(dirname -- "${BASH_SOURCE[0]}")/run-sequence.sh" Fluo-N3DH-CHO 01
