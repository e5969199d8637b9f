package printer

import (
	"slices"
	"strings"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
)

// Severity says how serious a Finding is.
type Severity string

// Only an error makes the input invalid.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
	SeverityNote    Severity = "note"
)

var severityStyles = map[Severity]Style{SeverityError: Red, SeverityWarning: Yellow, SeverityNote: Cyan}

// Finding is something to tell the user about the input. Its JSON form is part of validate's output.
type Finding struct {
	Severity Severity `json:"severity"`
	File     string   `json:"file,omitempty"`
	Line     int      `json:"line,omitempty"`
	Profile  string   `json:"profile,omitempty"`
	Field    string   `json:"field,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Message  string   `json:"message"`
}

// ProblemFindings returns problems in files as Findings.
func ProblemFindings(s Severity, problems manifest.Problems) (findings []Finding) {
	for _, p := range problems {
		findings = append(findings, Finding{Severity: s, File: p.File, Line: p.Line, Field: p.Field, Message: p.Message})
	}
	return findings
}

// ErrorFindings returns a Finding for each problem in err.
func ErrorFindings(err error) []Finding { return ProblemFindings(SeverityError, manifest.Split(err)) }

// WarningFindings returns a profile's warnings as Findings.
func WarningFindings(profile string, warnings []v1alpha1.Warning) (findings []Finding) {
	for _, w := range warnings {
		findings = append(findings, Finding{Severity: SeverityWarning, Profile: profile, Field: w.Field, Reason: string(w.Reason), Message: w.Message})
	}
	return findings
}

// WithSeverity returns those of findings that have severity s.
func WithSeverity(findings []Finding, s Severity) []Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Severity != s })
}

const (
	// maxFindings is how many findings of each severity one call of Findings prints. JSON output has them all.
	maxFindings = 100
	// maxPartLength cuts short a field path or a message that repeats a very long value.
	maxPartLength = 2000
)

// Findings prints a line for each, in the form that compilers use. Past a limit, it only counts them.
func (p *Printer) Findings(findings ...Finding) {
	counts := map[Severity]int{}
	for _, f := range findings {
		if counts[f.Severity]++; counts[f.Severity] <= maxFindings {
			p.finding(f)
		}
	}
	for _, s := range []Severity{SeverityNote, SeverityWarning, SeverityError} {
		if rest := counts[s] - maxFindings; rest > 0 {
			p.Printf("... and %s; only the first %d are shown\n", Count(rest, "more "+string(s)), maxFindings)
		}
	}
}

func (p *Printer) finding(f Finding) {
	if f.File != "" {
		p.Printf("%s: ", Bold.Of(manifest.Position{File: f.File, Line: f.Line}.String()))
	} else if f.Profile != "" {
		p.Printf("%s: ", Bold.Of("profile "+f.Profile))
	}
	p.Printf("%s: ", severityStyles[f.Severity].Of(string(f.Severity)))
	if f.Field != "" {
		p.Printf("%s: ", shorten(f.Field))
	}
	p.Printf("%s", shorten(f.Message))
	if f.Reason != "" {
		p.Printf(" %s", Faint.Of("["+f.Reason+"]"))
	}
	p.Printf("\n")
}

// shorten leaves out the middle of a long text, since a message ends with how to fix the problem.
func shorten(text string) string {
	if len(text) <= maxPartLength {
		return text
	}
	return strings.ToValidUTF8(text[:maxPartLength/2]+" ... "+text[len(text)-maxPartLength/2:], "")
}

// Failure prints err, with a line for each problem in it.
func (p *Printer) Failure(err error) { p.Findings(ErrorFindings(err)...) }
