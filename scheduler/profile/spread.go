package profile

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/spread"
)

// spreadDefaults are the constraints that replace the built-in ones, and where the spec lists them.
type spreadDefaults struct {
	constraints []corev1.TopologySpreadConstraint
	path        *field.Path
}

// resolveSpread takes the defaults from spec.topologySpread or from PodTopologySpread's
// arguments, and returns the entries that carry them to the scheduler.
func (r *Resolved) resolveSpread(args *config.PodTopologySpreadArgs, found *findings) []configv1.PluginConfig {
	argsPath := r.configPath(names.PodTopologySpread).Child("args")
	switch {
	case r.spec.TopologySpread != nil:
		if args != nil {
			found.forbidden(argsPath, "spec.topologySpread also sets the default constraints; remove this entry, and list every constraint under spec.topologySpread")
		}
		r.spread = &spreadDefaults{r.spec.TopologySpread.DefaultConstraints, spreadPath.Child("defaultConstraints")}
	case args == nil, args.DefaultingType == config.SystemDefaulting && len(args.DefaultConstraints) == 0:
		return nil
	default:
		if args.DefaultingType != config.ListDefaulting {
			found.fail(r.defaultingTypeError(argsPath.Child("defaultingType")))
		}
		r.spread = &spreadDefaults{args.DefaultConstraints, argsPath.Child("defaultConstraints")}
	}

	if errs := spread.Validate(r.spread.constraints, r.spread.path); len(errs) > 0 {
		found.fail(errs...)
		return nil
	}
	return spread.Args{DefaultConstraints: r.spread.constraints, UpstreamScoring: r.spec.TopologySpread == nil}.PluginConfig()
}

// defaultingTypeError reads the arguments as written, so that it never quotes a default as if it were the user's value.
func (r *Resolved) defaultingTypeError(at *field.Path) *field.Error {
	var written configv1.PodTopologySpreadArgs
	_ = json.Unmarshal(rawArgs(r.spec.PluginConfig, names.PodTopologySpread), &written) // They have been decoded once already.
	if written.DefaultingType == "" {
		return field.Required(at, "required with defaultConstraints; add defaultingType: List")
	}
	return field.Invalid(at, string(written.DefaultingType), "use List with defaultConstraints, or System without defaultConstraints")
}

// checkSpreadRuns reports the defaults that nothing would enforce.
func (r *Resolved) checkSpreadRuns(found *findings) {
	if r.spread == nil {
		return
	}
	for i, constraint := range r.spread.constraints {
		point := score
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			point = filter
		}
		if !r.runsAt(point, names.PodTopologySpread) {
			found.forbidden(r.spread.path.Index(i), "this constraint would have no effect, because %s disables PodTopologySpread at %s; remove the constraint, or keep the plugin enabled",
				r.disabledBy(point, names.PodTopologySpread), point)
		}
	}
}

func (r *Resolved) warnOfHardSpread(found *findings) {
	if r.spread == nil {
		return
	}
	for i, constraint := range r.spread.constraints {
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			found.warn(v1alpha1.WarningHardSpreadDefault, r.spread.path.Index(i).Child("whenUnsatisfiable"),
				"node autoscalers ignore default constraints, so they add no node for a pod that this constraint leaves Pending; "+
					"use ScheduleAnyway, or put the constraint on the pods")
		}
	}
}
