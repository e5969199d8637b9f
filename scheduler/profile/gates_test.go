package profile

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/internal/kubeversion"
)

func setGates(t *testing.T, gates featuregates.Gates) {
	t.Helper()
	if err := featuregates.Set(gates); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := featuregates.Set(nil); err != nil {
			t.Error(err)
		}
	})
}

func mustCatalog(t *testing.T) *Catalog {
	t.Helper()
	plugins, err := NewCatalog(BuiltInRegistry())
	if err != nil {
		t.Fatal(err)
	}
	return plugins
}

func TestEveryGatedPluginNamesItsGate(t *testing.T) {
	t.Run("off", func(t *testing.T) {
		emulate(t, kubeversion.Oldest().String())
		plugins := mustCatalog(t)
		for _, name := range sets.List(plugins.registered) {
			if len(plugins.points(name)) == 0 && gateByPlugin[name] == "" {
				t.Errorf("%s does not run by default: add its feature gate to gateByPlugin", name)
			}
		}
	})
	for name, gate := range gateByPlugin {
		t.Run(name, func(t *testing.T) {
			setGates(t, featuregates.Gates{"GenericWorkload": true, string(gate): true})
			if len(mustCatalog(t).points(name)) == 0 {
				t.Errorf("%s does not turn it on", gate)
			}
		})
	}
}

func TestNoPluginOfPlimsollsIsListedAsThirdParty(t *testing.T) {
	for name := range mustCatalog(t).registered {
		if _, listed := LookupThirdParty(name); listed {
			t.Errorf("remove %s from thirdPartyPlugins", name)
		}
	}
}

func TestOnlyAGateThatDiffersFromItsDefaultChangesTheRevision(t *testing.T) {
	plain := mustResolve(t, &v1alpha1.SchedulerProfileSpec{})
	setGates(t, featuregates.Gates{"GenericWorkload": false})
	if same := mustResolve(t, &v1alpha1.SchedulerProfileSpec{}); same.Revision != plain.Revision || same.FeatureGates != nil {
		t.Errorf("with a gate at its default, got revision %s and %v; want %s and no gate", same.Revision, same.FeatureGates, plain.Revision)
	}
	setGates(t, featuregates.Gates{"GenericWorkload": true})
	if gangs := mustResolve(t, &v1alpha1.SchedulerProfileSpec{}); gangs.Revision == plain.Revision || !gangs.runsAt("permit", names.GangScheduling) {
		t.Errorf("with GenericWorkload, got revision %s and the permit plugins %v", gangs.Revision, gangs.Plugins.Permit)
	}
}
