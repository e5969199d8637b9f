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
	moved := 0
	for i, pod := range r.result.Profile.Pods {
		if pod.Node != r.result.Default.Pods[i].Node {
			moved++
		}
	}
	r.Printf("The scheduler's configuration goes from revision %s to %s. The result differs for %d of %s.\n",
		baseline.Revision, baseline.ProfileRevision, moved, printer.Count(len(r.result.Profile.Pods), "pod"))
}
