package profile

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	componentconfig "k8s.io/component-base/config/v1alpha1"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/secretfile"
	rebalancing "plimsoll.dev/plimsoll/scheduler/internal/rebalance/config"
	"plimsoll.dev/plimsoll/scheduler/internal/recorder"
	"plimsoll.dev/plimsoll/scheduler/internal/setting"
)

// document is the part of a KubeSchedulerConfiguration that a profile or Plimsoll's defaults set. Upstream's
// own type prints every empty field, which buries the settings and would change the
// revision, and so roll every scheduler, whenever upstream adds one.
type document struct {
	metav1.TypeMeta `json:",inline"`

	ClientConnection         clientConnection                            `json:"clientConnection"`
	LeaderElection           componentconfig.LeaderElectionConfiguration `json:"leaderElection"`
	EnableProfiling          bool                                        `json:"enableProfiling"`
	Parallelism              int32                                       `json:"parallelism"`
	PercentageOfNodesToScore int32                                       `json:"percentageOfNodesToScore"`
	PodInitialBackoffSeconds int32                                       `json:"podInitialBackoffSeconds"`
	PodMaxBackoffSeconds     int32                                       `json:"podMaxBackoffSeconds"`
	Profiles                 [1]documentProfile                          `json:"profiles"`
	Extenders                []configv1.Extender                         `json:"extenders,omitempty"`
}

type clientConnection struct {
	QPS   int32 `json:"qps"`
	Burst int32 `json:"burst"`
}

type documentProfile struct {
	SchedulerName string                  `json:"schedulerName"`
	Plugins       v1alpha1.Plugins        `json:"plugins,omitzero"`
	PluginConfig  []configv1.PluginConfig `json:"pluginConfig,omitempty"`
}

// render returns the configuration of a draft that validate has seen.
func render(name, namespace string, d *draft) *document {
	name = cmp.Or(name, "unnamed")
	doc := &document{
		TypeMeta:         metav1.TypeMeta{APIVersion: configv1.SchemeGroupVersion.String(), Kind: "KubeSchedulerConfiguration"},
		ClientConnection: clientConnection{QPS: ptr.Deref(d.Tuning.QPS, DefaultQPS), Burst: ptr.Deref(d.Tuning.Burst, DefaultBurst)},
		LeaderElection: componentconfig.LeaderElectionConfiguration{
			LeaderElect:       new(true),
			ResourceLock:      resourcelock.LeasesResourceLock,
			ResourceNamespace: namespace,
			ResourceName:      ObjectName(name),
			// kube-scheduler's timings: anything shorter makes the leader lose the lease when the API server is slow.
			LeaseDuration: metav1.Duration{Duration: 15 * time.Second},
			RenewDeadline: metav1.Duration{Duration: 10 * time.Second},
			RetryPeriod:   metav1.Duration{Duration: 2 * time.Second},
		},
		Parallelism:              ptr.Deref(d.Tuning.Parallelism, defaultParallelism),
		PercentageOfNodesToScore: ptr.Deref(d.PercentageOfNodesToScore, 0),
		PodInitialBackoffSeconds: ptr.Deref(d.Tuning.PodInitialBackoffSeconds, defaultInitialBackoffSeconds),
		PodMaxBackoffSeconds:     ptr.Deref(d.Tuning.PodMaxBackoffSeconds, defaultMaxBackoffSeconds),
		Profiles:                 [1]documentProfile{{SchedulerName: name, Plugins: d.Plugins, PluginConfig: renderPluginConfig(d)}},
	}
	for i := range d.Extenders {
		doc.Extenders = append(doc.Extenders, renderExtender(&d.Extenders[i]))
	}
	return doc
}

// renderPluginConfig returns the plugins' arguments, and then an entry for each of Plimsoll's own settings that is not at its default.
func renderPluginConfig(d *draft) []configv1.PluginConfig {
	var entries []configv1.PluginConfig
	for _, entry := range d.PluginConfig {
		entries = append(entries, configv1.PluginConfig(entry))
	}
	if d.spread != nil {
		entries = append(entries, d.spread.PluginConfig()...)
	}
	if !ptr.Deref(d.Tuning.FastPath, true) {
		entries = append(entries, setting.FastPath.Render(setting.Toggle{Enabled: d.Tuning.FastPath}))
	}
	if d.Rebalancing != nil {
		entries = append(entries, rebalancing.Setting.Render(d.Rebalancing))
	}
	if d.Tuning.RecordPlacements != nil {
		entries = append(entries, recorder.Setting.Render(setting.Toggle{Enabled: d.Tuning.RecordPlacements}))
	}
	return entries
}

func renderExtender(extender *v1alpha1.Extender) configv1.Extender {
	out := configv1.Extender{
		URLPrefix:        extender.URLPrefix,
		FilterVerb:       extender.FilterVerb,
		PreemptVerb:      extender.PreemptVerb,
		PrioritizeVerb:   extender.PrioritizeVerb,
		Weight:           int64(extender.Weight),
		BindVerb:         extender.BindVerb,
		EnableHTTPS:      extender.EnableHTTPS,
		HTTPTimeout:      metav1.Duration{Duration: timeoutOf(extender)},
		NodeCacheCapable: extender.NodeCacheCapable,
		Ignorable:        extender.Ignorable,
	}
	for _, resource := range extender.ManagedResources {
		out.ManagedResources = append(out.ManagedResources, configv1.ExtenderManagedResource(resource))
	}
	if tls := extender.TLSConfig; tls != (v1alpha1.ExtenderTLSConfig{}) {
		out.TLSConfig = &configv1.ExtenderTLSConfig{
			Insecure:   tls.Insecure,
			ServerName: tls.ServerName,
			CAFile:     secretfile.Path(secretfile.MountDir, tls.CASecretRef),
			CertFile:   secretfile.Path(secretfile.MountDir, tls.CertSecretRef),
			KeyFile:    secretfile.Path(secretfile.MountDir, tls.KeySecretRef),
		}
	}
	return out
}
