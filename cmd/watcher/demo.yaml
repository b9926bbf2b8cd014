state_dir: state
sites:
  - name: workshops
    dir: site
    mcp: {command: ["${WATCHER_BIN}", example-server]}
    parallel: true
    timeout: 30s # a slow machine is no regression
