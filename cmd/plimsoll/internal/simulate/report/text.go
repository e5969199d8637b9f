package report

import (
	"fmt"
	"strings"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate"
)

const textWidth = 100

// wrapped prints text after prefix, with later lines indented to match.
func (r *report) wrapped(prefix, text string) {
	for _, line := range wrap(prefix, text) {
		r.Printf("%s\n", line)
	}
}

func (r *report) legend(text string) {
	for _, line := range wrap("", text) {
		r.Printf("%s\n", printer.Faint.Of(line))
	}
}

func wrap(prefix, text string) (lines []string) {
	line := prefix
	for i, word := range strings.Fields(text) {
		if i > 0 && len(line)+1+len(word) > textWidth {
			lines, line = append(lines, line), strings.Repeat(" ", len(prefix))
		} else if i > 0 {
			line += " "
		}
		line += word
	}
	return append(lines, line)
}

func percentOf(part, whole int64) (_ float64, known bool) {
	return 100 * float64(part) / float64(whole), whole != 0
}

func formatPercent(percent float64, known bool) string {
	if !known {
		return "-"
	}
	return fmt.Sprintf("%.0f%%", percent)
}

func formatLoad(load *simulate.Load) string {
	node := simulate.NodeOccupancy{Load: load}
	return formatPercent(cpuLoad(node)) + "/" + formatPercent(memoryLoad(node))
}
