package example_test

import "webmcp-watcher/battery"

// edit replaces one piece of one line in a file of the site, or in the Node twin of its server.
type edit struct{ file, from, to string }

func app(from, to string) edit   { return edit{"app.js", from, to} }
func page(from, to string) edit  { return edit{"page.js", from, to} }
func rules(from, to string) edit { return edit{"workshops.js", from, to} }
func html(from, to string) edit  { return edit{"index.html", from, to} }
func css(from, to string) edit   { return edit{"style.css", from, to} }
func node(from, to string) edit  { return edit{serverFile, from, to} }

const serverFile = "server.mjs"

// mutant is a regression, and the check of the full battery that must fail on it. The detail
// shows that it failed for this reason and no other.
type mutant struct {
	name   string
	edit   edit
	mode   battery.Mode
	check  string
	fault  battery.Fault
	detail string
}

const (
	none, poly, native, remote = battery.None, battery.Polyfill, battery.Native, battery.MCP

	missing, script, fallback, effect = battery.FaultMissingTool, battery.FaultScript, battery.FaultFallback, battery.FaultEffect
	hang, dead, lifecycle             = battery.FaultHang, battery.FaultServer, battery.FaultLifecycle
	safety, contract                  = battery.FaultSafetyHint, battery.FaultContract

	pageSearch   = "=> search(topic)"
	serverSearch = "const found ="
	siteTools    = "[searchWorkshops, readComments, myBookings, bookSeatTool]"
	notAgreed    = `reply.action !== "accept" || !reply.content.confirm`
)

