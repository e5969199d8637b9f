package profile

import (
	"net"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// check reports the mistakes that only the plugin order shows.
func (r *resolver) check() {
	r.checkDependencies()
	r.checkFiltersRun()
	r.checkSpreadRuns()
	r.checkGoals()
	if len(r.errors) > 0 {
		return
	}
	r.warnOfDisabledFilters()
	r.warnOfDisabledGangs()
	r.warnOfLostWeights()
	r.warnOfUnusedSettings()
	r.warnOfHardSpread()
	r.warnOfWeakPacking()
	r.warnOfLoopbackAddresses()
	for name, config := range r.runningBuiltIn() {
		r.warnings = append(r.warnings, config.Warnings...)
		if config.Usage != nil {
			r.warnings = append(r.warnings, config.Usage.Warnings(r.configPath(name).Child("args"))...)
		}
	}
}

// dependencies says which of a plugin's extension points work only if the plugin runs at others too.
// The framework does not check this: it starts, reports ready, and then fails pods.
//
// TestInTreeDependencies proves the table, by scheduling pods with every combination of each plugin's extension points.
var dependencies = []struct {
	name             string
	points, requires []string
}{
	{names.NodePorts, []string{filter}, []string{preFilter}},
	{names.NodeResourcesFit, []string{filter}, []string{preFilter}},
	{names.VolumeRestrictions, []string{filter}, []string{preFilter}},
	{names.PodTopologySpread, []string{filter}, []string{preFilter}},
	{names.InterPodAffinity, []string{filter}, []string{preFilter}},
	{names.NodeDeclaredFeatures, []string{filter}, []string{preFilter}},
	{names.TaintToleration, []string{score}, []string{preScore}},
	{names.PodTopologySpread, []string{score}, []string{preScore}},
	{names.InterPodAffinity, []string{score}, []string{preScore}},
	{names.VolumeBinding, []string{preScore, score}, []string{preFilter}},
	{names.DynamicResources, []string{postFilter, score}, []string{preFilter}},
	// These find a volume or a device, reserve it and bind it, and work only as a whole.
	{names.VolumeBinding, []string{filter, reserve, preBind}, []string{preFilter, filter, reserve, preBind}},
	{names.DynamicResources, []string{filter, reserve, preBind}, []string{preFilter, filter, reserve, preBind}},
}

// checkDependencies reports each extension point that is disabled although the same plugin needs it at another.
func (r *resolver) checkDependencies() {
	for _, d := range dependencies {
		running := pointsOf(&r.Plugins, d.name)
		dependent := slices.DeleteFunc(slices.Clone(d.points), func(point string) bool { return !slices.Contains(running, point) })
		for _, required := range d.requires {
			if len(dependent) > 0 && !slices.Contains(running, required) {
				r.forbidden(r.disabledBy(required, d.name),
					"%s runs at %s, and scheduling fails if it does not also run at %s; keep it enabled at %[3]s, or also disable it at %[2]s",
					d.name, strings.Join(dependent, ", "), required)
			}
		}
	}
	if !r.runs(resourcesFit) && slices.ContainsFunc(r.spec.Extenders, leavesResourcesToExtender) {
		r.forbidden(r.disabledBy(filter, resourcesFit),
			"an extender sets ignoredByScheduler, so the scheduler cannot start without NodeResourcesFit; keep the plugin enabled, or remove ignoredByScheduler")
	}
}

// checkFiltersRun reports the built-in plugins' maximums that nothing would enforce.
func (r *resolver) checkFiltersRun() {
	for name, config := range r.runningBuiltIn() {
		for _, at := range config.Maximums {
			if !r.runsAt(filter, name) {
				r.forbidden(at, "this maximum would have no effect, because %s does not run at filter; enable the plugin under spec.plugins.multiPoint", name)
			}
		}
	}
}

// checkSpreadRuns reports the defaults that nothing would enforce.
func (r *resolver) checkSpreadRuns() {
	for i, constraint := range r.spread.constraints {
		point := score
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			point = filter
		}
		if !r.runsAt(point, names.PodTopologySpread) {
			r.forbidden(r.spread.path.Index(i), "this constraint would have no effect, because %s disables PodTopologySpread at %s; remove the constraint, or keep the plugin enabled",
				r.disabledBy(point, names.PodTopologySpread), point)
		}
	}
}

