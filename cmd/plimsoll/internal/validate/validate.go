// Package validate sums up whether the profiles in the input are valid.
package validate

import (
	"io"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/internal/kubeversion"
	"plimsoll.dev/plimsoll/scheduler/profile/nodepool"
)

// Result is validate's JSON output. Fields may be added, but never changed.
type Result struct {
	Valid        bool               `json:"valid"`
	KubeVersion  string             `json:"kubeVersion"`
	FeatureGates featuregates.Gates `json:"featureGates,omitempty"`
	Profiles     []Profile          `json:"profiles"`
	Problems     []printer.Finding  `json:"problems"`
	// Ignored are the warnings that --ignore-warning names.
	Ignored []printer.Finding `json:"ignored,omitempty"`
}

// Profile is a profile in the input.
type Profile struct {
	Name string `json:"name"`
	File string `json:"file"`
	Line int    `json:"line"`
}

// NodeWarnings returns the warnings that the operator would give each valid profile on a
// snapshot's nodes. If the nodes cannot be read, it returns errors.
func NodeWarnings(profiles []files.Profile, snapshots []string, stdin io.Reader) (found []printer.Finding) {
	nodes, err := snapshot.ReadNodes(snapshots, stdin)
	if err != nil {
		return printer.ErrorFindings(err)
	}
	for _, p := range profiles {
		if p.Resolved != nil {
			found = append(found, p.Locate(p.Resolved.NodeWarnings(nodepool.Cluster{Nodes: nodes})...)...)
		}
	}
	return found
}

// NewResult sets aside the warnings whose reason is ignored, and counts the others as errors if strict is true.
func NewResult(in *files.Input, isIgnored func(reason string) bool, strict bool) Result {
	v := Result{Valid: true, KubeVersion: kubeversion.Current().String(), FeatureGates: featuregates.Current(), Profiles: []Profile{}, Problems: []printer.Finding{}}
	for _, f := range in.Findings {
		if f.Severity == printer.SeverityWarning && isIgnored(f.Reason) {
			v.Ignored = append(v.Ignored, f)
		} else {
			v.Problems = append(v.Problems, f)
			v.Valid = v.Valid && !strict && f.Severity != printer.SeverityError
		}
	}
	for _, p := range in.Profiles {
		v.Profiles = append(v.Profiles, Profile{Name: p.Name, File: p.Position.File, Line: p.Position.Line})
	}
	return v
}

// Print writes the result for people.
func (v Result) Print(p *printer.Printer) {
	p.Findings(v.Problems...)
	errs := len(printer.WithSeverity(v.Problems, printer.SeverityError))
	summary := printer.Green.Of("Valid")
	if errs > 0 {
		summary = printer.Red.Of("Invalid")
	} else if !v.Valid {
		summary = printer.Red.Of("Refused by --strict")
	}
	p.Printf("%s: %s for Kubernetes %s, %s, %s",
		summary, printer.Count(len(v.Profiles), "profile"), v.KubeVersion, printer.Count(errs, "error"), printer.Count(len(v.Problems)-errs, "warning"))
	if len(v.Ignored) > 0 {
		p.Printf(", %d ignored", len(v.Ignored))
	}
	p.Printf("\n")
}
