// Package spread gives default topology spread constraints to pods that have none, in a kube-scheduler that you build yourself.
package spread

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"plimsoll.dev/plimsoll/scheduler/internal/spread"
)

// ConfigName names the pluginConfig entry that carries a profile's default constraints.
const ConfigName = spread.ConfigName

// PluginConfig returns the pluginConfig entries that make constraints a
// profile's only defaults. With no constraints, they turn default spreading off.
func PluginConfig(constraints []corev1.TopologySpreadConstraint) ([]configv1.PluginConfig, error) {
	return spread.Args{DefaultConstraints: constraints}.PluginConfig(), nil
}

// Defaults returns the constraints that PluginConfig put in a profile, or nil if there are none.
func Defaults(p *config.KubeSchedulerProfile) ([]corev1.TopologySpreadConstraint, error) {
	args, err := spread.ArgsOf(p)
	return args.DefaultConstraints, err
}

// Validate returns every error in a list of default constraints, under the path at.
func Validate(constraints []corev1.TopologySpreadConstraint, at *field.Path) field.ErrorList {
	return spread.Validate(constraints, at)
}

// Install makes sched apply the default constraints that its profiles carry.
// Call it after scheduler.New and before the informers start.
func Install(sched *scheduler.Scheduler, informers informers.SharedInformerFactory, profiles []config.KubeSchedulerProfile) error {
	return spread.Install(sched, informers, profiles, nil)
}

// PodTransform returns the transform that Install gives the pod informer, or nil if it gives none.
// An informer has only one transform, so whatever replaces this one must call it.
func PodTransform(profiles []config.KubeSchedulerProfile) cache.TransformFunc {
	return spread.PodTransform(profiles)
}
