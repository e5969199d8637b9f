package clusterversion

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/internal/kubeversion"
)

func clusterOf(minor uint, apis ...featuregates.API) Info {
	return Info{Version: Version{Major: 1, Minor: minor}, APIs: sets.New(apis...)}
}

// defaultAPIs are those that a 1.37 cluster serves by default. Call it before follow.
func defaultAPIs(more ...featuregates.API) []featuregates.API {
	return append(featuregates.WatchedAPIs(), more...)
}

// follow makes the process behave as on a cluster, for the rest of the test.
func follow(t *testing.T, cluster Info, featureGates string) {
	t.Helper()
	t.Cleanup(func() { must(t, errors.Join(featuregates.Set(nil), kubeversion.Emulate(kubeversion.Embedded()))) })
	gates, err := featuregates.Parse(featureGates)
	must(t, errors.Join(err, cluster.Follow(gates)))
}

func TestClusterWarnings(t *testing.T) {
	withoutSlices := slices.DeleteFunc(defaultAPIs(), func(api featuregates.API) bool { return api.Resource == "resourceslices" })
	for name, tc := range map[string]struct {
		cluster      Info
		featureGates string
		reason       v1alpha1.WarningReason
		says         string
	}{
		"a default cluster":     {cluster: clusterOf(37, defaultAPIs()...)},
		"new and old PodGroups": {cluster: clusterOf(37, defaultAPIs(featuregates.PodGroups, featuregates.OlderPodGroups[0])...)},
		"a newer cluster":       {clusterOf(38, defaultAPIs()...), "", v1alpha1.WarningNewerKubeVersion, "upgrade Plimsoll"},
		"a locked gate's API":   {clusterOf(37, withoutSlices...), "", v1alpha1.WarningMissingAPI, "does not serve resource.k8s.io/v1/resourceslices"},
		"1.35's Workloads": {
			clusterOf(35, defaultAPIs(featuregates.Workloads135)...), "",
			v1alpha1.WarningUnsupportedPodGroupAPI, "serves scheduling.k8s.io/v1alpha1/workloads",
		},
		"gangs overridden": {
			clusterOf(37, defaultAPIs(featuregates.PodGroups)...), "GenericWorkload=false",
			v1alpha1.WarningGangSchedulingDisabled, "remove GenericWorkload=false",
		},
	} {
		t.Run(name, func(t *testing.T) {
			follow(t, tc.cluster, tc.featureGates)
			got := tc.cluster.Warnings()
			if tc.reason == "" && len(got) > 0 || tc.reason != "" && (len(got) != 1 || got[0].Reason != tc.reason || !strings.Contains(got[0].Message, tc.says)) {
				t.Errorf("got %+v, want %q saying %q", got, tc.reason, tc.says)
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
