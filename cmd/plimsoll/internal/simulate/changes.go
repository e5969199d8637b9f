package simulate

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"plimsoll.dev/plimsoll/scheduler/profile"
)

// specChanges compares two specs as JSON, so it needs to know none of their fields.
func specChanges(before, after *profile.Resolved) ([]Change, error) {
	was, err := json.Marshal(before.Spec())
	if err != nil {
		return nil, err
	}
	is, err := json.Marshal(after.Spec())
	if err != nil {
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
		if len(changes) > 0 || before != nil && after != nil {
			return changes
		}
	}
	if was, is, ok := decodeBoth[[]json.RawMessage](before, after); ok && len(was)+len(is) > 0 {
		return compareLists(at, was, is)
	}
	return []Change{{Field: at.String(), Before: before, After: after}}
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

// compareLists pairs entries by name if all have one, so that one new plugin is one change.
func compareLists(at *field.Path, before, after []json.RawMessage) (changes []Change) {
	was, wasOrder, wasNamed := byName(before)
	is, isOrder, isNamed := byName(after)
	if !wasNamed || !isNamed {
		for i := range max(len(before), len(after)) {
			changes = append(changes, compareEntries(at.Index(i), entryAt(before, i), entryAt(after, i))...)
		}
		return changes
	}
	for _, name := range sets.List(sets.KeySet(was).Union(sets.KeySet(is))) {
		changes = append(changes, compareEntries(at.Key(name), was[name], is[name])...)
	}
	inBoth := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return was[name] == nil || is[name] == nil })
	}
	if !slices.Equal(inBoth(wasOrder), inBoth(isOrder)) {
		changes = append(changes, Change{Field: at.String(), Before: quoted(wasOrder), After: quoted(isOrder)})
	}
	return changes
}

// compareEntries shows an entry that was added or removed as a whole.
func compareEntries(at *field.Path, before, after json.RawMessage) []Change {
	if before == nil || after == nil {
		return []Change{{Field: at.String(), Before: before, After: after}}
	}
	return compare(at, before, after)
}

func entryAt(list []json.RawMessage, i int) json.RawMessage {
	if i < len(list) {
		return list[i]
	}
	return nil
}

// byName reports false unless each entry has a name of its own.
func byName(list []json.RawMessage) (entries map[string]json.RawMessage, order []string, ok bool) {
	entries = map[string]json.RawMessage{}
	for _, raw := range list {
		var entry struct{ Name string }
		if json.Unmarshal(raw, &entry) != nil || entry.Name == "" || entries[entry.Name] != nil {
			return nil, nil, false
		}
		entries[entry.Name], order = raw, append(order, entry.Name)
	}
	return entries, order, true
}

func quoted(names []string) json.RawMessage {
	text, _ := json.Marshal(names) // Strings always encode.
	return text
}
