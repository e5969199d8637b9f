package strictjson

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"plimsoll.dev/plimsoll/internal/suggest"
)

// scope is a struct and the map that it is decoded from.
type scope struct {
	t     reflect.Type
	value *Value
}

// unknownField reports that the innermost struct has no field for item.
func (d *Decoder) unknownField(item *Value) {
	t := d.around[len(d.around)-1].t
	names := suggestible(t)
	// In "{token:abc}" the value is part of the key, and may be a secret.
	key, _, hasColon := strings.Cut(item.Key, ":")
	outer, inner, _ := strings.Cut(key, ".")
	closest, isClose := suggest.Closest(key, names)

	var message string
	switch home := homesIn(t)[key]; {
	case hasColon:
		message = "no space after the colon; add one"
	case strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsPrint(r) }):
		message = "a no-break or invisible space, as web pages have; replace it with plain spaces"
	case isClose && strings.EqualFold(closest, key):
		message = fmt.Sprintf("keys are case-sensitive; write %q", closest)
	case slices.Contains(names, outer):
		message = fmt.Sprintf("unknown field; a dot does not nest, so write %s indented under %s", inner, outer)
	case d.otherSection(key) != "":
		message = "unknown field here; it belongs under " + d.otherSection(key)
	case home != "":
		message = "unknown field here; it belongs further in, as under " + d.path().Child(home).String()
	case isClose:
		message = fmt.Sprintf("unknown field; did you mean %q?", closest)
	case slices.ContainsFunc(d.around, func(outer scope) bool { return slices.Contains(suggestible(outer.t), key) }):
		message = "unknown field here; it belongs further out, so indent it less"
	default:
		message = "unknown field; remove it, or use one of " + strings.Join(names, ", ")
	}
	d.enter(step{key: key})
	d.fault(field.ErrorTypeForbidden, item, message)
	d.leave()
}

// fieldName is the form of every field's name in Kubernetes' API.
var fieldName = regexp.MustCompile(`^[a-z][a-zA-Z0-9]*$`)

// isMistake tells an unknown key that is in the wrong case or place from a field that another version of Kubernetes may have.
func (d *Decoder) isMistake(key string) bool {
	here := d.around[len(d.around)-1]
	for name, f := range fieldsOf(here.t) {
		isLooseResource := f.Type == reflect.TypeFor[corev1.ResourceList]() && slices.Contains([]string{"cpu", "memory", "pods"}, key)
		if strings.EqualFold(name, key) || isLooseResource {
			return true
		}
	}
	// Kubernetes reuses names at other depths, most of all in a status. So a key is misplaced only if it is missing where it belongs.
	belongsInside := homesIn(here.t)[key] != ""
	switch {
	case !fieldName.MatchString(key), d.otherSection(key) != "":
		return true
	case len(d.around) == 1:
		return belongsInside
	case d.around[1].value.Key == "status":
		return false
	case belongsInside && !slices.ContainsFunc(here.value.Items, func(item *Value) bool { return item.holds(key) }):
		return true
	}
	return slices.ContainsFunc(d.around, func(outer scope) bool { return hasField(outer.t, key) && outer.value.Get(key) == nil })
}

// otherSection finds a field of spec that is under metadata, or the reverse.
func (d *Decoder) otherSection(key string) string {
	if len(d.around) == 2 {
		other := map[string]string{"metadata": "spec", "spec": "metadata"}[d.around[1].value.Key]
		if hasField(structIn(fieldsOf(d.around[0].t)[other].Type), key) {
			return other
		}
	}
	return ""
}

// holds reports whether v has key at any depth.
func (v *Value) holds(key string) bool {
	return slices.ContainsFunc(v.Items, func(item *Value) bool { return item.Key == key || item.holds(key) })
}