func quickMutants() []mutant {
	return []mutant{
		// The tools on offer.
		{"the old name", app("document.modelContext", "navigator.modelContext"), native, "contract", missing, "0 registered"},
		{"the old name, polyfilled", app("document.modelContext", "navigator.modelContext"), poly, "everything", missing, "tool missing"},
		{"a tool lost", app("myBookings, bookSeatTool]", "bookSeatTool]"), native, "contract", missing, "my_bookings"},
		{"a tool renamed", app(`name: "read_comments"`, `name: "get_comments"`), poly, "comments", missing, "tool missing"},
		{"a tool added", app("bookSeatTool]", `bookSeatTool, { ...myBookings, name: "debug" }]`), native, "contract", contract, "debug"},
		{"a tool registered twice", app("bookSeatTool]", "bookSeatTool, myBookings]"), native, "errors", script, "InvalidStateError"},
		{"a removed method", app("?.registerTool(tool, { signal })", "?.provideContext({ tools })"), native, "errors", script, "provideContext"},

		// Hints, schemas and descriptions.
		{"untrusted hint dropped", app(", untrustedContentHint: true", ""), native, "contract", safety, "untrustedContentHint"},
		{"consequential hint dropped", app("{ consequentialHint: true },\n  execute: ({ workshop, name }", "{},\n  execute: ({ workshop, name }"), poly, "contract", safety, "consequentialHint"},
		{"booking called read-only", app("true },\n  execute: ({ workshop, name }", "true, readOnlyHint: true },\n  execute: ({ workshop, name }"), native, "contract", safety, "readOnlyHint"},
		{"a field now required", app(`required: ["workshop", "name"]`, `required: ["workshop", "name", "email"]`), native, "contract", contract, "email"},
		{"a field no longer required", app(`required: ["workshop", "name"]`, `required: ["workshop"]`), poly, "contract", contract, "name"},
		{"a field's type", app(`topic: { type: "string"`, `topic: { type: "number"`), native, "contract", contract, "topic"},
		{"a field renamed", app(`properties: { topic:`, `properties: { subject:`), native, "contract", contract, "subject"},
		{"a description", app("Books one seat in a workshop, once", "Books every seat, before"), native, "contract", contract, "description"},
		{"a title", app(`title: "My bookings"`, `title: "TODO"`), native, "contract", contract, "title"},

		// The person.
		{"not asking", page("const agreed = await", "const agreed = true || await"), native, "confirmed", effect, "asked"},
		{"booking on decline", page(`"#no"), "click", false`, `"#no"), "click", true`), native, "declined", effect, "bookings"},
		{"booking on dismiss", page(`"#close"), "click", false`, `"#close"), "click", true`), poly, "dismissed", effect, "bookings"},
		{"booking on cancel", page(`"abort", false`, `"abort", true`), native, "cancelled", effect, "bookings"},
		{"the signal ignored", app("bookSeat(workshop, name, call?.signal)", "bookSeat(workshop, name)"), poly, "cancelled", effect, "bookings"},
		{"booking before asking", page("const agreed =", "book(workshop, name); const agreed ="), native, "declined", effect, "bookings"},
		{"yes taken for no", page(`"#yes"), "click", true`, `"#yes"), "click", false`), native, "confirmed", effect, "not confirmed"},

		// Results and effects.
		{"wrong order", rules("{ workshops: found }", "{ workshops: found.reverse() }"), native, "everything", effect, "ids"},
		{"wrong shape", rules("{ workshops: found }", "{ results: found }"), poly, "by-topic", effect, "workshops"},
		{"a number as text", rules("seatsLeft: seats - booked", "seatsLeft: `${seats - booked}`"), native, "by-topic", effect, "seatsLeft"},
		{"the filter ignored", app(pageSearch, "=> search()"), native, "by-topic", effect, "workshops"},
		{"nothing returned", app(pageSearch, "=> { search(topic); }"), native, "by-topic", effect, "result"},
		{"wrong error text", rules("unknown topic: try food, boats or wood", "error 17"), native, "unknown-topic", effect, "error 17"},
		{"an error swallowed", rules("found.length === 0", "found.length < 0"), poly, "unknown-topic", effect, "error"},
		{"a tool throws", app(pageSearch, "=> serch(topic)"), native, "everything", effect, "serch is not defined"},
		{"overbooking", rules("seatsLeft <= 0", "seatsLeft < 0"), native, "full", effect, "bookings"},
		{"booked twice over", rules("bookings.push(booking)", "bookings.push(booking, booking)"), native, "confirmed", effect, "bookings"},
		{"success with no booking", rules("bookings.push(booking);", ""), poly, "confirmed", effect, "bookings"},
		{"others' comments", rules("comment.workshop === id", "comment.workshop"), native, "comments", effect, "comments"},

		// Scripts.
		{"an exception after start", app(`dataset.ready = "";`, `dataset.ready = ""; analytics.start();`), none, "errors", script, "analytics"},
		{"an unhandled rejection", app("\nstart();", "\nstart(); Promise.reject(new Error('no quota'));"), poly, "errors", script, "no quota"},
		{"a console error", page("export function render() {", "export function render() { console.error('stale cache');"), none, "errors", script, "stale cache"},
		{"the API taken for granted", app("modelContext?.registerTool", "modelContext.registerTool"), none, "errors", script, "registerTool"},
		{"a second script's 404", html("</head>", `<script src="vendor.js"></script></head>`), none, "errors", script, "vendor.js"},

		// The lifecycle.
		{"tools stay after pagehide", app(`addEventListener("pagehide", stop);`, ""), native, "teardown", lifecycle, "pagehide"},
		{"a route's tool stays", app("routeTools?.abort(); // the last route's", ""), poly, "teardown", lifecycle, "release_seats"},
		{"a route's tool everywhere", app("onAgenda() ? [releaseSeatsTool] : []", "[releaseSeatsTool]"), native, "contract", contract, "release_seats"},
		{"a route's tool lost", app("onAgenda() ? [releaseSeatsTool] : []", "[]"), native, "released", missing, "tool missing"},
		{"a wrapper hides duplicates", app("const workshopId =", "const register = modelContext.registerTool.bind(modelContext); modelContext.registerTool = (...args) => register(...args).catch(() => {}); const workshopId ="), native, "lifecycle", lifecycle, "InvalidStateError"},

		// The server.
		{"server: does not start", node("const bookings = new Set();", "const bookings = new Sett();"), remote, "contract", dead, "exit status 1"},
		{"server: logs to its output", node("const way =", `console.log("starting"); const way =`), remote, "contract", dead, "standard output"},
		{"server: crashes in a call", node(serverSearch, "process.exit(9); "+serverSearch), remote, "everything", dead, "exit status 9"},
		{"server: an older protocol", node("const way = process.argv[2]", `const way = "old"`), remote, "contract", contract, "2025-11-25"},
		{"server: a tool lost", node(`server.registerTool("book_seat"`, `void ("book_seat"`), remote, "confirmed", missing, "tool missing"},
		{"server: schemas emptied", node("input: () => json", `input: () => ({ type: "object" })`), remote, "contract", contract, "book_seat"},
		{"server: output schema", node(`["id", "title", "seatsLeft"]`, `["id", "title"]`), remote, "contract", contract, "seatsLeft"},
		{"server: a hint the SDK drops", node("readOnlyHint: true", "readOnlyHint: true, consequentialHint: true"), remote, "contract", contract, "consequentialHint"},
		{"server: booking called read-only", node("destructiveHint: false", "destructiveHint: false, readOnlyHint: true"), remote, "contract", safety, "readOnlyHint"},
		{"server: not asking", node("inputResponses?.seat", `inputResponses?.seat ?? { action: "accept", content: { confirm: true } }`), remote, "confirmed", effect, "asked"},
		{"server: asking for ever", node("inputResponses?.seat", "inputResponses?.sent"), remote, "confirmed", hang, "again and again"},
		{"server: booking on decline", node(notAgreed, `reply.action === "cancel"`), remote, "declined", effect, "bookings"},
		{"server: booking on dismiss", node(notAgreed, `reply.action === "decline"`), remote, "dismissed", effect, "bookings"},
		{"server: booking on cancel", node("if (!reply) return", "if (!reply) return workshop.booked++,"), remote, "cancelled", effect, "bookings"},
		{"server: wrong order", node("{ workshops: found }", "{ workshops: found.reverse() }"), remote, "everything", effect, "ids"},
		{"server: errors unmarked", node("isError: true", "isError: false"), remote, "full", effect, "error"},
		{"server: wrong error text", node("this workshop is full", "internal error"), remote, "full", effect, "internal error"},
	}
}

