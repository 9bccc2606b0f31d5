#!/bin/sh
# Installs the npm packages of a checkout when they are missing or older than the lock file.
# With `--server` it leaves out the tests' packages, which are most of the download, unless they are there already.
set -eu
cd "$(dirname "$0")/.."

dev=include
[ "${1-}" != --server ] || [ -d node_modules/typescript ] || dev=omit
stamp=node_modules/.package-lock.json
if [ ! -e $stamp ] || [ package-lock.json -nt $stamp ] || { [ $dev = include ] && [ ! -d node_modules/typescript ]; }; then
  # `install` rather than `ci`: it leaves in place the files that running agents' hosts were started from.
  npm install --$dev=dev --include=optional --ignore-scripts --no-save --no-audit --no-fund --loglevel=error >&2
fi
