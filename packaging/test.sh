#!/bin/sh
# Installs what build.sh made in each way that a user can, and runs a cycle of the example with it, outside the checkout.
set -eu
cd "$(dirname "$0")/.."
checkout=$PWD
version=${VERSION:-$(cat cmd/watcher/VERSION)}
platform=$(go env GOOS)_$(go env GOARCH)
for_this_machine=$checkout/dist/webmcp-watcher-$(node -p 'process.platform + "-" + process.arch')-$version.tgz
launcher=$checkout/dist/webmcp-watcher-$version.tgz
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() { echo "FAIL $*" >&2; exit 1; }

# Arguments: the way of installing, the program, and the version that it must print.
cycle() (
	cd "$(mktemp -d "$work/project.XXXXXX")"
	cp -r "$checkout/example/site" "$checkout/example/battery" "$checkout/.cache/npm/node_modules/@w3c/webmcp-polyfill/dist/polyfill.js" .
	cat >config.yaml <<-'END'
		state_dir: state
		sources: {spec: false, chrome: false, sdks: [], mcp_protocol: false}
		sites:
		  - {name: workshops, dir: site, polyfill: polyfill.js, timeout: 60s, mcp: {command: ["${WATCHER_BIN}", example-server]}}
	END
	"$2" version | grep -qF "watcher $3 (" || fail "$1: want version $3, got $("$2" version)"
	"$2" check-now >output 2>&1 && grep -q '^PASS  24/24 pass' output || fail "$1: $(cat output)"
	sed -i 's/text: Rita/text: Ana/' battery/driver.yaml
	code=0
	"$2" battery >output 2>&1 || code=$?
	[ $code = 2 ] || fail "$1: a broken seal gave exit $code"
	echo "ok   $1: $("$2" version), 24/24 pass"
)

# With an empty cache and no network, nothing but the tarballs can be installed.
npm_install() { npm install --offline --cache "$work/npm-cache" --ignore-scripts --no-audit --no-fund --silent "$@"; }

(cd dist && sha256sum --quiet -c SHA256SUMS)
for archive in dist/*.tar.gz; do
	target=${archive#dist/webmcp-watcher_"$version"_} && target=${target%.tar.gz}
	mkdir "$work/$target" && tar -xzf "$archive" -C "$work/$target"
	built=$(go version -m "$work/$target/watcher" | awk -F= '/GOOS=/ { os = $2 } /GOARCH=/ { arch = $2 } END { print os "_" arch }')
	[ "$built" = "$target" ] || fail "$archive holds a program for $built"
done
cycle archive "$work/$platform/watcher" "$version"

# Unpacked, so as to need no root. `make test-service` installs it under systemd.
dpkg -x dist/*.deb "$work/deb"
cycle .deb "$work/deb/usr/bin/watcher" "$version"

npm_install --global --prefix "$work/global" "$for_this_machine"
cycle "npm, global" "$work/global/bin/watcher" "$version"

npm_install --prefix "$work/app" "$launcher" "$for_this_machine"
cycle "npm, through the launcher" "$work/app/node_modules/webmcp-watcher/bin/watcher" "$version"
"$work/app/node_modules/.bin/watcher" version >/dev/null

git clone --quiet "file://$checkout" "$work/clone"
(cd "$work/clone" && GOBIN=$work/go-bin go install ./cmd/watcher)
cloned=$(cat "$work/clone/cmd/watcher/VERSION")
rm -rf "$work/clone"
cycle "go install" "$work/go-bin/watcher" "$cloned"
