package load

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// Subscription says which metrics a plugin reads, and from which source. Every plugin gets the nodes' CPU load.
type Subscription struct {
	Args
	// Memory asks for the nodes' memory in use too.
	Memory bool
	// Pods asks for each pod's usage too.
	Pods bool
}

// Validate returns every error in the arguments. No error quotes a token or an address.
func (s *Subscription) Validate(at *field.Path) field.ErrorList {
	errs := s.validate(at)
	if s.WatcherAddress != "" || s.MetricProvider.Type != providerPrometheus {
		return errs
	}
	at = at.Child("metricProvider")
	if !s.Memory {
		errs = append(errs, s.MetricProvider.forbid(at, "has no effect while targetMemoryUtilization is 0; set a target, or remove this field", "memoryQuery")...)
	}
	if !s.Pods {
		errs = append(errs, s.MetricProvider.forbid(at, "has no effect with prediction: Declared; remove one of the two", "podCPUQuery", "podMemoryQuery")...)
	}
	return errs
}

var hundred = regexp.MustCompile(`\b100\b`)

// Warnings are about queries that name a ratio. The unit of any other query is known only from its values.
func (s *Subscription) Warnings(at *field.Path) []v1alpha1.Warning {
	var warnings []v1alpha1.Warning
	for _, query := range s.nodeQueries() {
		if strings.Contains(query.text, ":ratio") && !hundred.MatchString(query.text) {
			warnings = append(warnings, v1alpha1.Warning{
				Reason: v1alpha1.WarningQueryNotInPercent, Field: at.Child("metricProvider", query.argument).String(),
				Message: `a rule whose name has ":ratio" gives values from 0 to 1, so every node would look idle; multiply it by 100`,
			})
		}
	}
	return warnings
}

type nodeQuery struct {
	resource       Resource
	argument, text string
}

func (s *Subscription) nodeQueries() []nodeQuery {
	return []nodeQuery{{CPU, "query", s.MetricProvider.Query}, {Memory, "memoryQuery", s.MetricProvider.MemoryQuery}}
}
