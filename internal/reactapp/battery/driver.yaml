login:
  - fill: {selector: label=Email, text: rower@example.org}
  - fill: {selector: label=Password, secret: password}
  - click: role=button[name="Sign in"]
  - see: text=Signed in as Noor
error: .ok == false
fallback:
  - click: role=button[name="Hire Canoe"]
  - click: role=button[name="Confirm booking"]
  - see: {selector: role=status, text: "Bookings: 1"}
person:
  confirm: [{click: 'role=button[name="Confirm booking"]'}]
  decline: [{click: 'role=button[name="Not now"]'}]
observe:
  bookings: {js: "JSON.parse(localStorage.bookings ?? '[]').length"}
cleanup:
  - goto: /bookings
  - {tool: cancel_booking, input: {id: "{{booking}}"}}
