package importer

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
)

const (
	configKind  = "KubeSchedulerConfiguration"
	configGroup = "kubescheduler.config.k8s.io"
)

// configText matches the strings that are worth parsing, since a ConfigMap's values can be anything.
var configText = regexp.MustCompile(`(?i)kind["']?\s*:\s*["']?` + configKind + `|apiVersion["']?\s*:\s*["']?` + configGroup)

// finder picks the scheduler configurations out of the input.
type finder struct {
	result  *Result
	configs []*configuration
	// skipped counts the other objects by kind.
	skipped map[string]int
	// unreadable has the places that seem to hold a configuration, but cannot be imported as they are.
	unreadable manifest.Problems
	// inString is true while a string is read as a file. Strings inside that file are not read
	// in turn, because YAML aliases could multiply the work at each level.
	inString bool
}

// read takes one result of the manifest reader. A document that is no Kubernetes object is an error unless it holds a configuration.
func (f *finder) read(o *manifest.Object, err error) {
	if err == nil {
		f.add(o)
	} else if o == nil || !f.searchFields(o) {
		f.result.failed(err)
	}
}

func (f *finder) add(o *manifest.Object) {
	switch {
	case o.Kind == "Policy" && (o.APIVersion == "v1" || strings.HasPrefix(o.APIVersion, configGroup)):
		var policy json.RawMessage
		_ = o.Decode(&policy) // The Policy is refused whatever else is wrong with it.
		f.result.failed(o.Problem("kind", policyMessage(string(policy))))
	case o.Kind == configKind:
		if config := decodeConfiguration(o, f.result); config != nil {
			f.configs = append(f.configs, config)
		}
	case strings.EqualFold(o.Kind, configKind), strings.HasPrefix(o.APIVersion, configGroup):
		f.result.failed(o.Problem("kind", fmt.Sprintf("no kind %q; write %s", o.Kind, configKind)))
	default:
		f.search(o)
	}
}

// search looks inside an object of another kind, and counts it as skipped if it holds nothing about a scheduler.
func (f *finder) search(o *manifest.Object) {
	var found bool
	switch {
	case o.Kind == "ConfigMap" && !f.inString:
		found = f.configMap(o)
	case o.Kind == "Secret":
		found = f.secret(o)
	case slices.Contains(workloadKinds, o.Kind):
		found = f.workload(o)
		found = f.searchFields(o) || found
	default:
		found = f.searchFields(o)
	}
	if !found {
		f.skipped[o.Kind]++
	}
}

// configMap looks under every key, and reports whether it found a configuration or an error.
func (f *finder) configMap(o *manifest.Object) bool {
	var configMap struct {
		Data       map[string]string `json:"data"`
		BinaryData map[string][]byte `json:"binaryData"`
	}
	if f.result.failed(o.Decode(&configMap)) {
		return true
	}
	values := map[string]string{}
	for key, text := range configMap.Data {
		values["data["+key+"]"] = text
	}
	// This is where kubectl create configmap puts a file that PowerShell saved.
	for key, data := range configMap.BinaryData {
		values["binaryData["+key+"]"] = string(data)
	}

	f.inString = true
	defer func() { f.inString = false }()
	found := false
	for _, at := range slices.Sorted(maps.Keys(values)) {
		switch text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), values[at]); { // Neither decoder fails.
		case isPolicy(text):
			found = f.result.failed(o.Problem(at, policyMessage(text)))
		case configText.MatchString(text):
			found = true
			for inner, err := range o.Embedded(at, values[at]) {
				f.read(inner, err)
			}
		}
	}
	return found
}

// secret is configMap for a Secret.
func (f *finder) secret(o *manifest.Object) bool {
	var secret struct {
		Data map[string][]byte `json:"data"`
	}
	// Errors in an object that is not imported are not this command's to report.
	_ = o.Decode(&secret)
	found := f.searchFields(o)
	for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
		found = f.searchString(o, "data["+key+"]", string(secret.Data[key])) || found
	}
	return found
}

// reportUnreadable stops the import only if the input has no other configuration.
func (f *finder) reportUnreadable() {
	if len(f.configs) == 0 {
		f.result.Errors = append(f.result.Errors, f.unreadable...)
	} else {
		f.result.Notes = append(f.result.Notes, f.unreadable...)
	}
}

func (f *finder) reportSkipped() {
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(f.skipped)) {
		kinds = append(kinds, fmt.Sprintf("%s (%d)", kind, f.skipped[kind]))
	}
	if len(kinds) > 0 {
		f.result.Notes = append(f.result.Notes, &manifest.Problem{Message: "skipped these objects, which hold no scheduler configuration: " + strings.Join(kinds, ", ")})
	}
}
