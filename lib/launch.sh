# Sourced by each launcher, with $root set to the package. Replaces the shell with the packaged Bun.
# The flags are those of bunCommand in src/base/programs.ts; a test keeps the two alike.
launch() {
  unset BUN_OPTIONS # it could inject a --preload
  dir=$root
  while :; do # npx and local installs hoist dependencies to a parent folder
    for bun in "$dir"/node_modules/@oven/bun-*/bin/bun; do
      [ -x "$bun" ] && exec "$bun" --no-env-file --no-install --config=/dev/null "$@"
    done
    [ -n "$dir" ] || break
    dir=${dir%/*}
  done
  echo "error: Shepherd's Bun runtime is not installed. Run 'npm install' in $root, with optional dependencies." >&2
  exit 127
}
