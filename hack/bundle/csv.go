package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/blang/semver/v4"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// describe returns the part of the ClusterServiceVersion that says what Plimsoll is.
func describe(r release) (*olm.ClusterServiceVersion, error) {
	csv, err := readYAML[olm.ClusterServiceVersion]("config/olm/csv.yaml")
	if err != nil {
		return nil, err
	}
	if csv.Spec.Version.Version, err = semver.Parse(strings.TrimPrefix(r.version, "v")); err != nil {
		return nil, fmt.Errorf("VERSION=%q: %w; write it like 1.2.3", r.version, err)
	}
	csv.Name = packageName + ".v" + csv.Spec.Version.String()
	// OLM also labels what it creates with this name.
	if len(validation.IsDNS1123Subdomain(csv.Name))+len(validation.IsValidLabelValue(csv.Name)) > 0 {
		return nil, fmt.Errorf("VERSION=%q: no object can be named %s; use a short version without capitals or a plus sign", r.version, csv.Name)
	}
	csv.Annotations[olm.SkipRangeAnnotationKey] = "<" + csv.Spec.Version.String()
	csv.Annotations["containerImage"] = r.Image
	for _, arch := range r.arches {
		csv.Labels["operatorframework.io/arch."+arch] = "supported"
	}
	csv.Spec.RelatedImages = []olm.RelatedImage{{Name: "scheduler", Image: r.Image}}

	icon, err := os.ReadFile("config/olm/icon.svg")
	if err != nil {
		return nil, err
	}
	csv.Spec.Icon = []olm.Icon{{Data: base64.StdEncoding.EncodeToString(icon), MediaType: "image/svg+xml"}}
	// A console offers the first for a new profile.
	csv.Annotations["alm-examples"], err = examples("bin-packing", "load-packing", "zone-spread")
	return csv, err
}

// examples returns a JSON list of profiles from config/samples, and of a checkpoint.
func examples(names ...string) (string, error) {
	var objects []metav1.Object
	for _, name := range names {
		profile, err := readYAML[v1alpha1.SchedulerProfile](filepath.Join("config", "samples", name+".yaml"))
		if err != nil {
			return "", err
		}
		objects = append(objects, profile)
	}
	// OLM's validators want an example of every kind, even of one that consoles hide.
	objects = append(objects, &v1alpha1.SchedulerCheckpoint{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "SchedulerCheckpoint"},
		ObjectMeta: metav1.ObjectMeta{Name: "scheduler-load-packing"},
	})
	encoded, err := json.MarshalIndent(objects, "", "  ")
	return string(encoded), err
}

func readYAML[T any](file string) (*T, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var value T
	if err := yaml.UnmarshalStrict(text, &value); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return &value, nil
}
