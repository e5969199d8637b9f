// Package scarceresourceavoidance is a score plugin that keeps pods off the nodes whose scarce resources,
// such as GPUs, they do not request. Its name and arguments are those of Koordinator's plugin.
package scarceresourceavoidance

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// Name is the plugin's name in a profile.
const Name = "ScarceResourceAvoidance"

// Declaration describes the plugin. Score works with or without PreScore.
var Declaration = &plugin.Declaration{
	Name:            Name,
	ExtensionPoints: []string{plugin.PreScore, plugin.Score},
	Configure:       configure,
}

type args struct {
	metav1.TypeMeta `json:",inline"`

	Resources []corev1.ResourceName `json:"resources"`
}

// Validate implements plugin.Args.
func (a *args) Validate(at *field.Path) field.ErrorList {
	at = at.Child("resources")
	if len(a.Resources) == 0 {
		return field.ErrorList{field.Required(at, "list the scarce resources, as in [nvidia.com/gpu]")}
	}
	var errs field.ErrorList
	for i, name := range a.Resources {
		switch {
		case slices.Contains(a.Resources[:i], name):
			errs = append(errs, field.Invalid(at.Index(i), string(name), "this resource is listed twice; remove one entry"))
		case strings.HasPrefix(string(name), resourcev1.ResourceDeviceClassPrefix):
			errs = append(errs, field.Invalid(at.Index(i), string(name), "the plugin reads only a node's status.allocatable, "+
				"which never lists a DeviceClass; use a resource that a device plugin advertises, or taint the nodes that have the devices"))
		default:
			errs = append(errs, plugin.ValidateResourceName(name, at.Index(i))...)
		}
	}
	return errs
}

func configure(raw []byte, at *field.Path) (*plugin.Config, field.ErrorList) {
	a := &args{}
	if errs := plugin.DecodeArgs(Name, raw, a, at); len(errs) > 0 {
		return nil, errs
	}
	p := &avoidance{}
	c := &plugin.Config{
		New:              func(context.Context, plugin.Handle) (fwk.Plugin, error) { return p, nil },
		WithoutScore:     plugin.OnlyScores(Name),
		ScoresPreference: true,
	}
	for i, name := range a.Resources {
		path := at.Child("resources").Index(i)
		if schedutil.IsScalarResourceName(name) {
			p.scarce = append(p.scarce, name)
			c.Resources = append(c.Resources, plugin.Setting{Value: string(name), Path: path})
		} else {
			c.Warnings = append(c.Warnings, v1alpha1.Warning{Reason: v1alpha1.WarningNoEffect, Field: path.String(),
				Message: "every node has " + string(name) + ", so it is not a scarce resource; remove this entry"})
		}
	}
	return c, nil
}
