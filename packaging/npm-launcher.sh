#!/bin/sh
# Becomes the binary of the package that npm chose for this machine, so that signals and exit codes are its own.
program=$(node -e '
const name = `webmcp-watcher-${process.platform}-${process.arch}`;
try {
  console.log(require("module").createRequire(require("fs").realpathSync(process.argv[1])).resolve(`${name}/bin/watcher`));
} catch {
  console.error(`watcher: the package ${name} is not installed\nTry: install again without --omit=optional; there are builds for Linux and macOS on x64 and arm64`);
  process.exit(1);
}' "$0") || exit 64
exec "$program" "$@"
