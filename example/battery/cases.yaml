# Cases run in order, on one page or one server session, fresh for each mode.

- id: c1 # a search
  tool: search_workshops
  input: {topic: wood}
  expect: {ids: [w-301, w-302]}

- id: c2 # a bad search
  tool: search_workshops
  input: {topic: juggling}
  expect: {error: unknown topic}

- id: c3 # the person says no
  tool: book_seat
  input: {workshop: w-301, name: Rita}
  person: decline
  expect: {bookings: 0}

- id: c4 # the person says yes
  tool: book_seat
  input: {workshop: w-301, name: Rita}
  person: confirm
  expect:
    result: {booking: {workshop: w-301, name: Rita}}
    bookings: 1

- id: c5 # the person says yes, but the rules say no
  tool: book_seat
  input: {workshop: w-201, name: Rita}
  person: confirm
  expect: {error: is full, bookings: 1}

- id: c6 # only the page has comments
  tool: read_comments
  input: {workshop: w-301}
  surfaces: [webmcp]
  expect:
    result: {comments: [{author: Marta}, {author: guest42}]}
