#!/bin/sh
# Runs the tests, all of them or those named, after installing the programs that they need.
set -eu
cd "$(dirname "$0")/.."
sh scripts/install-programs.sh
# Three workers keep two cores busy, since much of a test is waiting for a real agent.
exec scripts/bun test --timeout=180000 --parallel=3 "$@"
