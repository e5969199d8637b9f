package profile

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/schedulerpod"
	"plimsoll.dev/plimsoll/scheduler/internal/spread"
)

// draft is what the scheduler is to run with: the valid parts of the spec, and later its defaults.
type draft struct {
	v1alpha1.SchedulerProfileSpec
	// spread replaces PodTopologySpread's arguments. If it is nil, Kubernetes' built-in constraints apply.
	spread *spread.Args
}

// validate reports the mistakes that the spec shows by itself. Each step takes what it has
// reported out of the draft, so that the framework can still find the mistakes in the rest.
func (r *resolver) validate(d *draft) {
	r.validateName()
	r.validateDeployment(&d.Deployment)
	r.validateTuning(&d.Tuning)
	r.validatePercentage(d.PercentageOfNodesToScore)
	r.validateRebalancing(d)
	r.validateExtenders(d)
	r.validatePlugins(d)
	r.validateArgs(d)
}

// maxSpecBytes is half of etcd's default limit on a request, because status.lastValidSpec is a second copy.
const maxSpecBytes = 768 << 10

// validateSize refuses a spec that a cluster can store once, but not twice.
func validateSize(spec *v1alpha1.SchedulerProfileSpec) *field.Error {
	encoded, _ := json.Marshal(spec) // What cannot be encoded is reported by the check of its own field.
	if len(encoded) <= maxSpecBytes {
		return nil
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(encoded, &fields) // It has just been encoded.
	largest := slices.MaxFunc(slices.Sorted(maps.Keys(fields)), func(a, b string) int { return len(fields[a]) - len(fields[b]) })
	return field.Forbidden(specPath, fmt.Sprintf("it takes %d bytes as JSON, and the limit is %d (768 KiB), because status keeps a copy and etcd stores at most 1.5 MiB; "+
		"shorten %s, its largest field", len(encoded), maxSpecBytes, specPath.Child(largest)))
}

func (r *resolver) validateName() {
	name, at := r.name, field.NewPath("metadata", "name")
	switch {
	case name == "":
		r.fail(field.Required(at, "give the name that pods will use as their schedulerName"))
	case name == corev1.DefaultSchedulerName:
		r.invalid(at, name, "a scheduler with this name would compete with the cluster's own scheduler for every pod; choose another name")
	case len(name) > validation.LabelValueMaxLength:
		r.invalid(at, name, "the name is used as a label value; shorten it to %d characters or fewer", validation.LabelValueMaxLength)
	case len(validation.IsDNS1123Subdomain(name)) > 0:
		r.invalid(at, name, "use lower-case letters, digits, '-' and '.', with a letter or digit at each end")
	}
}

// validateDeployment finds now what the API server would otherwise refuse in mid-rollout.
func (r *resolver) validateDeployment(deployment *v1alpha1.Deployment) {
	at := specPath.Child("deployment")
	if deployment.Replicas != nil && *deployment.Replicas < 1 {
		r.invalid(at.Child("replicas"), *deployment.Replicas, "pods that name this scheduler would never be placed; use 1 or more, or delete the profile")
	}

	r.validateUnits(deployment.Resources.Requests, at.Child("resources", "requests"))
	r.validateUnits(deployment.Resources.Limits, at.Child("resources", "limits"))
	r.fail(schedulerpod.Validate(deployment, at)...)
}

// validateUnits finds a wrong unit, which the API server accepts although no container can run with it.
func (r *resolver) validateUnits(resources corev1.ResourceList, at *field.Path) {
	const megabyte = 1_000_000
	for _, name := range []corev1.ResourceName{corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
		if size := resources[name]; size.Sign() > 0 && size.CmpInt64(megabyte) < 0 {
			r.invalid(at.Child(string(name)), size.String(), "this is less than a megabyte; a number without a unit means bytes, and the suffix m means thousandths of a byte; write it like 512Mi")
		}
	}
}

func (r *resolver) validateTuning(tuning *v1alpha1.Tuning) {
	at := specPath.Child("tuning")
	positive := func(name string, value *int32, byDefault int32) int32 {
		if value != nil && *value < 1 {
			r.invalid(at.Child(name), *value, "use 1 or more, or leave it out for the default of %d", byDefault)
			*value = byDefault
		}
		return ptr.Deref(value, byDefault)
	}
	positive("qps", tuning.QPS, DefaultQPS)
	positive("burst", tuning.Burst, DefaultBurst)
	positive("parallelism", tuning.Parallelism, defaultParallelism)
	initial := positive("podInitialBackoffSeconds", tuning.PodInitialBackoffSeconds, defaultInitialBackoffSeconds)
	if longest := positive("podMaxBackoffSeconds", tuning.PodMaxBackoffSeconds, defaultMaxBackoffSeconds); initial > longest {
		byDefault := ""
		if tuning.PodMaxBackoffSeconds == nil {
			byDefault = " by default"
		}
		r.invalid(at.Child("podInitialBackoffSeconds"), initial,
			"must not exceed podMaxBackoffSeconds (%d%s); lower this value, or raise podMaxBackoffSeconds", longest, byDefault)
		tuning.PodMaxBackoffSeconds = &initial
	}
}

func (r *resolver) validatePercentage(percentage *int32) {
	const lowestAdvisable = 10
	switch written := ptr.Deref(percentage, 0); {
	case written < 0:
		r.invalid(percentagePath, written, "use 1 to 100, or 0 to adapt to the cluster's size")
		*percentage = 0
	case written > 100:
		r.warn(v1alpha1.WarningPercentageClamped, percentagePath, "%d is treated as 100; set it to 100", written)
		*percentage = 100
	case written > 0 && written < lowestAdvisable:
		r.warn(v1alpha1.WarningLowPercentage, percentagePath,
			"at %d%% the best nodes are often not scored; use %d or more, unless scheduling speed matters more than placement", written, lowestAdvisable)
	}
}
