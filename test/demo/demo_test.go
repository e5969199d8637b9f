package main

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// The demo's closing words make claims about its table, which must stay true.
func TestDemo(t *testing.T) {
	g := NewWithT(t)
	var out strings.Builder
	err := run(t.Context(), &out)
	t.Log(out.String())
	g.Expect(err).NotTo(HaveOccurred())

	// The last four columns are default-scheduler, scheduler-plugins, zone-spread and load-packing.
	for _, row := range []string{
		`Nodes in use: 9 now, 7 with load-packing\.`,
		`Warning: .*Kubernetes removed NodeResourcesLeastAllocated.*`,
		`scheduler-plugins +True +2/2 +8/8 +\d+ +1 .*`,
		`zone-spread +True +2/2 +8/8 +\d+ +0 .*`,
		`load-packing +True +2/2 +8/8 +\d+ +0 .*`,
		`queueSort +PrioritySort`,
		`node-1 +zone-a +53% +\d+ +3 +\d+ +3`,
		`node-2 +zone-a +3% +[1-9] +0 +\d+ +0`,
		`node-3 +zone-a +33% +\d+ +3 +\d+ +3`,
		`node-4 +zone-b +48% +\d+ +3 +\d+ +3`,
		`node-6 +zone-c +88% +[2-9] +0 +\d+ +0`,
		`all of +zone-a +\d+ +6 +4 +6`,
		`all of +zone-b +\d+ +6 +4 +6`,
		`all of +zone-c +\d+ +0 +4 +0`,
		`.* (TargetLoadPacking|PodTopologySpread) decided.*`,
		`Nodes in use by these pods: [56] before, [2-4] after ([2-9]|10) moves\.`,
	} {
		g.Expect(out.String()).To(MatchRegexp(`(?m)^` + row + `$`))
	}
}
