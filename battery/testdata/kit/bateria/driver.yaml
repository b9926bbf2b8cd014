# The one file that a folder in the kit's format lacks: how a person works the site,
# and what each key of "espera" observes.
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
  elicitation: {confirm: true}

observe:
  ids: {jq: "[.workshops[].id]"}
  comentarios: {jq: ".comments | length"}
  reservas:
    webmcp: {js: "document.querySelectorAll('#bookings li').length"}
    mcp: {tool: search_workshops, jq: "[.workshops[].booked] | add"}
