#!/bin/sh
# Runs the tests, all of them or those named, after installing the programs that they need.
set -eu
cd "$(dirname "$0")/.."
sh scripts/install-programs.sh
exec scripts/bun test --timeout=120000 --parallel=2 "$@"
