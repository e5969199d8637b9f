// Package quantity screens users' resource quantities before Kubernetes' code parses them.
// Parsing or comparing one such as 1e-999999999 would hold up its caller indefinitely.
package quantity

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const maxLength = 64

var (
	hugeExponent = regexp.MustCompile(`[eE][+-]?[0-9]{3}`)
	celQuantity  = regexp.MustCompile(`[qQ]uantity\s*\(\s*[rR]?["']+([^"']*)`)
)

// Usable reports whether text is a quantity that can be worked with.
func Usable(text string) bool {
	if isCostly(text) {
		return false
	}
	_, err := resource.ParseQuantity(strings.TrimSpace(text))
	return err == nil
}

// UsableName is false for a resource name that has a costly quantity in it. Kubernetes parses the size in hugepages-2Mi.
func UsableName(name string) bool {
	size, isHugePages := strings.CutPrefix(name, corev1.ResourceHugePagesPrefix)
	return !isHugePages || !isCostly(size)
}

// UsableExpression is false for a CEL expression, such as a device selector, that spells out a costly quantity.
func UsableExpression(expression string) bool {
	return !slices.ContainsFunc(celQuantity.FindAllStringSubmatch(expression, -1), func(call []string) bool { return isCostly(call[1]) })
}

func isCostly(text string) bool {
	return len(text) > maxLength || strings.ContainsAny(text, "eE") && hugeExponent.MatchString(text)
}
