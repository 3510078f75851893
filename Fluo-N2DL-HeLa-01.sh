#!/usr/bin/env bash
exec bash "$(dirname -- "${BASH_SOURCE[0]}")/SW/Fluo-N2DL-HeLa-01.sh"
