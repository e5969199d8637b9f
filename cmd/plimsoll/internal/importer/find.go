package importer

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
	"plimsoll.dev/plimsoll/internal/strictjson"
)

const (
	configKind  = "KubeSchedulerConfiguration"
	configGroup = "kubescheduler.config.k8s.io"

	policyRemoved = "this scheduler is configured by a Policy, which Kubernetes removed in 1.23; write a SchedulerProfile in its place, " +
		"with any predicates as plugins under spec.plugins.filter, any priorities as plugins under spec.plugins.score, " +
		"any extenders under spec.extenders, and any hardPodAffinitySymmetricWeight as InterPodAffinity's hardPodAffinityWeight"
)

var (
	// configText matches the strings that are worth parsing, since a string can hold anything.
	configText = regexp.MustCompile(`(?i)kind["']?\s*:\s*["']?` + configKind + `|apiVersion["']?\s*:\s*["']?` + configGroup)
	policyKind = regexp.MustCompile(`kind["']?\s*:\s*["']?Policy\b`)
	policyKeys = regexp.MustCompile(`\b(predicates|priorities|extenders|hardPodAffinitySymmetricWeight)["']?\s*:`)
)

// configMapValues is the part of a ConfigMap in which a mistake could hide a configuration.
type configMapValues struct {
	Data       map[string]string `json:"data"`
	BinaryData map[string][]byte `json:"binaryData"`
}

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

// read takes one result of the manifest reader. It returns the reader's error, unless the document holds a configuration all the same.
func (f *finder) read(o *manifest.Object, err error) error {
	if err == nil {
		f.add(o)
	} else if o != nil && f.search(o, nil, o.Value) {
		return nil
	}
	return err
}

func (f *finder) add(o *manifest.Object) {
	switch {
	case o.Kind == "Policy" && (o.APIVersion == "v1" || strings.HasPrefix(o.APIVersion, configGroup)):
		f.result.failed(o.Problem("kind", policyRemoved))
	case o.Kind == configKind:
		if config := decodeConfiguration(o, f.result); config != nil {
			f.configs = append(f.configs, config)
		}
	case strings.EqualFold(o.Kind, configKind), strings.HasPrefix(o.APIVersion, configGroup):
		f.result.failed(o.Problem("kind", fmt.Sprintf("no kind %q; write %s", o.Kind, configKind)))
	case o.Kind == "ConfigMap" && f.result.failed(o.Decode(&configMapValues{})):
	default:
		if runsScheduler := f.workload(o); !f.search(o, nil, o.Value) && !runsScheduler {
			f.skipped[o.Kind]++
		}
	}
}

// search looks at every field inside v, which is at at in a document such as a ConfigMap, a Talos patch or Helm values.
// It reports whether any field holds a scheduler's configuration.
func (f *finder) search(o *manifest.Object, at *field.Path, v *strictjson.Value) (found bool) {
	for i, item := range v.Items {
		itemAt := at.Child(item.Key)
		if v.Kind == strictjson.List {
			itemAt = at.Index(i)
		}
		switch {
		case at == nil && item.Key == "status", item.Key == corev1.LastAppliedConfigAnnotation: // These may repeat the spec.
		case item.Text() != "":
			found = f.searchString(o, itemAt, item.Text()) || found
		default:
			found = f.addNested(o, itemAt, item) || f.search(o, itemAt, item) || found
		}
	}
	return found
}

// addNested reports whether v is itself a scheduler's configuration.
func (f *finder) addNested(o *manifest.Object, at *field.Path, v *strictjson.Value) bool {
	isProfile := func(p *strictjson.Value) bool {
		return cmp.Or(p.Get("schedulerName"), p.Get("plugins"), p.Get("pluginConfig")) != nil
	}
	switch nested, profiles := o.Nested(v), v.Get("profiles"); {
	// A map with only these two fields is a reference to the type.
	case nested.Kind == configKind && nested.APIVersion != "" && len(v.Items) > 2:
		f.result.note(o.Problem(at.String(), "only this "+configKind+" is imported; check the rest of the document for the scheduler's flags"))
		f.add(nested)
	case nested.Kind == "Policy" && policyKeys.Match(v.JSON(nil)):
		f.result.failed(o.Problem(at.String(), policyRemoved))
	case profiles != nil && profiles.Kind == strictjson.List && slices.ContainsFunc(profiles.Items, isProfile):
		f.unreadable = append(f.unreadable, o.Problem(at.String(),
			"this looks like a scheduler's configuration; to import it, add apiVersion: "+configGroup+"/v1 and kind: "+configKind+" here"))
	default:
		return false
	}
	return true
}

// searchString reads a string as a file of its own. A ConfigMap's value is a file, so its errors stop the import.
// Any other string may be a script or a description that only mentions a configuration.
func (f *finder) searchString(o *manifest.Object, at *field.Path, text string) bool {
	// kubectl create configmap puts a file that PowerShell saved in binaryData.
	section := o.Kind + "." + at.Root().String()
	if data, err := base64.StdEncoding.DecodeString(text); err == nil && (section == "Secret.data" || section == "ConfigMap.binaryData") {
		text, _, _ = transform.String(unicode.BOMOverride(transform.Nop), string(data)) // Neither decoder fails.
	}
	if policyKind.MatchString(text) && policyKeys.MatchString(text) {
		return f.result.failed(o.Problem(at.String(), policyRemoved))
	}
	if !configText.MatchString(text) {
		return false
	}
	isUnreadable := f.inString
	if !f.inString {
		f.inString = true
		defer func() { f.inString = false }()
		for inner, err := range o.Embedded(at.String(), text) {
			if err = f.read(inner, err); section == "ConfigMap.data" || section == "ConfigMap.binaryData" {
				f.result.failed(err)
			} else if err != nil {
				isUnreadable = true
			}
		}
	}
	if isUnreadable {
		f.unreadable = append(f.unreadable, o.Problem(at.String(),
			"this text mentions a "+configKind+" that cannot be read from here; save the configuration as a file of its own, and import that file"))
	}
	return true
}

// reportRest names what is not imported. An unreadable configuration stops the import only if the input has no other.
func (f *finder) reportRest() {
	if len(f.configs) == 0 {
		f.result.failed(f.unreadable.Err())
	}
	f.result.note(f.unreadable...)
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(f.skipped)) {
		kinds = append(kinds, fmt.Sprintf("%s (%d)", kind, f.skipped[kind]))
	}
	if len(kinds) > 0 {
		f.result.note(&manifest.Problem{Message: "skipped these objects, which hold no scheduler configuration: " + strings.Join(kinds, ", ")})
	}
}
