package status

import (
	"fmt"
	"math"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// The schema refuses a whole status for one value beyond its bounds.
const (
	maxConditionMessage   = 32768
	maxScorePlugins       = 32768
	maxVersion            = 128
	maxRebalancingMessage = 1024
	maxWarnings           = 128
	maxWarningField       = 512
	maxWarningMessage     = 4096

	maxListedErrors = 25
	maxErrorText    = 1024
)

// shorten cuts text to limit bytes. It takes out the middle, because a message
// starts with the place and ends with the fix.
func shorten(text string, limit int) string {
	const gap = "…"
	if len(text) > limit {
		half := (limit - len(gap)) / 2
		text = text[:half] + gap + text[len(text)-half:]
	}
	return strings.ToValidUTF8(text, "")
}

func listErrors(errs field.ErrorList) string {
	var texts []string
	for _, err := range errs[:min(len(errs), maxListedErrors)] {
		texts = append(texts, shorten(err.Error(), maxErrorText))
	}
	if rest := len(errs) - len(texts); rest > 0 {
		texts = append(texts, fmt.Sprintf("plimsoll validate lists %d more", rest))
	}
	return strings.Join(texts, ". ")
}

// BoundWarnings shortens warnings to what the schema allows.
func BoundWarnings(warnings []v1alpha1.Warning) []v1alpha1.Warning {
	var bounded []v1alpha1.Warning
	for _, w := range warnings[:min(len(warnings), maxWarnings)] {
		w.Field, w.Message = shorten(w.Field, maxWarningField), shorten(w.Message, maxWarningMessage)
		bounded = append(bounded, w)
	}
	if rest := len(warnings) - len(bounded); rest > 0 {
		last := &bounded[len(bounded)-1]
		last.Message = shorten(fmt.Sprintf("%s. plimsoll validate lists %d more", last.Message, rest), maxWarningMessage)
	}
	return bounded
}

func count32(n int) int32 {
	return int32(min(n, math.MaxInt32))
}
