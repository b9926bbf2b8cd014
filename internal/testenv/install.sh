#!/bin/sh
# Installs what is missing for `make demo`, `make test` or `make test-grid` (argument: demo, test or grid).
# System packages come from apt; everything else goes into .cache in the checkout.
set -eu
cd "$(dirname "$0")/../.."
cache=$PWD/.cache
lint_version=2.12.2

have() { command -v "$1" >/dev/null; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

apt_update() {
	[ -n "${updated:-}" ] || as_root apt-get update -qq
	updated=yes
}

# Arguments are COMMAND:PACKAGE pairs.
system_packages() {
	missing=
	for pair; do have "${pair%%:*}" || missing="$missing ${pair#*:}"; done
	[ -n "$missing" ] || return 0
	have apt-get || { echo "please install:$missing" >&2; return 1; }
	apt_update
	# shellcheck disable=SC2086 # one word for each package
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
}

# Unpacked beside the system's browser, not over it.
old_chromium() {
	[ ! -d "$cache/chromium-150" ] || return 0
	apt_update
	version=$(apt-cache madison chromium | awk '$3 ~ /^150\./ { print $3; exit }')
	[ -n "$version" ] || { echo "apt offers no Chromium 150: unpack its packages into $cache/chromium-150" >&2; return 1; }
	debs=$(mktemp -d "$cache/debs.XXXXXX")
	(cd "$debs" && apt-get download -qq "chromium=$version" "chromium-common=$version" "chromium-headless-shell=$version")
	for deb in "$debs"/*.deb; do dpkg -x "$deb" "$debs/tree"; done
	mv "$debs/tree" "$cache/chromium-150"
	rm -r "$debs"
}

# Arguments are a package.json, and the folder in the cache for its packages.
node_packages() {
	! cmp -s "$1" "$cache/$2/installed.json" || return 0
	mkdir -p "$cache/$2"
	cp "$1" "$cache/$2/"
	npm install --prefix "$cache/$2" --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel=error
	cp "$1" "$cache/$2/installed.json"
}

# conda-forge's build saves minutes of compiling.
linter() {
	[ ! -x "$cache/lint/bin/golangci-lint" ] || return 0
	have micromamba && micromamba create -y -q -p "$cache/lint" -c conda-forge "golangci-lint=$lint_version" && return 0
	GOBIN=$cache/lint/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$lint_version"
}

# Browserless wants Node 24, which Debian lacks.
grid_node() {
	[ ! -x "$cache/node24/bin/node" ] || return 0
	if have node && [ "$(node -p 'parseInt(process.versions.node)')" = 24 ]; then
		mkdir -p "$cache/node24/bin"
		ln -sf "$(command -v node)" "$cache/node24/bin/node"
	elif have micromamba; then
		micromamba create -y -q -p "$cache/node24" --override-channels -c conda-forge nodejs=24
	else
		echo "please install Node 24, or micromamba" >&2
		return 1
	fi
}

# It looks for Chromium where Playwright would have put it, and will not start with routes for browsers that it lacks.
browserless() (
	PATH=$cache/node24/bin:$PATH
	node_packages internal/testenv/grid/package.json grid
	cd "$cache/grid"
	for other in chrome edge firefox webkit; do rm -rf "node_modules/@browserless.io/browserless/build/routes/$other"; done
	expected=$(PLAYWRIGHT_BROWSERS_PATH=$PWD/browsers node -p 'require("playwright-core").chromium.executablePath()')
	mkdir -p "$(dirname "$expected")"
	ln -sf "$(command -v chromium)" "$expected"
)

mkdir -p "$cache"
case $1 in
demo)
	system_packages npm:npm
	# Without apt, `watcher demo` fetches Chrome's Stable build itself.
	have google-chrome || system_packages chromium:chromium || true
	;;
test)
	system_packages npm:npm chromium:chromium chromium-headless-shell:chromium-headless-shell systemd-analyze:systemd \
		tinyproxy:tinyproxy-bin curl:curl firefox-esr:firefox-esr
	old_chromium
	node_packages internal/testenv/package.json npm
	node_packages internal/reactapp/app/package.json reactapp
	linter
	;;
grid)
	grid_node
	browserless
	;;
esac
