ready: "html[data-ready]"
error: 'has("problem")'
ignore: ["^ResizeObserver loop"]
tools_within: 3s
login:
  - fill: {selector: "#password", secret: password}
  - press: Enter
  - see: "#account"
fallback:
  - fill: {selector: "#name", text: Rita}
  - select: {selector: "#day", option: Friday}
  - check: "#terms"
  - check: {selector: "#news", checked: false}
  - press: {selector: "#name", key: Enter}
  - gone: "#spinner"
  - see: {selector: "#bookings", text: w-301}
person:
  confirm: [{click: "#yes"}]
  decline: [{click: "#no"}]
  dismiss: [{press: Escape}]
  elicitation: {confirm: true}
observe:
  ids: {jq: "[.workshops[].id]"}
  orders: {url: /api/orders, jq: length}
  bookings:
    webmcp: {js: "document.querySelectorAll('#bookings li').length"}
    mcp: {tool: search, input: {all: true}, jq: "[.workshops[].booked] | add"}
