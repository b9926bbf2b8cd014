export CGO_ENABLED = 0

.PHONY: build demo test deps lint typecheck

build:
	go build -o bin/watcher ./cmd/watcher

demo: build
	internal/testenv/install.sh demo
	bin/watcher demo

# The race detector is the one thing that needs cgo.
test: lint typecheck
	CGO_ENABLED=1 go test -race -timeout 14m ./...

deps:
	internal/testenv/install.sh test

lint: deps
	go vet ./...
	.cache/lint/bin/golangci-lint run

typecheck: deps
	.cache/npm/node_modules/.bin/tsc -p tsconfig.json
