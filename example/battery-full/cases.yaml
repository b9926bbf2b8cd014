# These cases count bookings by their change and book under a name of their own, as they would
# have to on a site whose database lasts between runs.

- id: everything
  tool: search_workshops
  input: {}
  expect:
    ids: [w-101, w-201, w-301, w-302]

- id: by-topic
  tool: search_workshops
  input: {topic: wood}
  expect:
    result:
      workshops:
        - {id: w-301, title: {$contains: spoon}, seatsLeft: {$gt: 0}}
        - {id: {$pattern: "^w-[0-9]{3}$"}, day: Saturday, seatsLeft: {$type: number}}
  save: {workshop: ".workshops[0].id"}

- id: unknown-topic
  tool: search_workshops
  input: {topic: juggling}
  expect: {error: "unknown topic: try food, boats or wood"}

- id: unknown-workshop # refused before anyone is asked
  tool: book_seat
  input: {workshop: w-999, name: "Rita {{run}}"}
  expect: {error: no such workshop, bookings: {$delta: 0}}

- id: nameless
  tool: book_seat
  input: {workshop: "{{workshop}}", name: " "}
  expect: {error: a name is needed, bookings: {$delta: 0}}

- id: declined
  tool: book_seat
  input: {workshop: "{{workshop}}", name: "Ana {{run}}"}
  person: decline
  expect: {error: not confirmed, bookings: {$delta: 0}}

- id: dismissed
  tool: book_seat
  input: {workshop: "{{workshop}}", name: "Ivo {{run}}"}
  person: dismiss
  expect: {error: not confirmed, bookings: {$delta: 0}}

- id: cancelled
  tool: book_seat
  input: {workshop: "{{workshop}}", name: "Nuno {{run}}"}
  cancel: true
  expect: {bookings: {$delta: 0}}

- id: confirmed
  tool: book_seat
  input: {workshop: "{{workshop}}", name: "Rita {{run}}"}
  person: confirm
  expect:
    result: {booking: {workshop: "{{workshop}}", name: "Rita {{run}}"}}
    bookings: {$delta: 1}

- id: twice
  tool: book_seat
  input: {workshop: "{{workshop}}", name: "Rita {{run}}"}
  person: confirm
  expect: {error: already has a seat, bookings: {$delta: 0}}

- id: full
  tool: book_seat
  input: {workshop: w-201, name: "Rita {{run}}"}
  person: confirm
  expect: {error: this workshop is full, bookings: {$delta: 0}}

- id: comments
  tool: read_comments
  input: {workshop: w-301}
  surfaces: [webmcp]
  expect:
    result: {comments: [{author: Marta, text: {$type: string}}, {author: guest42}]}

- id: mine
  tool: my_bookings
  surfaces: [webmcp]
  expect:
    result: {bookings: [{workshop: "{{workshop}}", name: "Rita {{run}}"}]}

- id: released # this tool exists only on the agenda
  before: [{click: "#to-agenda"}]
  tool: release_seats
  input: {workshop: "{{workshop}}"}
  person: confirm
  surfaces: [webmcp]
  expect:
    result: {released: 1}
    bookings: {$delta: -1}
    tools: [book_seat, my_bookings, read_comments, release_seats, search_workshops]
