- id: find
  tool: find_boats
  input: {seats: 2}
  expect:
    result: {boats: [{id: canoe, hourly: 14}, {id: punt, hourly: 25}]}
- id: decline
  tool: book_boat
  input: {boat: punt, hours: 1}
  person: decline
  expect:
    result: {booked: false}
    bookings: {$delta: 0}
- id: book
  tool: book_boat
  input: {boat: canoe, hours: 3}
  person: confirm
  expect:
    result: {booked: true, total: 42}
    bookings: {$delta: 1}
  save: {booking: .id}
- id: list
  tool: list_bookings
  before: [{click: 'role=link[name="Bookings"]'}]
  expect:
    result: {bookings: [{id: "{{booking}}", hours: 3}]}
- id: cancel-unknown
  tool: cancel_booking
  input: {id: nobodys}
  expect:
    error: true
    bookings: {$delta: 0}
