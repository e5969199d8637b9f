// Package featuregates says which feature gates the embedded scheduler needs on a cluster, and sets them in this process.
package featuregates

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"
	"k8s.io/kubernetes/pkg/features"

	"plimsoll.dev/plimsoll/internal/kubeversion"
	"plimsoll.dev/plimsoll/internal/suggest"
)

// Gates maps the names of feature gates to on or off.
type Gates map[string]bool

// String gives the form that Parse and kube-scheduler's --feature-gates take, sorted by name.
func (g Gates) String() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(g)) {
		pairs = append(pairs, fmt.Sprintf("%s=%t", name, g[name]))
	}
	return strings.Join(pairs, ",")
}

// unsupported has the gates that kube-scheduler accepts and Plimsoll does not, with the cause and the fix.
var unsupported = map[featuregate.Feature]string{
	"AllAlpha":                         "it would also change the gates that the operator derives from the cluster's APIs; name each gate instead",
	"AllBeta":                          "it would also change the gates that the operator derives from the cluster's APIs; name each gate instead",
	features.CoordinatedLeaderElection: "schedulers use Plimsoll's own leader election; remove this gate",
}

// Parse reads a list such as "GenericWorkload=true,DRADeviceTaintRules=false".
// It checks the names. Set checks what depends on the Kubernetes version.
func Parse(text string) (Gates, error) {
	gates, known := Gates{}, utilfeature.DefaultMutableFeatureGate.GetAllVersioned()
	for pair := range strings.SplitSeq(text, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		name, value, _ := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		if known[featuregate.Feature(name)] == nil {
			return nil, unknownGate(name, known)
		}
		if why := unsupported[featuregate.Feature(name)]; why != "" {
			return nil, fmt.Errorf("%s cannot be set: %s", name, why)
		}
		on, err := strconv.ParseBool(strings.TrimSpace(value))
		if err != nil {
			return nil, fmt.Errorf("%q has no boolean value; write %s=true or %[2]s=false", pair, name)
		}
		if earlier, repeated := gates[name]; repeated && earlier != on {
			return nil, fmt.Errorf("%s is both true and false; give it once", name)
		}
		gates[name] = on
	}
	return gates, nil
}

func unknownGate(name string, known map[featuregate.Feature]featuregate.VersionedSpecs) error {
	var names []string
	for _, gate := range slices.Sorted(maps.Keys(known)) {
		names = append(names, string(gate))
	}
	hint := `"plimsoll scheduler --help" lists the feature gates`
	if _, ok := suggest.Closest(name, names); ok {
		hint = suggest.Hint(name, names)
	}
	return fmt.Errorf("no feature gate %q in Kubernetes %s; %s", name, kubeversion.Embedded(), hint)
}

// current is the result of the last Set.
var current Gates

// Current returns the gates of this process that differ from its Kubernetes version's defaults, or nil.
func Current() Gates {
	return maps.Clone(current)
}

// Enabled reports whether a gate is on in this process.
func Enabled(gate featuregate.Feature) bool {
	return utilfeature.DefaultFeatureGate.Enabled(gate)
}

// Exists reports whether the Kubernetes version that this process behaves as has a gate.
func Exists(gate featuregate.Feature) bool {
	_, exists := utilfeature.DefaultMutableFeatureGate.GetAll()[gate]
	return exists
}

// Set replaces the gates of this process. A gate that is off also turns off those that depend on it, unless
// they are named too. Gates are global, so call Set after kubeversion.Emulate and before any profile is resolved.
func Set(gates Gates) error {
	return set(nil, gates)
}

// set changes nothing if it fails.
func set(derived, overrides Gates) error {
	specs := utilfeature.DefaultMutableFeatureGate.GetAll()
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		switch spec, exists := specs[featuregate.Feature(name)]; {
		case !exists:
			return fmt.Errorf("%s does not exist in Kubernetes %s; remove it", name, kubeversion.Current())
		case spec.LockToDefault && spec.Default != overrides[name]:
			return fmt.Errorf("%s is locked to %t in Kubernetes %s; remove it", name, spec.Default, kubeversion.Current())
		}
	}
	wanted := Gates{}
	maps.Copy(wanted, derived)
	maps.Copy(wanted, overrides)

	dependencies := utilfeature.DefaultFeatureGate.Dependencies()
	var isOn func(featuregate.Feature) bool
	isOff := func(gate featuregate.Feature) bool { return !isOn(gate) }
	isOn = func(gate featuregate.Feature) bool {
		on, named := wanted[string(gate)]
		return (on || !named && specs[gate].Default) && !slices.ContainsFunc(dependencies[gate], isOff)
	}
	var changed Gates
	for _, gate := range slices.Sorted(maps.Keys(specs)) {
		name, on := string(gate), isOn(gate)
		if overrides[name] && !on {
			needed := dependencies[gate][slices.IndexFunc(dependencies[gate], isOff)]
			return fmt.Errorf("%s depends on %s, which is off; turn %[2]s on too, or remove %[1]s", name, needed)
		}
		if on != specs[gate].Default {
			if changed == nil {
				changed = Gates{}
			}
			changed[name] = on
		}
	}
	// SetFromMap stores values even when it fails, so a copy gets them first.
	for _, target := range []featuregate.MutableVersionedFeatureGate{utilfeature.DefaultFeatureGate.DeepCopy(), utilfeature.DefaultMutableFeatureGate} {
		for name := range current {
			if err := target.ResetFeatureValueToDefault(featuregate.Feature(name)); err != nil {
				return err
			}
		}
		if err := target.SetFromMap(changed); err != nil {
			return err
		}
	}
	current = changed
	return nil
}

// FromFlags is Current for a process whose gates kube-scheduler's own flags have set.
func FromFlags() Gates {
	changed := Gates{}
	for gate, spec := range utilfeature.DefaultMutableFeatureGate.GetAll() {
		if on := Enabled(gate); on != spec.Default {
			changed[string(gate)] = on
		}
	}
	return changed
}
