- id: find
  tool: find_tea
  expect:
    result: {teas: [{sku: sencha}, {sku: assam}]}
  save: {sku: ".teas[1].sku"}

- id: add
  tool: add_to_cart
  input: {sku: "{{sku}}"}
  surfaces: [webmcp]
  expect:
    result: {cart: [assam]}

- id: not-now
  before: [{click: "#to-cart"}]
  tool: checkout
  input: {note: "for {{run}}"}
  person: decline
  surfaces: [webmcp]
  expect: {orders: {$delta: 0}}

- id: pay
  tool: checkout
  input: {note: "for {{run}}"}
  person: confirm
  surfaces: [webmcp]
  expect: {orders: {$delta: 1}}
  save: {order: .id}

- id: place
  tool: place_order
  input: {note: "for {{run}}", skus: ["{{sku}}"]}
  surfaces: [mcp]
  expect: {orders: {$delta: 1}}
  save: {order: .id}

- id: look-up
  tool: get_order
  input: {id: "{{order}}"}
  expect:
    result: {note: "for {{run}}", skus: [assam]}
