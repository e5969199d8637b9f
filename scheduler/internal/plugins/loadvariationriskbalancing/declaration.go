// Package loadvariationriskbalancing is a score plugin that prefers the nodes whose CPU and memory usage
// is low and steady. Its name, arguments and formula are those of scheduler-plugins' plugin.
package loadvariationriskbalancing

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// Name is the plugin's name in a profile.
const Name = "LoadVariationRiskBalancing"

// Declaration describes the plugin.
var Declaration = &plugin.Declaration{
	Name:            Name,
	ExtensionPoints: []string{plugin.Score},
	Configure:       configure,
	ImportArgs:      importArgs,
}

type args struct {
	metav1.TypeMeta `json:",inline"`
	load.Args       `json:",inline"`

	SafeVarianceMargin      float64 `json:"safeVarianceMargin"`
	SafeVarianceSensitivity float64 `json:"safeVarianceSensitivity"`
}

func (a *args) subscription() *load.Subscription {
	return &load.Subscription{Args: a.Args, Memory: true}
}

// Validate implements plugin.Args.
func (a *args) Validate(at *field.Path) field.ErrorList {
	var errs field.ErrorList
	const notNegative = "must not be negative; leave it out for the default of 1"
	if a.SafeVarianceMargin < 0 {
		errs = append(errs, field.Invalid(at.Child("safeVarianceMargin"), a.SafeVarianceMargin, notNegative))
	}
	if a.SafeVarianceSensitivity < 0 {
		errs = append(errs, field.Invalid(at.Child("safeVarianceSensitivity"), a.SafeVarianceSensitivity, notNegative))
	}
	return append(errs, a.subscription().Validate(at)...)
}

func parseArgs(raw []byte, at *field.Path) (*args, field.ErrorList) {
	a := &args{SafeVarianceMargin: 1, SafeVarianceSensitivity: 1}
	return a, plugin.DecodeArgs(Name, raw, a, at)
}

func configure(raw []byte, at *field.Path) (*plugin.Config, field.ErrorList) {
	a, errs := parseArgs(raw, at)
	if len(errs) > 0 {
		return nil, errs
	}
	subscription := a.subscription()
	return &plugin.Config{
		New: func(_ context.Context, handle plugin.Handle) (fwk.Plugin, error) {
			b := newBalancer(a)
			handle.Usage.Subscribe(handle, subscription, b.refresh)
			return b, nil
		},
		Strategies: plugin.Strategies{corev1.ResourceCPU: plugin.Spreads, corev1.ResourceMemory: plugin.Spreads},
		Usage:      subscription,
	}, nil
}

func importArgs(raw plugin.RawArgs, importer plugin.Importer) {
	plugin.ImportUsageArgs(raw, importer)
	for _, name := range []string{"safeVarianceMargin", "safeVarianceSensitivity"} {
		var value float64
		if json.Unmarshal(raw[name], &value) == nil && value < 0 {
			importer.Note(name, "dropped; scheduler-plugins replaced a negative value with the default of 1")
			delete(raw, name)
		}
	}
}
