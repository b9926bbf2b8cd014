# Lets the browsers that watcher downloads build their sandbox on Ubuntu 23.10 and later.
abi <abi/4.0>,
include <tunables/global>

profile webmcp-watcher-chrome /var/cache/webmcp-watcher/chrome/**/chrome flags=(unconfined) {
  userns,
}