// slowMutants are known only once a timeout has passed.
func slowMutants() []mutant {
	return []mutant{
		{"a hang", app(pageSearch, "=> new Promise(() => {})"), native, "everything", hang, ""},
		{"a busy loop", app(pageSearch, "=> { for (;;); }"), poly, "everything", hang, ""},
		{"a crash", app(pageSearch, `=> "x".repeat(2 ** 28).split("")`), native, "everything", hang, "crash"},
		{"the main script's 404", html(`src="app.js"`, `src="main.js"`), none, "errors", script, "main.js"},
		{"never ready", app(`dataset.ready = ""`, `dataset.loaded = ""`), none, "errors", script, "ready"},
		{"a dead button", page(`button.addEventListener("click"`, `button.addEventListener("clik"`), none, "fallback", fallback, "#yes"},
		{"a hidden button", css("#no {", "#cards button { display: none; } #no {"), none, "fallback", fallback, "data-book"},
		{"a covered button", css("#no {", `body::after { content: ""; position: fixed; inset: 0; } #no {`), none, "fallback", fallback, ""},
		{"a disabled button", html("<button>Book", "<button disabled>Book"), none, "fallback", fallback, ""},
		{"a hidden yes", html(`id="yes"`, `id="yes" hidden`), native, "confirmed", hang, ""},
		{"server: a hang", node(serverSearch, "return new Promise(() => {}); "+serverSearch), remote, "everything", hang, "no answer"},
		{"server: a busy loop", node(serverSearch, "for (;;); "+serverSearch), remote, "everything", dead, "stopped answering"},
	}
}

// harmless edits must leave the whole of the full battery green in their mode.
type harmless struct {
	name string
	edit edit
	mode battery.Mode
}

func harmlessEdits() []harmless {
	return []harmless{
		{"another colour", css("--sea: #0b6477", "--sea: #7a2e0b"), none},
		{"a button's label", html("<button>Book a seat", "<button>Reserve"), none},
		{"a missing favicon", html(`href="data:,"`, `href="favicon.ico"`), none},
		{"a missing picture", html("<h1>", `<h1><img src="logo.png" alt="">`), none},
		{"buttons below the fold", css("#no {", "#cards { padding-top: 3000px; } #no {"), none},
		{"a warning and a log line", app("\nstart();", "\nstart(); console.warn('beta'); console.log('error: none');"), none},
		{"tools in another order", app(siteTools, siteTools+".reverse()"), poly},
		{"required in another order", app(`["workshop", "name"]`, `["name", "workshop"]`), native},
		{"a hint spelt out as false", app("untrustedContentHint: true", "untrustedContentHint: true, consequentialHint: false"), native},
		{"one more field in a result", rules("return { id, title,", "return { room: 2, id, title,"), poly},
		{"a result in MCP's wrapping", app(pageSearch, `=> ({ content: [{ type: "text", text: JSON.stringify(search(topic)) }] })`), native},
		{"tools that register late", app("await modelContext?.", "await new Promise((wake) => setTimeout(wake, 300)); if (!signal.aborted) await modelContext?."), native},
		{"a question that opens late", page("const agreed =", "await new Promise((wake) => setTimeout(wake, 200)); const agreed ="), native},
		{"server: a new version", node(`version: "1.0.0"`, `version: "1.1.0"`), remote},
		{"server: logs to standard error", node("const way =", `console.error("Error log opened"); const way =`), remote},
	}
}
