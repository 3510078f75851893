#!/usr/bin/env bash
exec bash "$(dirname -- "${BASH_SOURCE[0]}")/run-sequence.sh" BF-C2DL-MuSC 01
