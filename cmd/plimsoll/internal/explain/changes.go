package explain

import (
	"slices"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// ChangeType is a kind of Change.
type ChangeType string

// A plugin that is both moved and reweighted has a Change for each.
const (
	Added      ChangeType = "added"
	Removed    ChangeType = "removed"
	Moved      ChangeType = "moved"
	Reweighted ChangeType = "reweighted"
)

// Change is one difference at one extension point. Its JSON form is part of explain's output.
type Change struct {
	Point  string     `json:"point"`
	Plugin string     `json:"plugin"`
	Type   ChangeType `json:"type"`
	// DefaultPosition, counted from 1, and DefaultWeight are what the plugin has by default.
	DefaultPosition int   `json:"defaultPosition,omitempty"`
	DefaultWeight   int32 `json:"defaultWeight,omitempty"`
}

// diffPlugins returns the differences in call order. It never returns nil.
func diffPlugins(defaults, order *v1alpha1.EffectivePlugins) []Change {
	changes := []Change{}
	defaultPoints := profile.Points(defaults)
	for i, point := range profile.Points(order) {
		changes = append(changes, changesAt(point, defaultPoints[i].Plugins)...)
	}
	return changes
}

func changesAt(point profile.Point, defaults []v1alpha1.EffectivePlugin) []Change {
	var changes []Change
	changeOf := func(was int, t ChangeType) Change {
		return Change{Point: point.Name, Plugin: defaults[was].Name, Type: t, DefaultPosition: was + 1, DefaultWeight: defaults[was].Weight}
	}
	origins := make([]int, len(point.Plugins))
	for i, plugin := range point.Plugins {
		origins[i] = slices.IndexFunc(defaults, func(d v1alpha1.EffectivePlugin) bool { return d.Name == plugin.Name })
	}
	inPlace := longestRise(origins)
	for i, was := range origins {
		if was < 0 {
			changes = append(changes, Change{Point: point.Name, Plugin: point.Plugins[i].Name, Type: Added})
			continue
		}
		if !slices.Contains(inPlace, was) {
			changes = append(changes, changeOf(was, Moved))
		}
		if point.Plugins[i].Weight != defaults[was].Weight {
			changes = append(changes, changeOf(was, Reweighted))
		}
	}
	for was := range defaults {
		if !slices.Contains(origins, was) {
			changes = append(changes, changeOf(was, Removed))
		}
	}
	return changes
}

// longestRise returns a longest increasing subsequence of the values that are not
// negative. Those plugins kept their order, so only the fewest count as moved.
func longestRise(values []int) []int {
	var longest []int
	endingAt := make([][]int, len(values))
	for i, value := range values {
		if value < 0 {
			continue
		}
		var before []int
		for j := range i {
			if values[j] < value && len(endingAt[j]) >= len(before) {
				before = endingAt[j]
			}
		}
		if endingAt[i] = append(slices.Clone(before), value); len(endingAt[i]) >= len(longest) {
			longest = endingAt[i]
		}
	}
	return longest
}
