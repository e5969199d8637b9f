package importer

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
)

// mayHoldConfig matches the JSON of the documents that are worth decoding whole.
var mayHoldConfig = regexp.MustCompile(`(?i)` + configKind + `|` + configGroup + `|"profiles"|predicates|priorities|extenders`)

// searchFields looks at every field of a document, such as a Talos patch, Helm values or an installer's
// custom resource. It reports whether any field holds a scheduler's configuration.
func (f *finder) searchFields(o *manifest.Object) bool {
	var raw json.RawMessage
	// Errors in a document that is not imported are not this command's to report.
	_ = o.Decode(&raw)
	if !mayHoldConfig.Match(raw) {
		return false
	}
	var document any
	_ = o.Decode(&document)
	if fields, ok := document.(map[string]any); ok {
		delete(fields, "status") // It may repeat the spec, or hold earlier versions of it.
	}
	return f.searchValue(o, "", document)
}

func (f *finder) searchValue(o *manifest.Object, path string, value any) bool {
	found := false
	switch value := value.(type) {
	case string:
		return f.searchString(o, path, value)
	case []any:
		for i, item := range value {
			// An item that is a number or a boolean needs no path, and a list may have millions of them.
			switch item.(type) {
			case string, []any, map[string]any:
				found = f.searchValue(o, fmt.Sprintf("%s[%d]", path, i), item) || found
			}
		}
	case map[string]any:
		if path != "" && f.addNested(o, path, value) {
			return true
		}
		delete(value, corev1.LastAppliedConfigAnnotation)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			found = f.searchValue(o, strings.TrimPrefix(path+"."+key, "."), value[key]) || found
		}
	}
	return found
}

// addNested reports whether fields, the map at path, are a scheduler's configuration.
func (f *finder) addNested(o *manifest.Object, path string, fields map[string]any) bool {
	apiVersion, _ := fields["apiVersion"].(string)
	kind, _ := fields["kind"].(string)
	switch {
	// A map with only these two fields is a reference to the type.
	case kind == configKind && apiVersion != "" && len(fields) > 2 && o.Nested(path).Kind == configKind:
		f.result.Notes = append(f.result.Notes, o.Problem(path, "only this "+configKind+" is imported; check the rest of the document for the scheduler's flags"))
		f.add(o.Nested(path))
	case kind == "Policy" && policyKeys.Match(encode(fields)):
		f.result.failed(o.Problem(path, policyMessage(string(encode(fields)))))
	case hasSchedulerProfiles(fields):
		f.unreadable = append(f.unreadable, o.Problem(path, fmt.Sprintf(
			"this looks like a scheduler's configuration; to import it, add apiVersion: %s/v1 and kind: %s here", configGroup, configKind)))
	default:
		return false
	}
	return true
}

func hasSchedulerProfiles(fields map[string]any) bool {
	profiles, _ := fields["profiles"].([]any)
	return slices.ContainsFunc(profiles, func(profile any) bool {
		settings, _ := profile.(map[string]any)
		return settings["schedulerName"] != nil || settings["plugins"] != nil || settings["pluginConfig"] != nil
	})
}

// searchString reads a string as a file of its own. Unlike a ConfigMap's value, the string
// may be a script or a description that only mentions a configuration.
func (f *finder) searchString(o *manifest.Object, path, text string) bool {
	if isPolicy(text) {
		return f.result.failed(o.Problem(path, policyMessage(text)))
	}
	if !configText.MatchString(text) {
		return false
	}
	if !f.inString {
		f.inString = true
		defer func() { f.inString = false }()
		readAll := true
		for inner, err := range o.Embedded(path, text) {
			if err == nil {
				f.add(inner)
			} else if inner == nil || !f.searchFields(inner) {
				readAll = false
			}
		}
		if readAll {
			return true
		}
	}
	f.unreadable = append(f.unreadable, o.Problem(path,
		"this text mentions a "+configKind+" that cannot be read from here; save the configuration as a file of its own, and import that file"))
	return true
}
