#!/usr/bin/env bash
exec bash "$(dirname -- "${BASH_SOURCE[0]}")/SW/BF-C2DL-HSC-01.sh"
