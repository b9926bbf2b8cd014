package report

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/visible"
	"webmcp-watcher/watcher/record"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
	Out   string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Out     string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// JUnit writes a suite for each site and a test for each check. A run that is refused or
// inconclusive always has an error in it, so that a reader of this file alone does not see green.
func JUnit(w io.Writer, runs []Run) error {
	all := junitReport{Name: "watcher"}
	for _, run := range runs {
		suite := junitSuite{Name: run.Site + "." + run.Env, Out: junitText(slices.Concat([]string{usedText(run.Used)}, battery.WarningLines(battery.WarningsOf(run.Verdicts)), run.Gaps))}
		for _, v := range run.Verdicts {
			suite.Cases = append(suite.Cases, junitCheck(suite.Name, run, v))
		}
		whole := junitCase{Class: suite.Name, Name: "battery"}
		switch outcome := run.outcome(); {
		case run.Refusal != nil:
			whole.Error = &junitProblem{Message: visible.Line(run.Refusal.Text), Type: string(outcome)}
		case outcome == battery.Inconclusive && record.TallyOf(run.Verdicts).Errors == 0:
			whole.Error = &junitProblem{Message: "every case of a mode was skipped", Type: string(outcome)}
		}
		if whole.Error != nil {
			suite.Cases = append(suite.Cases, whole)
		}
		for _, c := range suite.Cases {
			suite.count(c)
			all.count(c)
		}
		all.Suites = append(all.Suites, suite)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	return err
}

func junitCheck(suite string, run Run, v battery.Verdict) junitCase {
	c := junitCase{Class: suite + "." + string(v.Mode), Name: visible.Line(v.ID + prefixed(" ", v.Tool))}
	lines := append([]string{v.Detail}, explanation(v)...)
	problem := &junitProblem{Message: visible.Line(v.Detail)}
	switch v.Status {
	case battery.Pass:
		c.Out = junitText(lines)
		return c
	case battery.Fail:
		c.Failure, problem.Type = problem, string(v.Fault)
		c.Out = junitText(consoleOf(run.Run, v.Mode))
		lines = append(lines, prefixed("screenshot: ", run.Screenshots[v.Mode]), "repeat: "+run.repeatOf(v.Mode))
	case battery.Skip:
		c.Skipped = problem
	case battery.Known:
		c.Skipped, problem.Message = problem, "known difference: "+problem.Message
	default:
		c.Error = problem
	}
	problem.Text = junitText(lines)
	return c
}

func junitText(lines []string) string {
	return visible.Lines(strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n"))
}

func (n *junitCounts) count(c junitCase) {
	n.Tests++
	switch {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	case c.Skipped != nil:
		n.Skipped++
	}
}
