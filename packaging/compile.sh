#!/bin/sh
# Builds the binary as it is shipped. Arguments: the file to write, and the version that it gives.
set -eu
cd "$(dirname "$0")/.."
# Most of an idle daemon's memory is its own code, and without inlining that is 3 MB smaller. The browsers do the heavy work.
CGO_ENABLED=0 exec go build -trimpath -gcflags=all=-l -ldflags "-s -w -X main.release=$2" -o "$1" ./cmd/watcher
