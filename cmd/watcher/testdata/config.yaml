# The example, with every source on loopback and all but two of them off.
state_dir: state
browser: {path: "${BROWSER}"}
github: {api_url: "${GITHUB_URL}"}
npm: {registry: "${NPM_URL}"}
sources:
  spec: true
  chrome: false
  sdks: []
  mcp_protocol: false
sites:
  - name: workshops
    dir: site
    battery: battery
    polyfill: "${POLYFILL}"
    # The race detector would have the server sleep for a second as it exits.
    mcp: {command: ["${WATCHER_BIN}", example-server], env: {GORACE: atexit_sleep_ms=0}}
    parallel: true
    timeout: 60s
