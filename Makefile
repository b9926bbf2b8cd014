export CGO_ENABLED = 0

.PHONY: build demo test quick fuzz model mutate deps lint typecheck faults differential mcp-differential firefox real-app soak bench package test-install test-service test-grid vulncheck apidiff upgrade

build:
	go build -o bin/watcher ./cmd/watcher

demo: build
	internal/testenv/install.sh demo
	bin/watcher demo

# The race detector is the one thing that needs cgo. Go's cache cannot see a browser change, hence -count.
test: lint typecheck
	CGO_ENABLED=1 go test -race -count=1 -timeout 14m ./...

# The packages whose tests start a browser.
BROWSER_TESTS = /(battery/(draft|runner|internal/(chromium|firefox))|cmd/watcher|example|internal/(bench|e2e|network)|sources/chrome|watcher/(lab|web))$$
quick: deps
	go test $$(go list ./... | grep -Ev '$(BROWSER_TESTS)')

# Go fuzzes one target at a time.
FUZZTIME ?= 2m
fuzz:
	grep -roE --include='*_test.go' --exclude-dir=.cache '^func Fuzz\w+' . | sed -E 's|/[^/]*:func||' | while read -r package target; do \
		go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) $$package </dev/null || exit 1; \
	done

SEED ?= 1
faults: deps
	go test -v -count=1 -timeout 1h -run Fault ./internal/e2e -whole -seed $(SEED)

# ALTERATIONS=5000 tries them all.
ALTERATIONS ?= 500
mcp-differential: deps
	go test -v -count=1 -timeout 1h -run 'TestDifferential(AgainstTheOfficialClients|OnFinePoints)' ./battery/runner -alterations $(ALTERATIONS) -alterations-seed $(SEED)

firefox: deps
	go test -count=1 -p 1 -timeout 1h -run 'Firefox|EveryEngine' ./battery/internal/firefox ./battery/runner ./example -firefox

real-app: deps
	go test -v -count=1 -timeout 1h -run ReactApp ./internal/e2e -whole

PAGES ?= 200
differential: deps
	go test -v -count=1 -timeout 2h -run VisitorDoes ./battery/runner -pages $(PAGES) -seed $(SEED)

HISTORIES ?= 5000
model:
	GOGC=400 go test -count=1 -timeout 2h -run TestModel ./watcher -histories $(HISTORIES) -first-seed $(SEED)

mutate:
	go run ./internal/mutate ./watcher/internal/decide

soak: deps
	go test -v -count=1 -timeout 2h -run Soak ./internal/e2e -whole

BENCH ?= Example|App|Probe|QuietCycle|IdleDaemon|Sites
ROUNDS ?= 20
bench: SITES ?= 10
bench: deps
	go test -run '^$$' -bench '$(BENCH)' -benchtime $(ROUNDS)x -timeout 2h ./internal/bench -sites $(SITES)

deps:
	internal/testenv/install.sh test

# The linter's cache names files by their full path, so another checkout's entries would lose their nolint comments.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/.cache/lint/results
lint: deps
	go vet ./...
	.cache/lint/bin/golangci-lint run

typecheck: deps
	.cache/npm/node_modules/.bin/tsc -p tsconfig.json

# Takes VERSION, PLATFORMS, GOARCH and MAINTAINER; see docs/install.md.
package:
	packaging/build.sh

test-install: deps package
	packaging/test.sh

# Needs root, and a machine that lets systemd-nspawn boot a container.
test-service: export PLATFORMS ?= linux_$(shell go env GOARCH)
test-service: deps package
	systemd/boottest/run.sh

# SITES is how many share one Browserless. STRIDE=1 cuts a connection at every message in turn.
STRIDE ?= 7
test-grid: SITES ?= 30
test-grid: deps
	internal/testenv/install.sh grid
	go test -v -count=1 -parallel 1 -timeout 1h -run Browserless ./internal/e2e -grid-sites $(SITES)
	go test -v -count=1 -timeout 2h -run TestGrid/cut_anywhere ./battery/runner -cut-stride $(STRIDE)

vulncheck:
	go run golang.org/x/vuln/cmd/govulncheck@v1.11.0 ./...

# Exported names against the last release. A shallow clone or a tarball lacks that commit, which is no failure.
RELEASE ?= a0afbf8
APIDIFF = go run golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f
apidiff:
	@git cat-file -e '$(RELEASE)^{commit}' 2>/dev/null || { echo "apidiff: not run, since this copy has no commit $(RELEASE)"; exit 0; }; \
	old=$$(mktemp -d) && trap 'rm -rf "$$old"' EXIT && git archive $(RELEASE) | tar -x -C "$$old" && \
	(cd "$$old" && $(APIDIFF) -m -w api webmcp-watcher) && \
	breaks=$$($(APIDIFF) -m -incompatible "$$old/api" webmcp-watcher 2>"$$old/log") || { cat "$$old/log"; exit 1; }; \
	test -z "$$breaks" || { echo "$$breaks"; exit 1; }; \
	echo "apidiff: nothing incompatible with $(RELEASE)"

# The last release fills a state folder, and this build takes it over.
upgrade: deps
	old=$$(mktemp -d) && trap 'rm -rf "$$old"' EXIT && git archive $(RELEASE) | tar -x -C "$$old" && \
	go build -C "$$old" -o released ./cmd/watcher && \
	go test -v -count=1 -run UpgradeFrom ./internal/e2e -released "$$old/released"
