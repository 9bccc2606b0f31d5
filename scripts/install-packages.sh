#!/bin/sh
# Installs the npm packages of a checkout when they are missing or older than the lock file.
set -eu
cd "$(dirname "$0")/.."
if [ ! -e node_modules/.package-lock.json ] || [ package-lock.json -nt node_modules/.package-lock.json ]; then
  # `install` rather than `ci`: it leaves in place the files that running agents' hosts were started from.
  npm install --include=dev --include=optional --ignore-scripts --no-save --no-audit --no-fund --loglevel=error >&2
fi
