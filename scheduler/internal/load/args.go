package load

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/secretfile"
)

// DefaultMaxAge is the default of metricsMaxAge.
const DefaultMaxAge = 3 * time.Minute

const (
	providerMetricsServer = "KubernetesMetricsServer"
	providerPrometheus    = "Prometheus"
	providerSignalFx      = "SignalFx"
)

type metricProvider struct {
	Type               string                       `json:"type,omitzero"`
	Address            string                       `json:"address,omitzero"`
	Query              string                       `json:"query,omitzero"`
	MemoryQuery        string                       `json:"memoryQuery,omitzero"`
	PodCPUQuery        string                       `json:"podCPUQuery,omitzero"`
	PodMemoryQuery     string                       `json:"podMemoryQuery,omitzero"`
	NodeLabel          string                       `json:"nodeLabel,omitzero"`
	Tenant             string                       `json:"tenant,omitzero"`
	TokenSecretRef     *v1alpha1.SecretKeyReference `json:"tokenSecretRef,omitzero"`
	CASecretRef        *v1alpha1.SecretKeyReference `json:"caSecretRef,omitzero"`
	InsecureSkipVerify bool                         `json:"insecureSkipVerify,omitzero"`
	// Token is known only so that it can be refused with a helpful message.
	Token string `json:"token,omitzero" suggest:"never"`
}

// Args are the arguments that say where samples come from. Every load plugin embeds them in its own.
type Args struct {
	MetricsMaxAge  *metav1.Duration `json:"metricsMaxAge"`
	MetricProvider metricProvider   `json:"metricProvider"`
	WatcherAddress string           `json:"watcherAddress"`
}

// MaxAge returns how long a sample is used.
func (a *Args) MaxAge() time.Duration {
	return ptr.Deref(a.MetricsMaxAge, metav1.Duration{Duration: DefaultMaxAge}).Duration
}

// SuppliesMemory reports whether the source can be expected to have the nodes' memory usage.
//
// A custom query for CPU suggests that Prometheus lacks node-exporter's series, or holds several
// clusters. The other default queries would then give nothing, or another cluster's values.
func (a *Args) SuppliesMemory() bool {
	return a.MetricProvider.Query == "" || a.MetricProvider.MemoryQuery != ""
}

// SuppliesPods reports whether the source can be expected to have the pods' usage. A custom query for CPU counts as in SuppliesMemory.
func (a *Args) SuppliesPods() bool {
	p := a.MetricProvider
	return a.WatcherAddress == "" && (p.Query == "" || p.PodCPUQuery != "" || p.PodMemoryQuery != "")
}

// Address returns the server that the arguments name, and its field under at. It is empty for the metrics.k8s.io API.
func (a *Args) Address(at *field.Path) (string, *field.Path) {
	if a.WatcherAddress != "" {
		return a.WatcherAddress, at.Child("watcherAddress")
	}
	return a.MetricProvider.Address, at.Child("metricProvider", "address")
}

// SecretRefs returns the Secrets that the source needs.
func (a *Args) SecretRefs() []v1alpha1.SecretKeyReference {
	return secretfile.List(a.MetricProvider.TokenSecretRef, a.MetricProvider.CASecretRef)
}

// Source returns the source that the arguments name, without contacting it. Only the
// metrics.k8s.io API uses kubeConfig; the others look for their Secrets under secretsDir.
func (a *Args) Source(kubeConfig *rest.Config, secretsDir string) Source {
	provider := a.MetricProvider
	endpoint := Endpoint{
		Address: provider.Address, InsecureSkipVerify: provider.InsecureSkipVerify, Tenant: provider.Tenant,
		TokenFile: secretfile.Path(secretsDir, provider.TokenSecretRef), CAFile: secretfile.Path(secretsDir, provider.CASecretRef),
	}
	switch {
	case a.WatcherAddress != "":
		endpoint.Address = a.WatcherAddress
		return Watcher{Endpoint: endpoint}
	case provider.Type == providerPrometheus:
		return Prometheus{
			Endpoint: endpoint, NodeLabel: provider.NodeLabel,
			Query: provider.Query, MemoryQuery: provider.MemoryQuery, PodCPUQuery: provider.PodCPUQuery, PodMemoryQuery: provider.PodMemoryQuery,
		}
	default:
		return MetricsAPI{Config: kubeConfig}
	}
}

// Subscription says which metrics a plugin reads, and from which source. Every plugin gets the nodes' CPU load.
type Subscription struct {
	Args
	// Memory asks for the nodes' memory in use too.
	Memory bool
	// Pods asks for each pod's usage too.
	Pods bool
}
