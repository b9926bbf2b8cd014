package bench

import (
	"fmt"
	"os"
	"testing"
)

// table holds the rows of docs/performance.md that this run has measured.
var table []string

func addRow(work, target, format string, figures ...any) {
	table = append(table, fmt.Sprintf("| %s | %s | %s |", work, fmt.Sprintf(format, figures...), target))
}

func TestMain(m *testing.M) {
	code := m.Run()
	if len(table) > 0 {
		fmt.Print("\n| Work | Measured | Target |\n|---|---|---|\n")
		for _, row := range table {
			fmt.Println(row)
		}
	}
	os.Exit(code)
}

// series holds one figure for each round.
type series []float64

// over is the median of the rounds' ratios, so that a slow moment of the machine falls on both sides.
func (s series) over(other series) float64 {
	ratios := make([]float64, len(s))
	for i := range s {
		ratios[i] = s[i] / other[i]
	}
	return median(ratios)
}

// inTurns does all the pieces of work in each round, starting with a different one, after a round that warms the caches.
func inTurns(b *testing.B, work ...func() float64) []series {
	for _, warmUp := range work {
		warmUp()
	}
	figures := make([]series, len(work))
	for round := 0; b.Loop(); round++ {
		for i := range work {
			turn := (round + i) % len(work)
			figures[turn] = append(figures[turn], work[turn]())
		}
	}
	b.ReportMetric(0, "ns/op")
	return figures
}

func timed(work func()) func() float64 {
	return func() float64 { return milliseconds(work) }
}
