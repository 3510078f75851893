#!/usr/bin/env bash
exec bash "$(dirname -- "${BASH_SOURCE[0]}")/run-sequence.sh" PhC-C2DL-PSC 01
