# yaml-language-server: $schema=docs/schemas/config.schema.json
#
# Watches the real upstreams for the example site. That schema describes every key; docs/config.md has the main ones.

schedule: "*/15 * * * *"
state_dir: ./state

github:
  token: "${GITHUB_TOKEN:-}" # optional: these sources fit GitHub's limit without one

# These are the defaults. `false` turns a source off.
sources:
  spec: {repo: webmachinelearning/webmcp, branch: main, path: index.bs}
  chrome:
    channels: [stable, beta, dev]
    download: true # fetch each channel's build, and run the battery on it
  sdks:
    - npm: "@modelcontextprotocol/server"
    - npm: "@modelcontextprotocol/sdk"
    - github: modelcontextprotocol/go-sdk
    - github: modelcontextprotocol/python-sdk
  mcp_protocol: {repo: modelcontextprotocol/modelcontextprotocol}

sites:
  - name: workshops
    dir: ./example/site # for a site of your own: url: https://staging.example.org/
    battery: ./example/battery
    polyfill: "@w3c/webmcp-polyfill@0.2.1"
    mcp: {command: ["${WATCHER_BIN}", example-server]}
    parallel: true # the modes share no state

notify:
  slack:
    webhook_url: "${SLACK_WEBHOOK_URL:-}" # while this is unset, messages are printed
