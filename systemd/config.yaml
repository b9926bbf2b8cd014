# Every key is described in /usr/share/doc/webmcp-watcher/config.md.
# Paths are relative to this file. After an edit:
#   sudo watcher doctor && sudo systemctl reload webmcp-watcher

schedule: "*/15 * * * *"

sites:
  - name: staging
    url: https://staging.example.org/
    # A copy of the folder that `watcher init URL` writes.
    battery: battery

# Anyone can read this file, so each secret is a file in secrets/, which only root can open.
# A new or changed one needs `systemctl restart webmcp-watcher`.
notify:
  slack:
    webhook_url_file: secrets/slack-webhook

# github: {token_file: secrets/github-token}
# heartbeat_url_file: secrets/heartbeat-url

# Report pages, /healthz and /metrics.
# listen: 127.0.0.1:9470
