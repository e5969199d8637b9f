package targetloadpacking

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

const (
	defaultTarget       = 40
	defaultMemoryTarget = 80
	defaultMillis       = 1000
	defaultMultiplier   = "1.5"

	maxMultiplier = 100

	predictionDeclared = "Declared"
	predictionObserved = "Observed"
)

// The names of the arguments that each resource has.
var (
	targetArgument = [...]string{load.CPU: "targetUtilization", load.Memory: "targetMemoryUtilization"}
	maxArgument    = [...]string{load.CPU: "maxUtilization", load.Memory: "maxMemoryUtilization"}
)

// Args are the plugin's arguments, validated and with defaults filled in.
type Args struct {
	// Usage says which load metrics the plugin reads, and where they come from.
	Usage load.Subscription

	target, maxUtilization percentages
	spec                   specPredictor
}

// percentages are by load.Resource. One that is not set is 0.
type percentages [len(load.Resources)]float64

// Filters reports whether maxUtilization or maxMemoryUtilization is set.
func (a *Args) Filters() bool {
	return a.maxUtilization != percentages{}
}

func (a *Args) observed() bool {
	return a.Usage.Pods
}

// writtenArgs are the arguments as users write them.
type writtenArgs struct {
	metav1.TypeMeta `json:",inline"`
	load.Args       `json:",inline"`

	Prediction                string              `json:"prediction"`
	TargetUtilization         *int64              `json:"targetUtilization"`
	MaxUtilization            *int64              `json:"maxUtilization"`
	TargetMemoryUtilization   *int64              `json:"targetMemoryUtilization"`
	MaxMemoryUtilization      *int64              `json:"maxMemoryUtilization"`
	DefaultRequests           corev1.ResourceList `json:"defaultRequests"`
	DefaultRequestsMultiplier *string             `json:"defaultRequestsMultiplier"`
}

// ParseArgs reads the plugin's arguments from JSON, which may be empty. It returns
// either the arguments or all of their errors, under the path at. No error quotes a token or an address.
func ParseArgs(raw []byte, at *field.Path) (*Args, field.ErrorList) {
	var written writtenArgs
	if errs := plugin.DecodeArgs(Name, raw, &written, at); len(errs) > 0 {
		return nil, errs
	}
	args := &Args{Usage: *written.subscription()}
	args.spec.defaults = load.Amounts{load.CPU: defaultMillis, load.Memory: float64(schedutil.DefaultMemoryRequest)}
	args.spec.multiplier, _ = written.multiplier()
	for _, r := range load.Resources {
		target, maximum := written.utilization(r)
		args.target[r], args.maxUtilization[r] = float64(ptr.Deref(target, 0)), float64(ptr.Deref(maximum, 0))
		if amount, ok := written.DefaultRequests[r.Name()]; ok {
			args.spec.defaults[r] = r.Amount(amount)
		}
	}
	return args, nil
}

func (w *writtenArgs) subscription() *load.Subscription {
	return &load.Subscription{
		Args:   w.Args,
		Memory: w.memoryTarget() != nil || w.MaxMemoryUtilization != nil,
		Pods:   w.Prediction == predictionObserved || w.Prediction == "" && w.SuppliesPods(),
	}
}

// memoryTarget is nil if there is none.
func (w *writtenArgs) memoryTarget() *int64 {
	switch written := w.TargetMemoryUtilization; {
	case written == nil && w.SuppliesMemory():
		// The default must not make a maximum invalid. An invalid maximum gets its own error.
		return new(max(min(defaultMemoryTarget, ptr.Deref(w.MaxMemoryUtilization, defaultMemoryTarget)), 1))
	case ptr.Deref(written, 0) == 0:
		return nil
	default:
		return written
	}
}

func (w *writtenArgs) utilization(r load.Resource) (target, maximum *int64) {
	if r == load.Memory {
		return w.memoryTarget(), w.MaxMemoryUtilization
	}
	return new(ptr.Deref(w.TargetUtilization, defaultTarget)), w.MaxUtilization
}

func (w *writtenArgs) multiplier() (value float64, valid bool) {
	value, err := strconv.ParseFloat(ptr.Deref(w.DefaultRequestsMultiplier, defaultMultiplier), 64)
	return value, err == nil && value > 0 && value <= maxMultiplier
}

// Validate implements plugin.Args.
func (w *writtenArgs) Validate(at *field.Path) field.ErrorList {
	errs := slices.Concat(w.validatePrediction(at.Child("prediction")), w.validateUtilization(load.CPU, at), w.validateUtilization(load.Memory, at),
		w.validateDefaultRequests(at.Child("defaultRequests")))
	if _, valid := w.multiplier(); !valid {
		errs = append(errs, field.Invalid(at.Child("defaultRequestsMultiplier"), *w.DefaultRequestsMultiplier,
			fmt.Sprintf(`must be a number above 0 and at most %d, such as "1.5"`, maxMultiplier)))
	}
	return append(errs, w.subscription().Validate(at)...)
}

func (w *writtenArgs) validatePrediction(at *field.Path) field.ErrorList {
	switch {
	case !slices.Contains([]string{"", predictionDeclared, predictionObserved}, w.Prediction):
		return field.ErrorList{field.NotSupported(at, w.Prediction, []string{predictionDeclared, predictionObserved})}
	case w.Prediction == predictionObserved && w.WatcherAddress != "":
		return field.ErrorList{field.Invalid(at, w.Prediction,
			"this prediction needs pod metrics, which a load-watcher does not provide; remove watcherAddress to read metrics-server, or read Prometheus with metricProvider")}
	default:
		return nil
	}
}

func (w *writtenArgs) validateUtilization(r load.Resource, at *field.Path) field.ErrorList {
	var errs field.ErrorList
	target, maximum := w.utilization(r)
	if target != nil && (*target < 1 || *target > 99) {
		fix := "must be a percentage from 1 to 99"
		if r == load.Memory {
			fix += ", or 0 for no target"
		}
		errs = append(errs, field.Invalid(at.Child(targetArgument[r]), *target, fix))
	}
	switch path := at.Child(maxArgument[r]); {
	case maximum == nil:
	case *maximum < 1 || *maximum > 100:
		errs = append(errs, field.Invalid(path, *maximum, "must be a percentage from 1 to 100; leave it out for no maximum"))
	case len(errs) == 0 && *maximum < ptr.Deref(target, 0):
		whose := "the"
		if r == load.CPU && w.TargetUtilization == nil {
			whose = "the default"
		}
		errs = append(errs, field.Invalid(path, *maximum,
			fmt.Sprintf("no node could reach %s %s of %d; raise the maximum or lower the target", whose, targetArgument[r], *target)))
	}
	return errs
}

func (w *writtenArgs) validateDefaultRequests(at *field.Path) field.ErrorList {
	var errs field.ErrorList
	for _, name := range slices.Sorted(maps.Keys(w.DefaultRequests)) {
		switch amount, path := w.DefaultRequests[name], at.Child(string(name)); {
		case name != corev1.ResourceCPU && name != corev1.ResourceMemory:
			errs = append(errs, field.Forbidden(path, "only cpu and memory are predicted; remove this entry"))
		case name == corev1.ResourceMemory && !w.subscription().Memory:
			errs = append(errs, field.Forbidden(path, "only cpu is predicted without a memory target or maximum; set targetMemoryUtilization above 0, or remove this entry"))
		case amount.Sign() < 0:
			errs = append(errs, field.Invalid(path, field.OmitValueType{}, "must be a quantity of 0 or more, such as 500m for cpu or 1Gi for memory"))
		}
	}
	return errs
}
