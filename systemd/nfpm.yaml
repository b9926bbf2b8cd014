# Read by packaging/build.sh, from the top of the checkout.
name: webmcp-watcher
version: ${DEB_VERSION}
version_schema: none
arch: ${GOARCH}
section: web
maintainer: ${MAINTAINER}
description: |-
  says when an upstream change breaks a site's WebMCP and MCP tools
  Polls the spec, Chrome, polyfills and SDKs, runs the site's frozen battery in
  a real browser, and posts what flipped and why to Slack.

# LoadCredential takes a folder from systemd 251 on. procps has the kill that reloads.
depends: [ca-certificates, procps, systemd (>= 251)]
recommends: [google-chrome-stable | chromium, npm, git]

contents:
  - {src: "dist/build/linux_${GOARCH}/watcher", expand: true, dst: /usr/bin/watcher, file_info: {mode: 0755}}
  - {src: systemd/webmcp-watcher.service, dst: /usr/lib/systemd/system/webmcp-watcher.service}
  - {src: systemd/sysusers.conf, dst: /usr/lib/sysusers.d/webmcp-watcher.conf}
  - {src: systemd/config.yaml, dst: /etc/webmcp-watcher/config.yaml, type: config|noreplace}
  - {dst: /etc/webmcp-watcher/secrets, type: dir, file_info: {mode: 0700}}
  - {src: systemd/apparmor.profile, dst: /usr/share/webmcp-watcher/apparmor.profile}
  - {src: dist/build/completion.bash, dst: /usr/share/bash-completion/completions/watcher}
  - {src: dist/build/completion.zsh, dst: /usr/share/zsh/vendor-completions/_watcher}
  - {src: dist/build/completion.fish, dst: /usr/share/fish/vendor_completions.d/watcher.fish}
  - {src: docs/*.md, dst: /usr/share/doc/webmcp-watcher/}
  - {src: docs/schemas/*.json, dst: /usr/share/doc/webmcp-watcher/schemas/}

scripts:
  postinstall: systemd/deb/postinst
  preremove: systemd/deb/prerm
  postremove: systemd/deb/postrm
