package watcher_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
)

var update = flag.Bool("update", false, "rewrite the alerts in testdata")

// answersWith is the verdict on a tool that answers with an error where its case wants a result.
func answersWith(mode battery.Mode, id, message string, clues ...battery.Clue) battery.Verdict {
	v := wrongEffect(mode, id)
	v.Detail = fmt.Sprintf(`error: want none, got %q; result: want {"ok":true}, got %[1]q`, message)
	v.ToolError, v.Clues = &message, clues
	return v
}

// The files are a gallery of what the channel gets. Read one as its reader would before accepting a change.
func TestAlerts(t *testing.T) {
	for name, happen := range map[string]func(*world){
		"one-exception": func(w *world) {
			w.deploy.patch("872437e")
			clue := battery.Clue{
				Kind: battery.ClueException, Text: "TypeError: Cannot read properties of undefined (reading 'amount')",
				Place: battery.Place{File: "src/price.js", Line: 2, Mapped: true},
			}
			for mode, ids := range map[battery.Mode][]string{battery.None: {"errors", "fallback"}, battery.Polyfill: {"c3", "c4"}, battery.Native: {"c3", "c4"}} {
				for _, id := range ids {
					v := wrongEffect(mode, id)
					v.Detail, v.Clues, v.Notes = "got "+clue.Text, []battery.Clue{clue}, []string{clue.String()}
					if fault, own := map[string]battery.Fault{"errors": battery.FaultScript, "fallback": battery.FaultFallback}[id]; own {
						v.Fault = fault
					}
					w.lab.spoil(v, nil)
				}
			}
		},
		"beta-breaks": func(w *world) {
			w.beta.release("153.0.9.9")
			w.lab.spoil(missingTool("c1"), fromChrome(153))
		},
		"beta-breaks-a-line": func(w *world) {
			w.beta.release("153.0.9.9")
			v := missingTool("c1")
			v.Clues = []battery.Clue{{
				Kind: battery.ClueMissingAPI, Text: "reads navigator.modelContext, which Chrome 153 does not have",
				Place: battery.Place{File: "src/tools.js", Line: 3, Mapped: true},
			}}
			w.lab.spoil(v, fromChrome(153))
		},
		"back-end-fails": func(w *world) {
			w.site().Probe = time.Minute
			request := battery.Clue{Kind: battery.ClueFailedRequest, Text: "GET /api/workshops answered HTTP 500"}
			for _, id := range []string{"c1", "c3"} {
				w.lab.spoil(answersWith(battery.Native, id, "database is locked", request), nil)
				w.lab.spoil(answersWith(battery.MCP, id, "database is locked"), nil)
			}
		},
		"back-end-throws": func(w *world) {
			w.site().Probe = time.Minute
			throw := battery.Clue{Kind: battery.ClueException, Text: "Error: database is locked", Place: battery.Place{File: "src/api.js", Line: 9, Mapped: true}}
			w.lab.spoil(answersWith(battery.Native, "c1", "Error: database is locked", throw), nil)
			w.lab.spoil(answersWith(battery.MCP, "c1", "database is locked"), nil)
		},
		"back-but-failing": func(w *world) {
			w.deploy.patch("872437e")
			w.lab.spoil(wrongEffect(battery.Native, "c3"), nil)
			w.cycle()
			w.lab.down = true
			w.cycle()
			w.cycle().says("is down")
			w.lab.down = false
		},
		"partly-recovered": func(w *world) {
			w.deploy.patch("872437e")
			w.lab.spoil(wrongEffect(battery.Native, "c3"), nil)
			w.lab.spoil(missingTool("c1"), nil)
			w.cycle()
			w.deploy.patch("45c5f03")
			w.lab.flaws = w.lab.flaws[:1]
		},
		"rolled-back": func(w *world) {
			w.editBattery("cases.yaml", "topic: juggling", "topic: knitting")
			w.freeze("Search for knitting")
			earlier := w.t.TempDir()
			must(w.t, os.CopyFS(earlier, os.DirFS(w.site().Battery)))
			w.editBattery("cases.yaml", "topic: knitting", "topic: sailing")
			w.freeze("Search for sailing")
			w.cycle().says("re-frozen")
			w.site().Battery = earlier
		},
		"reset-fails": func(w *world) {
			w.deploy.patch("872437e")
			w.lab.amend = func(_ runner.Job, result *runner.Result) {
				for i, v := range result.Verdicts {
					result.Verdicts[i] = battery.Verdict{Mode: v.Mode, ID: v.ID, Status: battery.Error, Detail: "the reset failed: exit status 3: no database", ResetFailed: true}
				}
			}
			w.cycle()
		},
		"refreeze": func(w *world) {
			w.lab.installed = "156.0.1.1"
			w.lab.spoil(contractDiffers(battery.Native, "title", battery.FaultContract), fromChrome(156))
		},
		"many-differences": func(w *world) {
			w.deploy.patch("872437e")
			v := battery.Verdict{Mode: battery.Native, ID: battery.CheckContract, Status: battery.Fail, Fault: battery.FaultContract}
			for _, field := range []string{"workshop", "name", "email", "seats", "date", "note", "coupon"} {
				v.Differences = append(v.Differences, battery.Difference{
					Tool: "book_seat", Field: "inputSchema.properties." + field, Fault: v.Fault, Breaking: true, Text: "book_seat: " + field + " is gone",
				})
			}
			v.Detail = battery.Summarize(v.Differences)
			w.lab.spoil(v, nil)
		},
		"step-finds-nothing": func(w *world) {
			w.deploy.patch("872437e")
			clue := battery.Clue{Kind: battery.ClueNoElement, Text: "nothing matches #yes", Nearest: []string{`role=button[name="Yes, book"]`}}
			w.lab.spoil(battery.Verdict{
				Mode: battery.None, ID: battery.CheckFallback, Status: battery.Fail, Fault: battery.FaultFallback,
				Detail: "step 3 could not click #yes", Clues: []battery.Clue{clue},
			}, nil)
		},
		"server-down": func(w *world) {
			w.site().Server = &runner.Server{URL: "https://mcp.shop.example/s3cret/mcp?key=s3cret"}
			w.site().Probe = time.Minute
			for _, id := range []string{"contract", "c1", "c2", "c3", "c4", "c5", "c6"} {
				w.lab.spoil(couldNotRun(battery.MCP, id), nil)
			}
			w.cycle()
		},
		"down": func(w *world) {
			w.site().Target.URL = "https://user:s3cret@shop.example/?key=s3cret#s3cret"
			w.lab.down, w.deploy.err = true, errors.New("HTTP 503")
			w.cycle()
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.withChannels()
				w.start()
				happen(w)
				o, file := w.cycle(), filepath.Join("testdata", "alerts", name+".txt")
				if *update {
					must(w.t, os.WriteFile(file, []byte(o.text()), 0o600))
				}
				want, err := os.ReadFile(file)
				must(w.t, err)
				o.equal(file, string(want), o.text())
			})
		})
	}
}

func TestSitesThatAreDownAlikeShareAFindingWhateverTheirAddresses(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Sites = append(w.Sites, w.newSite("agenda"))
		for i, site := range w.Sites {
			w.Sites[i].Target.URL = "https://" + site.Name + ".example"
		}
		w.start()
		for i := range w.Sites {
			w.Sites[i].Probe = time.Minute
		}
		w.lab.down = true
		w.cycle()
		w.cycle().says("is down", "The same for agenda", "shop.example: HTTP 503")
	})
}
