package simulate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"plimsoll.dev/plimsoll/scheduler/profile"
)

// specChanges compares two specs as JSON, so it needs to know none of their fields.
func specChanges(before, after *profile.Resolved) ([]Change, error) {
	was, beforeErr := json.Marshal(before.Spec())
	is, afterErr := json.Marshal(after.Spec())
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return nil, err
	}
	changes := append([]Change{}, compare(field.NewPath("spec"), was, is)...)
	for _, entry := range slices.Concat(before.Spec().PluginConfig, after.Spec().PluginConfig) {
		if !after.Registry().IsCustom(entry.Name) {
			continue
		}
		for i, change := range changes {
			if strings.HasPrefix(change.Field, field.NewPath("spec", "pluginConfig").Key(entry.Name).String()) {
				changes[i] = Change{Field: change.Field}
			}
		}
	}
	return changes, nil
}

// compare returns the differences between two JSON values. An absent value is nil.
func compare(at *field.Path, before, after json.RawMessage) []Change {
	if bytes.Equal(before, after) {
		return nil
	}
	var changes []Change
	if was, is, ok := decodeBoth[map[string]json.RawMessage](before, after); ok {
		for _, key := range sets.List(sets.KeySet(was).Union(sets.KeySet(is))) {
			changes = append(changes, compare(childPath(at, key), was[key], is[key])...)
		}
	} else if was, is, ok := decodeBoth[[]json.RawMessage](before, after); ok {
		changes = compareLists(at, was, is)
	}
	if len(changes) == 0 {
		return []Change{{Field: at.String(), Before: before, After: after}}
	}
	return changes
}

func decodeBoth[T any](before, after json.RawMessage) (was, is T, ok bool) {
	ok = (before == nil || json.Unmarshal(before, &was) == nil) && (after == nil || json.Unmarshal(after, &is) == nil)
	return was, is, ok
}

// childPath puts a label's or a resource's key in brackets if it would read as several fields.
func childPath(at *field.Path, key string) *field.Path {
	if strings.ContainsAny(key, "./") {
		return at.Key(key)
	}
	return at.Child(key)
}

// compareLists shows an entry that was added or removed as a whole. It returns nothing if the entries are in another order.
func compareLists(at *field.Path, before, after []json.RawMessage) (changes []Change) {
	was, wasOrder := byKey(before)
	is, isOrder := byKey(after)
	inOne := func(key string) bool { return was[key] == nil || is[key] == nil }
	if !slices.Equal(slices.DeleteFunc(wasOrder, inOne), slices.DeleteFunc(isOrder, inOne)) {
		return nil
	}
	for _, key := range sets.List(sets.KeySet(was).Union(sets.KeySet(is))) {
		if inOne(key) {
			changes = append(changes, Change{Field: at.Key(key).String(), Before: was[key], After: is[key]})
		} else {
			changes = append(changes, compare(at.Key(key), was[key], is[key])...)
		}
	}
	return changes
}

// byKey goes by an entry's name, so that one new plugin is one change. An entry without a name of its own goes by its index.
func byKey(list []json.RawMessage) (entries map[string]json.RawMessage, order []string) {
	entries = map[string]json.RawMessage{}
	for i, raw := range list {
		var entry struct{ Name string }
		if json.Unmarshal(raw, &entry) != nil || entry.Name == "" || entries[entry.Name] != nil {
			entry.Name = strconv.Itoa(i)
		}
		entries[entry.Name], order = raw, append(order, entry.Name)
	}
	return entries, order
}
