# What each agent is known to drop. docs/agents.md says how a rule gets in here.
#
# evidence: documented  the agent's maker says so at the source
#           reported    its users say so at the source
#           hearsay     others repeat it, and the source does not have the figure
as_of: "2026-12-25"
agents:
  - id: chatgpt
    name: ChatGPT
    surface: webmcp
    rules:
      # The source has 296 tools failing and about 30 working.
      - {limit: tool-count, most: 100, loses: all, evidence: hearsay, source: "https://github.com/webmachinelearning/webmcp/issues/293"}
      - {limit: list-size, most: 65536, loses: all, evidence: hearsay, source: "https://github.com/webmachinelearning/webmcp/issues/293"}
      - {limit: form-tool, loses: tool, evidence: documented, source: "https://learn.chatgpt.com/docs/webmcp"}
      - {limit: frame-tool, loses: tool, evidence: documented, source: "https://learn.chatgpt.com/docs/webmcp"}

  - id: chrome
    name: Chrome
    surface: webmcp
    rules:
      # The browser itself finds these, and names each loss.
      - {limit: form-lint, loses: some, evidence: documented, source: "https://chromedevtools.github.io/devtools-protocol/tot/Audits/#type-GenericIssueErrorType"}

  - id: devtools
    name: Automation over DevTools, such as Puppeteer,
    surface: webmcp
    rules:
      - {limit: page-only, loses: tool, evidence: documented, source: "https://pptr.dev/guides/webmcp"}

  - id: claude-code
    name: Claude Code
    surface: mcp
    rules:
      # The shortest prefix is mcp__x__.
      - {limit: name-length, most: 64, prefix: 8, loses: tool, evidence: reported, source: "https://github.com/anthropics/claude-code/issues/19882"}
      - {limit: description-length, most: 2048, loses: text, evidence: reported, source: "https://github.com/anthropics/claude-code/issues/41593"}
      - {limit: top-level-choice, loses: tool, evidence: reported, source: "https://github.com/opentokenz/mcpx/issues/28"}

  - id: cursor
    name: Cursor
    surface: mcp
    rules:
      # At the source, a name of 59 is too long for a server named g.
      - {limit: name-length, most: 60, prefix: 2, loses: tool, evidence: reported, source: "https://github.com/ComposioHQ/composio/issues/2788"}

  - id: gemini
    name: Gemini
    surface: mcp
    rules:
      - {limit: name-length, most: 64, loses: tool, evidence: reported, source: "https://github.com/google-gemini/gemini-cli/issues/7869"}
      - {limit: name-start, loses: tool, evidence: reported, source: "https://github.com/google-gemini/gemini-cli/issues/7869"}

  - id: vscode
    name: VS Code
    surface: mcp
    rules:
      - {limit: tool-count, most: 128, loses: some, evidence: documented, source: "https://code.visualstudio.com/docs/copilot/agents/agent-tools"}
