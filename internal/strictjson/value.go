package strictjson

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Kind is the shape of a Value.
type Kind uint8

// The kinds of Value.
const (
	Scalar Kind = iota
	List
	Map
)

// Value is a JSON value and its place in a file.
type Value struct {
	// Key is the value's key, if it is in a map.
	Key string
	// Scalar is nil, a bool, a string or a number.
	Scalar any
	Items  []*Value
	// Line is the line of the key, if there is one. BlockLine is the first line of a YAML literal block, or else 0.
	Line, BlockLine int
	Kind            Kind
	// Duplicate is true if the key is given twice, Merged if it came from YAML's "<<", and Octal for a number such as 050.
	Duplicate, Merged, Octal bool
}

// Deduplicate leaves one value for each key of a map. The later one counts, as it does for kubectl.
func (v *Value) Deduplicate() {
	unique, index := v.Items[:0], make(map[string]int, len(v.Items))
	for _, item := range v.Items {
		if i, seen := index[item.Key]; !seen {
			index[item.Key], unique = len(unique), append(unique, item)
		} else if !unique[i].Duplicate {
			item.Duplicate = item.Duplicate || !item.Merged && !unique[i].Merged
			unique[i] = item
		}
	}
	v.Items = unique
}

// Get returns the value of a key in a map, or nil. It may be called on nil.
func (v *Value) Get(key string) *Value {
	if v != nil {
		if i := slices.IndexFunc(v.Items, func(item *Value) bool { return item.Key == key }); i >= 0 {
			return v.Items[i]
		}
	}
	return nil
}

// Text returns the string that v is, or "". It may be called on nil.
func (v *Value) Text() (text string) {
	if v != nil {
		text, _ = v.Scalar.(string)
	}
	return text
}

// Find follows a field path as far as it exists. A key may itself hold dots and is
// written as either ".key" or "[key]", so the longest one that fits is taken.
func (v *Value) Find(path string) *Value {
	path = strings.TrimPrefix(path, ".")
	if v.Kind == List {
		digits, rest, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		if i, err := strconv.Atoi(digits); err == nil && i >= 0 && i < len(v.Items) {
			return v.Items[i].Find(rest)
		}
		return v
	}
	next, rest := v, path
	for _, item := range v.Items {
		after, fits := strings.CutPrefix(path, item.Key)
		if !fits && strings.HasPrefix(path, "[") {
			after, fits = strings.CutPrefix(path[1:], item.Key+"]")
		}
		if fits && IsWithin(after, "") && len(after) < len(rest) {
			next, rest = item, after
		}
	}
	if next == v {
		return v
	}
	return next.Find(rest)
}

// JSON returns v as JSON, without the given values. In a list, null takes their place.
func (v *Value) JSON(without sets.Set[*Value]) []byte {
	encoded, _ := json.Marshal(v.untyped(without)) // Every scalar has a JSON form.
	return encoded
}

func (v *Value) untyped(without sets.Set[*Value]) any {
	switch {
	case without.Has(v):
		return nil
	case v.Kind == List:
		items := make([]any, len(v.Items))
		for i, item := range v.Items {
			items[i] = item.untyped(without)
		}
		return items
	case v.Kind == Map:
		items := make(map[string]any, len(v.Items))
		for _, item := range v.Items {
			if !without.Has(item) {
				items[item.Key] = item.untyped(without)
			}
		}
		return items
	}
	return v.Scalar
}
