# Every later release must open this folder as it is. Never edit or re-freeze it.
- id: find
  tool: search
  input: {topic: wood}
  expect:
    result: {workshops: {$contains: {seats: {$gt: 0}}}}
    ids: [w-301]
  save: {workshop: ".workshops[0].id"}

- id: refused
  tool: book
  input: {workshop: w-999}
  safe: true
  expect: {error: no such workshop}

- id: booked
  tool: book
  input: {workshop: "{{workshop}}", name: "Rita {{run}}"}
  person: confirm
  expect: {error: false, bookings: {$delta: 1}}

- id: cancelled
  before: [{goto: /cart}]
  tool: pay
  cancel: true
  person_steps: [{click: "#pay"}, {dialog: accept}]
  surfaces: [webmcp]
  expect: {orders: 0, tools: [book, pay, search]}
# A formatter may move this comment, and may not change it.
