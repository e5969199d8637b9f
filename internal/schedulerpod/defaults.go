package schedulerpod

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/strictjson"
)

// ManagedByLabel names the operator on every object that it creates for a profile.
const ManagedByLabel = "app.kubernetes.io/managed-by"

// Defaults are an installation's settings for all of its schedulers.
type Defaults struct {
	// CommonLabels and CommonAnnotations go on every object that the operator creates for a profile, and on the pods.
	CommonLabels      map[string]v1alpha1.LabelValue      `json:"commonLabels"`
	CommonAnnotations map[string]v1alpha1.AnnotationValue `json:"commonAnnotations"`

	// The rest are defaults for the fields of spec.deployment that have the same names.
	PodLabels         map[string]v1alpha1.LabelValue      `json:"podLabels"`
	PodAnnotations    map[string]v1alpha1.AnnotationValue `json:"podAnnotations"`
	PriorityClassName string                              `json:"priorityClassName"`
	NodeSelector      map[string]v1alpha1.LabelValue      `json:"nodeSelector"`
	Tolerations       []corev1.Toleration                 `json:"tolerations"`
}

// ParseDefaults reads and validates YAML or JSON. Empty text sets no defaults.
func ParseDefaults(text string) (Defaults, error) {
	return Parse(text, Defaults{}, "schedulerDefaults", `{"podLabels": {"team": "platform"}}`, (*Defaults).validate)
}

// Parse reads a flag's YAML or JSON over the given settings, and validates them. Errors start with name, and may show the example.
func Parse[T any](text string, settings T, name, example string, validate func(*T, *field.Path) field.ErrorList) (T, error) {
	encoded, err := yaml.YAMLToJSONStrict([]byte(text))
	if err != nil {
		return settings, fmt.Errorf("%w; write YAML or JSON, such as %s", err, example)
	}
	at := field.NewPath(name)
	undecoded := strictjson.Decode(encoded, &settings, at)
	errs := strictjson.Merge(undecoded, validate(&settings, at))
	return settings, errs.ToAggregate()
}

func (d *Defaults) validate(at *field.Path) field.ErrorList {
	labelsPath, annotationsPath := at.Child("commonLabels"), at.Child("commonAnnotations")
	errs := append(validateLabels(d.CommonLabels, labelsPath), validateAnnotations(d.CommonAnnotations, annotationsPath)...)
	if _, found := d.CommonLabels[ManagedByLabel]; found {
		errs = append(errs, field.Forbidden(labelsPath.Key(ManagedByLabel), "the operator sets this label on its objects; remove it, or move it to podLabels"))
	}
	for _, key := range slices.Sorted(maps.Keys(d.CommonAnnotations)) {
		if strings.HasPrefix(key, "deployment.kubernetes.io/") {
			errs = append(errs, field.Forbidden(annotationsPath.Key(key), "the Deployment controller sets this annotation; remove it"))
		}
	}
	return append(errs, Validate(&v1alpha1.Deployment{
		PodLabels:         d.PodLabels,
		PodAnnotations:    d.PodAnnotations,
		PriorityClassName: d.PriorityClassName,
		NodeSelector:      d.NodeSelector,
		Tolerations:       d.Tolerations,
	}, at)...)
}

// Apply returns a profile's settings with the defaults filled in. Where both have a value
// for a key or for the priority class, the profile's wins. Tolerations add up.
func (d *Defaults) Apply(own *v1alpha1.Deployment) *v1alpha1.Deployment {
	settings := own.DeepCopy()
	settings.PodLabels = merge(d.CommonLabels, d.PodLabels, own.PodLabels)
	settings.PodAnnotations = merge(d.CommonAnnotations, d.PodAnnotations, own.PodAnnotations)
	settings.NodeSelector = merge(d.NodeSelector, own.NodeSelector)
	settings.PriorityClassName = cmp.Or(own.PriorityClassName, d.PriorityClassName)
	for _, toleration := range d.Tolerations {
		if !slices.ContainsFunc(own.Tolerations, func(t corev1.Toleration) bool { return equality.Semantic.DeepEqual(t, toleration) }) {
			settings.Tolerations = append(settings.Tolerations, toleration)
		}
	}
	return settings
}

// merge returns a new map, in which later maps' values replace earlier ones'.
func merge[V ~string](all ...map[string]V) map[string]V {
	merged := map[string]V{}
	for _, one := range all {
		maps.Copy(merged, one)
	}
	return merged
}
