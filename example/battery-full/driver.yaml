# How a person works this site, and what can be observed.
ready: "html[data-ready]"
error: 'has("problem")'

fallback:
  - fill: {selector: "#name", text: Rita}
  - click: "[data-book=w-301]"
  - click: "#yes"
  - see: {selector: "#bookings", text: w-301}

person:
  confirm: [{click: "#yes"}]
  decline: [{click: "#no"}]
  dismiss: [{click: "#close"}]
  elicitation: {confirm: true}

observe:
  ids: {jq: "[.workshops[].id]"}
  bookings:
    webmcp: {js: "document.querySelectorAll('#bookings li').length"}
    mcp: {tool: search_workshops, input: {}, jq: "[.workshops[].booked] | add"}
