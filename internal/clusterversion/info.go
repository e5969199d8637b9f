package clusterversion

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubernetes/pkg/features"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/internal/kubeversion"
)

// Info is what schedulers must be compatible with.
type Info struct {
	Version
	// APIs are those of featuregates.OptionalAPIs that are served.
	APIs sets.Set[featuregates.API]
}

func (c Info) equal(other Info) bool {
	return c.Version == other.Version && c.APIs.Equal(other.APIs)
}

// Follow gives this process the Kubernetes version and the feature gates that the cluster's schedulers need.
func (c Info) Follow(overrides featuregates.Gates) error {
	if err := kubeversion.Emulate(c.Emulated()); err != nil {
		return err
	}
	// On a cluster that is too old, no scheduler is started or changed, and the profiles must still say so.
	if !c.Supported() {
		return nil
	}
	if err := featuregates.SetForCluster(c.APIs, overrides); err != nil {
		return fmt.Errorf("--feature-gates: %w", err)
	}
	return nil
}

// Warnings report missing APIs, and features of the cluster that schedulers lack. They apply to every profile.
func (c Info) Warnings() []v1alpha1.Warning {
	if !c.Supported() {
		return nil
	}
	var warnings []v1alpha1.Warning
	warn := func(reason v1alpha1.WarningReason, format string, args ...any) {
		warnings = append(warnings, v1alpha1.Warning{Reason: reason, Message: fmt.Sprintf(format, args...)})
	}
	if c.Newer() {
		warn(v1alpha1.WarningNewerKubeVersion, "%s", c.Mismatch())
	}
	for _, api := range featuregates.WatchedAPIs() {
		if !c.APIs.Has(api) {
			warn(v1alpha1.WarningMissingAPI, "the cluster does not serve %s, and a scheduler of Kubernetes %s cannot start without it; "+
				"enable it with the API server's --runtime-config", api, kubeversion.Current())
		}
	}
	switch older := slices.IndexFunc(featuregates.OlderPodGroups, c.APIs.Has); {
	case featuregates.Enabled(features.GenericWorkload):
	case c.APIs.Has(featuregates.PodGroups):
		warn(v1alpha1.WarningGangSchedulingDisabled, "the cluster serves PodGroups, but the feature gate GenericWorkload is off for schedulers, "+
			"so pods that name a group stay Pending; remove GenericWorkload=false from the operator's --feature-gates")
	case older >= 0:
		warn(v1alpha1.WarningUnsupportedPodGroupAPI, "the cluster serves %s, but schedulers can read only %s, so pods that name a group stay Pending; "+
			"enable that API, which needs Kubernetes 1.37, or give those pods to the default scheduler", featuregates.OlderPodGroups[older], featuregates.PodGroups)
	}
	return warnings
}