// defaultChecks are the default plugins that keep pods from being misplaced, and what happens without each.
var defaultChecks = []struct{ point, plugin, without string }{
	{preEnqueue, names.SchedulingGates, "pods with scheduling gates are scheduled, and fail to bind until their gates are removed"},
	{filter, names.NodeUnschedulable, "pods can be placed on cordoned nodes"},
	{filter, names.TaintToleration, "pods can be placed on nodes whose taints they do not tolerate"},
	{filter, names.NodeAffinity, "node selectors and required node affinity are ignored"},
	{filter, names.NodePorts, "pods can be placed on nodes where their host ports are in use"},
	{filter, names.NodeResourcesFit, "pods can be placed on nodes with insufficient resources"},
	{filter, names.VolumeRestrictions, "pods can be placed although another pod has exclusive use of their volumes"},
	{filter, names.NodeVolumeLimits, "nodes get more volumes than they can attach"},
	{filter, names.VolumeBinding, "pods can be placed before their volumes are bound, or on nodes that cannot reach the volumes"},
	{filter, names.VolumeZone, "pods can be placed outside their volumes' zones"},
	{filter, names.PodTopologySpread, "DoNotSchedule spread constraints are ignored"},
	{filter, names.InterPodAffinity, "required pod affinity and anti-affinity are ignored"},
	{filter, names.DynamicResources, "pods are bound without the devices that they claim"},
	{filter, names.NodeDeclaredFeatures, "pods can be placed on nodes that lack the features they need"},
}

func (r *resolver) warnOfDisabledFilters() {
	for _, check := range defaultChecks {
		if r.catalog.canRun(check.plugin, check.point) && !r.runsAt(check.point, check.plugin) {
			fix := "keep the plugin enabled"
			if r.catalog.canRun(check.plugin, score) {
				fix = "to stop only its scoring, disable it under spec.plugins.score"
			}
			r.warn(v1alpha1.WarningFilterDisabled, r.disabledBy(check.point, check.plugin),
				"without %s at %s, %s; %s", check.plugin, check.point, check.without, fix)
		}
	}
}

// warnOfDisabledGangs only warns. With an error, turning on the cluster's API would invalidate each profile that disables "*".
func (r *resolver) warnOfDisabledGangs() {
	if r.catalog.canRun(names.GangScheduling, multiPoint) && !r.runs(names.GangScheduling) {
		r.warn(v1alpha1.WarningGangSchedulingDisabled, r.disabledBy(preEnqueue, names.GangScheduling),
			"without GangScheduling, the pods of a gang stay Pending; to schedule them, enable GangScheduling under spec.plugins.multiPoint")
	}
}

// warnOfLostWeights finds the plugins that were listed without a weight, and so fell back to 1.
func (r *resolver) warnOfLostWeights() {
	for _, running := range r.Plugins.Score {
		intended := weightOf(&r.catalog.defaults, running.Name)
		var deciding *entry
		for _, e := range entries(&r.spec.Plugins) {
			if e.enabled && e.covers(score) && e.Name == running.Name {
				deciding, intended = &e, ptr.Deref(e.Weight, intended)
			}
		}
		if deciding != nil && running.Weight == 1 && intended > 1 {
			r.warn(v1alpha1.WarningWeightReset, deciding.path,
				"listing %s without a weight lowers its weight from %d to 1; add weight: %d to keep the weight, or weight: 1 to confirm the change",
				running.Name, intended, intended)
		}
	}
}

func (r *resolver) warnOfHardSpread() {
	places, fix := r.hiddenHardConstraints()
	for _, at := range places {
		r.warn(v1alpha1.WarningHardSpreadDefault, at,
			"node autoscalers do not see this constraint, so they add no node for a pod that it leaves Pending; %s", fix)
	}
	if r.spec.TopologySpread.AppliesAtAdmission() && len(r.spread.constraints) == 0 {
		r.warn(v1alpha1.WarningNoEffect, spreadPath.Child("applyAt"), "there are no constraints to write on pods; list some in defaultConstraints, or remove applyAt")
	}
}

// warnOfLoopbackAddresses finds the servers that were sidecars of a self-managed scheduler.
// They are not an error, because an admission webhook can still inject them into the scheduler's pod.
func (r *resolver) warnOfLoopbackAddresses() {
	check := func(address string, at *field.Path) {
		if parsed, err := url.Parse(address); err == nil && isOwnHost(parsed.Hostname()) {
			r.warn(v1alpha1.WarningLoopbackAddress, at,
				"%s is the scheduler's own pod, which has no sidecars and does not use the host network; "+
					"run this server behind a Service, and use NAME.NAMESPACE.svc as the host", parsed.Hostname())
		}
	}
	for i := range r.spec.Extenders {
		if extender := &r.spec.Extenders[i]; isCalled(extender) {
			check(extender.URLPrefix, extendersPath.Index(i).Child("urlPrefix"))
		}
	}
	for name, config := range r.runningBuiltIn() {
		if config.Usage != nil {
			check(config.Usage.Address(r.configPath(name).Child("args")))
		}
	}
}

func isOwnHost(host string) bool {
	ip := net.ParseIP(host)
	return ip.IsLoopback() || ip.IsUnspecified() || strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}
