// Package clusterversion finds out which Kubernetes version a cluster behaves as and which
// optional APIs it serves, and when either changes.
package clusterversion

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
	apiversion "k8s.io/apimachinery/pkg/version"

	"plimsoll.dev/plimsoll/internal/kubeversion"
)

// Version is a cluster's minor version.
type Version struct{ Major, Minor uint }

func (v Version) String() string {
	return v.semantic().String()
}

func (v Version) semantic() *version.Version {
	return version.MajorMinor(v.Major, v.Minor)
}

// Supported is false for a cluster that is older than the scheduler can behave as.
func (v Version) Supported() bool {
	return v.semantic().AtLeast(kubeversion.Oldest())
}

// Newer is true for a cluster that is newer than the embedded scheduler.
func (v Version) Newer() bool {
	return v.semantic().GreaterThan(kubeversion.Embedded())
}

// Emulated returns the nearest version that the scheduler can behave as.
func (v Version) Emulated() *version.Version {
	switch {
	case v.Newer():
		return kubeversion.Embedded()
	case !v.Supported():
		return kubeversion.Oldest()
	default:
		return v.semantic()
	}
}

// Mismatch gives the cause and the fix for a version that is newer or not supported.
func (v Version) Mismatch() string {
	if v.Newer() {
		return fmt.Sprintf("the cluster runs Kubernetes %s, but schedulers behave as %s and ignore newer scheduling features; upgrade Plimsoll",
			v, kubeversion.Embedded())
	}
	return fmt.Sprintf("the cluster runs Kubernetes %s, but schedulers need %s or later, so none is started or changed; upgrade the cluster",
		v, kubeversion.Oldest())
}

// parse prefers the version that a server emulates to that of its binary.
func parse(info *apiversion.Info) (Version, error) {
	text := info.GitVersion
	if info.EmulationMajor != "" && info.EmulationMinor != "" {
		text = info.EmulationMajor + "." + info.EmulationMinor
	}
	parsed, err := version.ParseGeneric(text) // Providers append to both, as in "34+" and "v1.34.1-eks-1".
	if err != nil {
		return Version{}, err
	}
	return Version{Major: parsed.Major(), Minor: parsed.Minor()}, nil
}
