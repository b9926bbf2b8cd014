error: ".ok == false"

login:
  - fill: {selector: "#email", text: rita@shop.example}
  - fill: {selector: "#password", secret: password}
  - click: "#sign-in"
  - see: {selector: "#shop"}

fallback:
  - click: "#add-sencha"
  - click: "#to-cart"
  - click: "#order"
  - click: "#pay"
  - see: {selector: "#receipt", text: Thank you}

person:
  confirm: [{click: "#pay"}]
  decline: [{click: "#not-now"}]

observe:
  orders:
    webmcp: {js: "fetch('/api/orders').then((response) => response.json())", jq: .count}
    mcp: {url: /api/stats, jq: .count}
