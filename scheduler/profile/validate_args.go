package profile

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	configvalidation "k8s.io/kubernetes/pkg/scheduler/apis/config/validation"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/strictjson"
	"plimsoll.dev/plimsoll/scheduler/internal/spread"
)

// validateArgs validates spec.pluginConfig and spec.topologySpread.
func (r *resolver) validateArgs(d *draft) {
	r.validateConfigNames()
	r.validateResourceWeights()

	var (
		valid      []v1alpha1.PluginConfig
		spreadArgs *config.PodTopologySpreadArgs
		seen       = sets.New[string]()
	)
	for _, entry := range d.PluginConfig {
		if seen.Has(entry.Name) || !r.catalog.Has(entry.Name) || !hasArgs(entry.Args) {
			continue
		}
		seen.Insert(entry.Name)
		at := r.configPath(entry.Name).Child("args")

		var errs field.ErrorList
		switch {
		case entry.Name == names.PodTopologySpread:
			// These are rendered like spec.topologySpread, so that every field of a constraint works.
			args, decodeErrs := decodeInTreeArgs(entry, at)
			r.fail(decodeErrs...)
			if len(decodeErrs) == 0 {
				spreadArgs, _ = args.(*config.PodTopologySpreadArgs)
			}
			continue
		case r.unusable.Has(entry.Name):
			continue // Its errors are reported already.
		case r.registry.Lookup(entry.Name) != nil:
			// configureBuiltIn has validated them.
		case r.registry.IsCustom(entry.Name):
			// A custom plugin validates its own arguments when the framework is built.
			errs = strictjson.Decode(entry.Args.Raw, new(map[string]json.RawMessage), at)
		default:
			errs = r.validateInTreeArgs(entry, at)
		}
		r.fail(errs...)
		if len(errs) == 0 {
			valid = append(valid, entry)
		}
	}
	d.PluginConfig, d.spread = valid, r.validateSpread(spreadArgs)
}

func (r *resolver) validateConfigNames() {
	seen := sets.New[string]()
	for i, entry := range r.spec.PluginConfig {
		switch at := pluginConfigPath.Index(i).Child("name"); {
		case seen.Has(entry.Name):
			r.invalid(at, entry.Name, "this plugin is configured twice; merge the entries")
		case !r.catalog.Has(entry.Name) && !isRemoved(entry.Name):
			r.fail(r.catalog.unknown(at, entry.Name, r.spec))
		}
		seen.Insert(entry.Name)
	}
}

// validateResourceWeights reads the arguments as written, because upstream's types cannot tell a weight of 0 from none.
func (r *resolver) validateResourceWeights() {
	type scoring struct {
		Resources []struct {
			Weight *int64 `json:"weight"`
		} `json:"resources"`
	}
	for i, entry := range r.spec.PluginConfig {
		var args struct {
			scoring
			Strategy scoring `json:"scoringStrategy"`
		}
		at := pluginConfigPath.Index(i).Child("args")
		_ = strictjson.Decode(entry.Args.Raw, &args, at) // Other errors are reported with the plugin's own type.
		if entry.Name == resourcesFit {
			args.scoring, at = args.Strategy, at.Child("scoringStrategy")
		} else if entry.Name != names.NodeResourcesBalancedAllocation && strategyPlugins[entry.Name] == "" {
			continue
		}
		for j, resource := range args.Resources {
			if resource.Weight != nil && *resource.Weight == 0 {
				r.invalid(at.Child("resources").Index(j).Child("weight"), 0, "the scheduler treats a weight of 0 as 1; to stop scoring the resource, remove it from the list")
			}
		}
	}
}

// decodeInTreeArgs returns an entry's arguments as its plugin gets them: defaulted, and of the internal type.
// If the only errors are values of the wrong type, it returns the rest too.
func decodeInTreeArgs(entry v1alpha1.PluginConfig, at *field.Path) (runtime.Object, field.ErrorList) {
	want := configv1.SchemeGroupVersion.WithKind(entry.Name + "Args")
	args, err := scheme.Scheme.New(want)
	if err != nil {
		return nil, field.ErrorList{field.Forbidden(at, entry.Name+" takes no arguments; remove this entry")}
	}
	errs := strictjson.Decode(entry.Args.Raw, args, at)
	if slices.ContainsFunc(errs, func(err *field.Error) bool { return err.Type != field.ErrorTypeTypeInvalid }) {
		return nil, errs
	}
	if got := args.GetObjectKind().GroupVersionKind(); (got.Kind != "" && got.Kind != want.Kind) || (got.Version != "" && got.GroupVersion() != want.GroupVersion()) {
		return nil, append(errs, field.Forbidden(at, "apiVersion must be "+want.GroupVersion().String()+" and kind must be "+want.Kind+"; both are optional, so you can remove both"))
	}
	scheme.Scheme.Default(args)
	internal, err := scheme.Scheme.ConvertToVersion(args, config.SchemeGroupVersion)
	return internal, append(errs, fieldErrors(err, at)...)
}

