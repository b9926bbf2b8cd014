#!/bin/sh
# Boots Debian in a container with no network, and runs inside.sh there on the package that
# `make package` just built. Nothing that the container writes is kept.
set -eu
cd "$(dirname "$0")/../.."
packages=systemd-sysv,dbus,sudo,procps,ca-certificates,curl,chromium,nodejs,git,openssh-server
root=$PWD/.cache/boottest-$(echo $packages | cksum | cut -d' ' -f1)
for program in mmdebstrap systemd-nspawn; do
	command -v $program >/dev/null || { echo "please install: mmdebstrap systemd-container" >&2; exit 1; }
done

if [ ! -d "$root" ]; then
	mkdir -p .cache
	rm -rf "$root.partial"
	mmdebstrap --variant=apt --include=$packages bookworm "$root.partial"
	mv "$root.partial" "$root"
fi

given=$(mktemp -d)
trap 'rm -rf "$given"' EXIT
# shellcheck disable=SC2012 # the names are ours
cp "$(ls -t dist/*.deb | head -1)" "$given/package.deb"
cp -r systemd/boottest/* example/site example/battery "$given"
cp .cache/npm/node_modules/@w3c/webmcp-polyfill/dist/polyfill.js "$given/polyfill.js"

# The other way to install.
git clone --quiet "file://$PWD" "$given/clone"
(cd "$given/clone" && GOBIN=$given/go-bin go install ./cmd/watcher)
rm -rf "$given/clone"
chmod -R a+rX "$given"

# The container's own filter leaves Landlock out, and it is the unit's that is on trial.
systemd-nspawn --quiet --directory "$root" --volatile=overlay --private-network --register=no --keep-unit \
	--system-call-filter="landlock_add_rule landlock_create_ruleset landlock_restrict_self" \
	--console=read-only --bind-ro "$given:/given" --boot -- systemd.show_status=no systemd.run=/given/inside.sh
