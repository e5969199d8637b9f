package importer

import (
	"regexp"
	"strings"
)

var (
	policyKind = regexp.MustCompile(`kind["']?\s*:\s*["']?Policy\b`)
	policyKeys = regexp.MustCompile(`\b(predicates|priorities|extenders|hardPodAffinitySymmetricWeight)["']?\s*:`)
)

// policyFixes say where each field of a Policy goes in a SchedulerProfile.
var policyFixes = []struct{ key, fix string }{
	{"predicates", "replace its predicates with plugins under spec.plugins.filter"},
	{"priorities", "replace its priorities with plugins under spec.plugins.score"},
	{"extenders", "copy its extenders to spec.extenders"},
	{"hardPodAffinitySymmetricWeight", "give its hardPodAffinitySymmetricWeight to InterPodAffinity as the argument hardPodAffinityWeight"},
}

// policyNotInInput is the error for a scheduler that reads its Policy from somewhere else.
const policyNotInInput = policyRemoved + "; write a SchedulerProfile with plugins for the Policy's predicates and priorities, and copy any extenders to spec.extenders"

const policyRemoved = "this scheduler is configured by a Policy, which Kubernetes removed in 1.23"

func isPolicy(text string) bool {
	return policyKind.MatchString(text) && policyKeys.MatchString(text)
}

// policyMessage returns the error for a Policy, with a fix for each field that its text has.
func policyMessage(text string) string {
	has := map[string]bool{}
	for _, match := range policyKeys.FindAllStringSubmatch(text, -1) {
		has[match[1]] = true
	}
	if len(has) == 0 {
		return policyRemoved + "; this Policy changes no default, so a SchedulerProfile with an empty spec replaces it"
	}
	parts := []string{policyRemoved, "write a SchedulerProfile in its place"}
	for _, field := range policyFixes {
		if has[field.key] {
			parts = append(parts, field.fix)
		}
	}
	return strings.Join(parts, "; ")
}
