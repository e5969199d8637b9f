package manifest

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"plimsoll.dev/plimsoll/internal/strictjson"
)

// object yields v or, if it is a List, its items. It takes the List that v is an item of, or nil.
func (r *reader) object(v, list *strictjson.Value) {
	o := r.newObject(v, list)
	if r.mayBeOtherData && !o.resemblesObject() {
		return
	}
	switch problem := o.checkHeader(); {
	case problem != nil && (o.Kind == "" || o.APIVersion == ""):
		r.emit(problem.Position, o, problem)
	case problem != nil:
		r.fail(problem)
	case o.isList():
		r.mayBeOtherData = false
		for _, item := range v.Get("items").Items {
			r.object(item, v)
		}
	default:
		r.mayBeOtherData = false
		r.emit(o.Position(""), o, nil)
	}
}

// newObject gives an item of a list such as NodeList its type from the list.
func (r *reader) newObject(v, list *strictjson.Value) *Object {
	o := (&Object{file: r.file}).Nested(v)
	kind, isList := strings.CutSuffix(list.Get("kind").Text(), "List")
	if apiVersion := list.Get("apiVersion").Text(); isList && kind != "" && apiVersion != "" && o.Kind == "" && o.APIVersion == "" {
		o.APIVersion, o.Kind = apiVersion, kind
	}
	return o
}

func (o *Object) isList() bool {
	items := o.Value.Get("items")
	return strings.HasSuffix(o.Kind, "List") && items != nil && items.Kind != strictjson.Map && items.Scalar == nil
}

// checkHeader finds the mistakes that hide what an object is. They cannot wait until it is decoded,
// because callers skip objects of other kinds.
func (o *Object) checkHeader() *Problem {
	for _, key := range []string{"apiVersion", "kind", "items"} {
		if v := o.Value.Get(key); v != nil && v.Duplicate {
			return o.Problem(key, `given twice; if a new object starts here, put a line with "---" before it`)
		}
	}
	missing := "apiVersion"
	switch {
	case o.Kind == "List" && !o.isList():
		return o.Problem("items", `a List needs its objects under "items", each starting with "- "`)
	case o.APIVersion != "" && o.Kind != "":
		return nil
	case o.Value.Kind != strictjson.Map:
		return o.Problem("", `not a Kubernetes object; expected keys such as "apiVersion: v1" and "kind: List", each with a space after the colon`)
	case o.APIVersion != "":
		missing = "kind"
	}
	if written := o.keyLike(missing); written != "" {
		return o.Problem(written, fmt.Sprintf("write exactly %q, with its value on the same line", missing+": "))
	}
	return o.Problem("", "this document has no "+missing+`; add it or, if this is the rest of the object above, remove the "---" between them`)
}

// resemblesObject is false for other data. A kustomization may have a kind alone, and a Helm chart an apiVersion alone.
func (o *Object) resemblesObject() bool {
	if o.APIVersion != "" && !strings.Contains(o.APIVersion, "/") {
		return o.Kind != "" || o.keyLike("kind") != "" || o.Value.Get("metadata") != nil
	}
	return o.APIVersion != "" || slices.ContainsFunc([]string{"apiVersion", "metadata", "spec"}, func(key string) bool { return o.keyLike(key) != "" })
}

// keyLike returns the top-level key that differs from name at most in case and in invisible characters around it, or "".
func (o *Object) keyLike(name string) string {
	for _, item := range o.Value.Items {
		if strings.EqualFold(strings.TrimFunc(item.Key, func(r rune) bool { return !unicode.IsPrint(r) }), name) {
			return item.Key
		}
	}
	return ""
}
