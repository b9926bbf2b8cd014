package watcher_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/watcher/store"
)

// The fixture was written by the cycle of format 1, in the world that this test builds again: shop fails,
// and further on Dev; one failing site is snoozed, one cannot be tested, one is refused; and a message waits.
func TestTheFirstCycleAfterAnUpgradeTellsNothingAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		dir := w.t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS("testdata/format1")))
		db, err := store.Open(w.t.Context(), dir)
		must(t, err)
		defer db.Close()
		w.Store = db
		w.withChannels()
		w.Sites = append(w.Sites, w.newSite("snoozed"), w.newSite("untested"), w.newSite("refused"))
		for i := range w.Sites {
			w.Sites[i].Config, w.Sites[i].Local = "2:another", false
		}
		w.Sites[3].Battery = "/no-such-battery"
		w.lab.spoil(wrongEffect(battery.MCP, "c1"), onSite("snoozed"))
		w.lab.spoil(couldNotRun(battery.MCP, "c1"), onSite("untested"))
		w.lab.spoil(wrongEffect(battery.Native, "c1"), onSite("shop"))
		w.lab.spoil(wrongEffect(battery.Native, "c2"), func(job runner.Job) bool { return onSite("shop")(job) && fromChrome(152)(job) })
		w.deploy.patch("d2")
		w.sdk.release("1.9.0")
		orders := w.countOrders()

		state, err := db.State(w.t.Context())
		must(t, err)
		var migrated []string
		for _, i := range state.Incidents() {
			migrated = append(migrated, fmt.Sprint(i.Site, " ", i.Env, " ", i.Kind, " ", i.Action))
		}
		o := w.after(4*time.Hour).flipped().says("after a change in go-sdk").equal("orders", 0, *orders).equal("incidents", []string{
			"shop installed failing fix", "snoozed installed failing fix", "refused installed refused review",
			"untested installed untested none", "shop chrome-dev failing fix",
		}, migrated)
		o.equal("incidents that are still open", 5, len(o.State.Incidents()))
		w.cycle().silent()

		w.lab.spoil(wrongEffect(battery.Polyfill, "c1"), onSite("shop"))
		w.cycle().flipped("installed polyfill c1 broke unknown")
		w.after(day).says("shop is still failing").omits("snoozed is")
		w.lab.flaws = w.lab.flaws[1:]
		recovery := w.cycle().says("snoozed recovered")
		recovery.equal("the thread", state.Sites[1].Alert, recovery.posted[0].ReplyTo)
	})
}

func onSite(name string) func(runner.Job) bool {
	return func(job runner.Job) bool { return job.Site.URL == name }
}
