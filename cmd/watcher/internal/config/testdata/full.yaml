schedule: "@every 30m"
state_dir: state
cache_dir: cache
listen: {address: "0.0.0.0:9470", token: "${TOKEN}", public_url: "https://watcher.example.org"}
concurrency: 2
history: {keep: 90d, keep_runs: 36h}
heartbeat_url: https://beat.example.org/${TOKEN}
github: {api_url: "https://git.example.org/api/v3/", token: "${ABSENT:-}"}
npm: {registry: "https://npm.example.org/"}
browser: {path: ./bin/chrome, tabs: 3}
sources:
  spec: {repo: fork/webmcp, branch: draft, path: spec.bs}
  chrome:
    channels: [stable, {name: canary, path: ./bin/canary}]
    download: false
    status: false
  sdks:
    - {github: modelcontextprotocol/typescript-sdk, prefix: "@modelcontextprotocol/server@"}
  mcp_protocol: false
sites:
  - name: shop
    url: https://shop.example.org/
    battery: batteries/shop
    polyfill: "@mcp-b/webmcp-polyfill@5.1.0"
    polyfill_latest: true
    mcp:
      url: https://shop.example.org/mcp
      headers: {Authorization: "Bearer ${TOKEN}"}
    effects: allow
    reset: {url: "https://shop.example.org/reset"}
    version: {url: "https://shop.example.org/version.json", jq: .commit}
    timeout: 30s
    settle: 2s
    headers: {X-Bypass: "${TOKEN}"}
    cookies: {session: "${TOKEN}"}
    secrets: {password: "${TOKEN}"}
    origin_trial: true
    screenshots: false
    notify: {channel: "#shop"}
  - name: local
    dir: .
    start: /shop/?q=1
    polyfill: vendor/polyfill.js
    mcp:
      command: [node, server.mjs]
      env: {PORT: 3000}
      upgrade:
        npm: "@modelcontextprotocol/server"
        command: [npm, install, "@modelcontextprotocol/server@{{version}}"]
    reset: {command: [./reset-db]}
    parallel: true
    notify:
      webhook: {url: "https://alerts.example.org/${TOKEN}"}
notify:
  changes: flips
  blind_after: 6h
  slack: {token: "${TOKEN}", channel: alerts}
