#!/bin/sh
# Installs the real programs that tests and benchmarks use, where it can. A test whose program is
# still missing is reported as skipped, or fails when CI=true (test/support/programs.ts).
set -u
cd "$(dirname "$0")/.."

missing=
need() { command -v "$1" >/dev/null 2>&1 || missing="$missing $2"; }
need chromium chromium
need tmux tmux
need bwrap bubblewrap
need curl curl
need git-lfs git-lfs
need lsof lsof
need openssl openssl
need ps procps
need setpriv util-linux
ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || need initdb postgresql

sudo=
[ "$(id -u)" = 0 ] || sudo="sudo -n"
if [ -n "$missing" ]; then
  # shellcheck disable=SC2086 # the lists are meant to split
  { $sudo apt-get update -qq && $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $missing; } >/dev/null 2>&1 ||
    echo "Could not install these Debian packages:$missing" >&2
fi

if ! command -v gitea >/dev/null 2>&1 && [ ! -x .test-tools/bin/gitea ]; then
  micromamba create -y -q -p "$PWD/.test-tools" -c conda-forge gitea >/dev/null 2>&1 ||
    echo "Could not install gitea with micromamba" >&2
fi

# Unpacked, not installed: Debian's package would start a broker that listens on every interface.
if ! command -v nats-server >/dev/null 2>&1 && [ ! -x /usr/sbin/nats-server ] && [ ! -x .test-tools/bin/nats-server ]; then
  work=$(mktemp -d)
  fetch() { (cd "$work" && apt-get download -qq nats-server); }
  # shellcheck disable=SC2086
  { { fetch || { $sudo apt-get update -qq && fetch; }; } && dpkg -x "$work"/*.deb "$work" &&
    install -D "$work/usr/sbin/nats-server" .test-tools/bin/nats-server; } >/dev/null 2>&1 ||
    echo "Could not fetch Debian's nats-server" >&2
  rm -rf "$work"
fi
exit 0
