package report

import (
	"cmp"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
)

// changes says how the profile differs from the baseline, and what follows from that.
func (r *report) changes() {
	baseline := r.result.Baseline
	r.Printf("\n%s\n", printer.Bold.Of("Changes from the baseline"))
	for _, change := range baseline.Changes {
		if change.Before == nil && change.After == nil {
			r.Printf("  %s: changed; a custom plugin's arguments are not shown\n", change.Field)
			continue
		}
		r.Printf("  %s: %s -> %s\n", change.Field,
			printer.Red.Of(cmp.Or(string(change.Before), "(not set)")), printer.Green.Of(cmp.Or(string(change.After), "(not set)")))
	}
	if len(baseline.Changes) == 0 {
		r.Printf("  The specs are the same.\n")
		return
	}
	if baseline.Revision == baseline.ProfileRevision {
		r.Printf("The scheduler's configuration stays at revision %s, so it decides as before.\n", baseline.Revision)
		return
	}
	// Each side moves pods of its own choice. The other side leaves those where they are.
	nodes, differing := map[string]*[2]string{}, 0
	for i, side := range r.sides() {
		for _, pod := range side.Pods {
			name := pod.Namespace + "/" + pod.Name
			nodes[name] = cmp.Or(nodes[name], &[2]string{pod.CurrentNode, pod.CurrentNode})
			nodes[name][i] = pod.Node
		}
	}
	for _, of := range nodes {
		if of[0] != of[1] {
			differing++
		}
	}
	r.Printf("The scheduler's configuration goes from revision %s to %s. The result differs for %d of %s.\n",
		baseline.Revision, baseline.ProfileRevision, differing, printer.Count(len(nodes), "pod"))
}