func (r *resolver) validateInTreeArgs(entry v1alpha1.PluginConfig, at *field.Path) field.ErrorList {
	decoded, unread := decodeInTreeArgs(entry, at)
	var errs field.ErrorList
	var err error
	switch args := decoded.(type) {
	case *config.DefaultPreemptionArgs:
		err = configvalidation.ValidateDefaultPreemptionArgs(at, args)
	case *config.DynamicResourcesArgs:
		err = configvalidation.ValidateDynamicResourcesArgs(at, args, feature.NewSchedulerFeaturesFromGates(utilfeature.DefaultFeatureGate))
	case *config.InterPodAffinityArgs:
		err = configvalidation.ValidateInterPodAffinityArgs(at, args)
	case *config.NodeAffinityArgs:
		err = configvalidation.ValidateNodeAffinityArgs(at, args)
		errs = append(errs, validateAddedAffinity(args.AddedAffinity, at.Child("addedAffinity"))...)
	case *config.NodeResourcesBalancedAllocationArgs:
		err = configvalidation.ValidateNodeResourcesBalancedAllocationArgs(at, args)
	case *config.NodeResourcesFitArgs:
		err = configvalidation.ValidateNodeResourcesFitArgs(at, args)
		if len(args.IgnoredResources) > 0 && slices.ContainsFunc(r.spec.Extenders, leavesResourcesToExtender) {
			errs = append(errs, field.Forbidden(at.Child("ignoredResources"),
				"an extender's ignoredByScheduler would overwrite this list; list the extender's resources here instead, and remove ignoredByScheduler"))
		}
	case *config.VolumeBindingArgs:
		err = configvalidation.ValidateVolumeBindingArgs(at, args)
	}
	return strictjson.Merge(unread, append(errs, fieldErrors(err, at)...))
}

// validateAddedAffinity finds what upstream lets through: a requirement that no node
// can meet, and a weight that fails every pod, or is skipped.
func validateAddedAffinity(affinity *corev1.NodeAffinity, at *field.Path) field.ErrorList {
	if affinity == nil {
		return nil
	}
	var errs field.ErrorList
	selectsNodes := func(term corev1.NodeSelectorTerm) bool { return len(term.MatchExpressions)+len(term.MatchFields) > 0 }
	if required := affinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil && !slices.ContainsFunc(required.NodeSelectorTerms, selectsNodes) {
		errs = append(errs, field.Required(at.Child("requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms"),
			"an empty requirement matches no node, so no pod would be placed; add a term with matchExpressions"))
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		switch at := at.Child("preferredDuringSchedulingIgnoredDuringExecution").Index(i).Child("weight"); {
		case term.Weight == 0:
			errs = append(errs, field.Required(at, "use 1 to 100"))
		case term.Weight < 0 || term.Weight > 100:
			errs = append(errs, field.Invalid(at, term.Weight, "use 1 to 100; to keep pods away from nodes, prefer the other nodes with NotIn or DoesNotExist"))
		}
	}
	return errs
}

// validateSpread takes the defaults from spec.topologySpread or from PodTopologySpread's
// arguments, and returns them if they are valid.
func (r *resolver) validateSpread(args *config.PodTopologySpreadArgs) *spread.Args {
	argsPath := r.configPath(names.PodTopologySpread).Child("args")
	switch {
	case r.spec.TopologySpread != nil:
		if args != nil {
			r.forbidden(argsPath, "spec.topologySpread also sets the default constraints; remove this entry, and list every constraint under spec.topologySpread")
		}
		r.spread = spreadDefaults{r.spec.TopologySpread.DefaultConstraints, spreadPath.Child("defaultConstraints")}
	case args == nil, args.DefaultingType == config.SystemDefaulting && len(args.DefaultConstraints) == 0:
		return nil
	default:
		if args.DefaultingType != config.ListDefaulting {
			r.fail(r.defaultingTypeError(argsPath.Child("defaultingType")))
		}
		r.spread = spreadDefaults{args.DefaultConstraints, argsPath.Child("defaultConstraints")}
	}

	if errs := spread.Validate(r.spread.constraints, r.spread.path); len(errs) > 0 {
		r.fail(errs...)
		return nil
	}
	return &spread.Args{DefaultConstraints: r.spread.constraints, UpstreamScoring: r.spec.TopologySpread == nil}
}

// defaultingTypeError reads the arguments as written, so that it never quotes a default as if it were the user's value.
func (r *resolver) defaultingTypeError(at *field.Path) *field.Error {
	var written configv1.PodTopologySpreadArgs
	_ = json.Unmarshal(rawArgs(r.spec.PluginConfig, names.PodTopologySpread), &written) // They have been decoded once already.
	if written.DefaultingType == "" {
		return field.Required(at, "required with defaultConstraints; add defaultingType: List")
	}
	return field.Invalid(at, string(written.DefaultingType), "use List with defaultConstraints, or System without defaultConstraints")
}
