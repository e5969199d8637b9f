package importer

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	componentconfig "k8s.io/component-base/config/v1alpha1"
	configv1 "k8s.io/kube-scheduler/config/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// format is a version of KubeSchedulerConfiguration. Kubernetes keeps the types
// of the newest only, so this file has the fields of the others.
type format int

const (
	formatV1alpha1 format = iota // One profile, at the top level.
	formatV1alpha2               // Profiles and extenders; postFilter became preScore.
	formatV1beta1                // Preemption became a plugin, and unreserve part of reserve.
	formatV1beta2                // NodeResourcesFit took over from the three resource scorers.
	formatV1beta3                // Defaults under multiPoint, with today's weights.
	formatV1
)

var formats = map[string]format{
	"componentconfig/v1alpha1": formatV1alpha1,
	configGroup + "/v1alpha1":  formatV1alpha1,
	configGroup + "/v1alpha2":  formatV1alpha2,
	configGroup + "/v1beta1":   formatV1beta1,
	configGroup + "/v1beta2":   formatV1beta2,
	configGroup + "/v1beta3":   formatV1beta3,
	configGroup + "/v1":        formatV1,
}

// sharedSettings apply to every profile. They are the fields of all versions
// together: one that has outlived its version still says what was meant.
type sharedSettings struct {
	metav1.TypeMeta `json:",inline"`

	// Kustomize and some installers require a name.
	Metadata json.RawMessage `json:"metadata"`

	ClientConnection         componentconfig.ClientConnectionConfiguration `json:"clientConnection"`
	Parallelism              *int32                                        `json:"parallelism"`
	PercentageOfNodesToScore int32                                         `json:"percentageOfNodesToScore"`
	PodInitialBackoffSeconds *int32                                        `json:"podInitialBackoffSeconds"`
	PodMaxBackoffSeconds     *int32                                        `json:"podMaxBackoffSeconds"`
	Extenders                []extender                                    `json:"extenders"`

	AlgorithmSource                *algorithmSource `json:"algorithmSource"`
	BindTimeoutSeconds             *int64           `json:"bindTimeoutSeconds"`
	DisablePreemption              bool             `json:"disablePreemption"`
	HardPodAffinitySymmetricWeight *int32           `json:"hardPodAffinitySymmetricWeight"`

	LeaderElection            *leaderElection `json:"leaderElection"`
	HealthzBindAddress        string          `json:"healthzBindAddress"`
	MetricsBindAddress        string          `json:"metricsBindAddress"`
	EnableProfiling           bool            `json:"enableProfiling"`
	EnableContentionProfiling bool            `json:"enableContentionProfiling"`
	DelayCacheUntilActive     bool            `json:"delayCacheUntilActive"`
	FailureDomains            string          `json:"failureDomains"`
}

// flatDocument is a configuration of v1alpha1.
type flatDocument struct {
	sharedSettings
	profileSettings
}

// profilesDocument is a configuration of any later version.
type profilesDocument struct {
	sharedSettings
	Profiles []listedProfile `json:"profiles"`
}

type listedProfile struct {
	profileSettings
	PercentageOfNodesToScore *int32 `json:"percentageOfNodesToScore"`
}

type profileSettings struct {
	SchedulerName string                  `json:"schedulerName"`
	Plugins       pluginSettings          `json:"plugins"`
	PluginConfig  []v1alpha1.PluginConfig `json:"pluginConfig"`
}

type pluginSettings struct {
	v1alpha1.Plugins
	Unreserve v1alpha1.PluginSet `json:"unreserve"`
}

type algorithmSource struct {
	Provider string          `json:"provider"`
	Policy   json.RawMessage `json:"policy"`
}

type leaderElection struct {
	componentconfig.LeaderElectionConfiguration
	LockObjectName      string `json:"lockObjectName"`
	LockObjectNamespace string `json:"lockObjectNamespace"`
}

// extender differs from a SchedulerProfile's in the fields that it hides.
type extender struct {
	v1alpha1.Extender
	TLSConfig configv1.ExtenderTLSConfig `json:"tlsConfig"`
	// HTTPTimeout is a duration, but nanoseconds in v1alpha2.
	HTTPTimeout json.RawMessage `json:"httpTimeout"`
	// OldEnableHTTPS is how v1alpha2 spelt it.
	OldEnableHTTPS bool `json:"enableHttps"`
}
