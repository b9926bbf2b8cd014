#!/bin/sh
# Builds into dist/ an archive and an npm tarball for each of PLATFORMS, the .deb for GOARCH, and their checksums.
set -eu
cd "$(dirname "$0")/.."
export CGO_ENABLED=0
name=webmcp-watcher
version=${VERSION:-$(cat cmd/watcher/VERSION)}
platforms=${PLATFORMS:-linux_amd64 linux_arm64 darwin_amd64 darwin_arm64}
deb_arch=${GOARCH:-$(go env GOARCH)}
description="Says when an upstream change breaks a site's WebMCP and MCP tools"
unset GOARCH

compile() { GOOS=${1%_*} GOARCH=${1#*_} packaging/compile.sh "dist/build/$1/watcher" "$version"; }

archive() {
	cp -r README.md docs "dist/build/$1/"
	tar -czf "dist/${name}_${version}_$1.tar.gz" --owner=0 --group=0 -C "dist/build/$1" watcher README.md docs
}

npm_cpu() { echo "${1#*_}" | sed s/amd64/x64/; }
npm_name() { echo "$name-${1%_*}-$(npm_cpu "$1")"; }

# Arguments: the package's name, the file to install as watcher, and more fields of its package.json.
npm_tarball() {
	folder=dist/build/npm/$1
	mkdir -p "$folder/bin"
	cp "$2" "$folder/bin/watcher"
	cp README.md "$folder/"
	printf '{"name": "%s", "version": "%s", "description": "%s", "bin": {"watcher": "bin/watcher"}, %s}\n' \
		"$1" "$version" "$description" "$3" >"$folder/package.json"
	npm pack --silent --offline --pack-destination dist "./$folder" >/dev/null
}

deb() {
	for shell in bash zsh fish; do go run -trimpath ./cmd/watcher completion $shell >dist/build/completion.$shell; done
	# Between releases, the commit's time keeps one package newer than the last.
	deb_version=$version
	if [ -z "${VERSION:-}" ] && ! git tag --points-at HEAD | grep -qxF "v$version"; then
		after_release=$(git tag --merged HEAD --list "v$version")
		deb_version=$version$([ -n "$after_release" ] && echo + || echo '~')$(git log -1 --format=%ct.%h)
	fi
	GOBIN=$PWD/dist/build go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
	DEB_VERSION=$deb_version GOARCH=$deb_arch MAINTAINER=${MAINTAINER:-$(git log -1 --format='%an <%ae>')} \
		dist/build/nfpm package -f systemd/nfpm.yaml -p deb -t dist/
}

rm -rf dist
dependencies=
for platform in $platforms; do
	echo "building $platform"
	compile "$platform"
	archive "$platform"
	npm_tarball "$(npm_name "$platform")" "dist/build/$platform/watcher" "\"os\": [\"${platform%_*}\"], \"cpu\": [\"$(npm_cpu "$platform")\"]"
	dependencies="$dependencies${dependencies:+, }\"$(npm_name "$platform")\": \"$version\""
done
npm_tarball $name packaging/npm-launcher.sh "\"optionalDependencies\": {$dependencies}"
[ -f "dist/build/linux_$deb_arch/watcher" ] || compile "linux_$deb_arch"
deb
(cd dist && sha256sum -- *.deb *.tar.gz *.tgz >SHA256SUMS)
