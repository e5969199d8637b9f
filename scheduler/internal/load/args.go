package load

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/secretfile"
)

// DefaultMaxAge is the default of metricsMaxAge.
const DefaultMaxAge = 3 * time.Minute

const minMaxAge = 5 * time.Second

const (
	providerMetricsServer = "KubernetesMetricsServer"
	providerPrometheus    = "Prometheus"
	providerSignalFx      = "SignalFx"
)

var validTenant = regexp.MustCompile(`^[\w!.*'()|-]*$`)

type metricProvider struct {
	Type               string                       `json:"type"`
	Address            string                       `json:"address"`
	Query              string                       `json:"query"`
	MemoryQuery        string                       `json:"memoryQuery"`
	PodCPUQuery        string                       `json:"podCPUQuery"`
	PodMemoryQuery     string                       `json:"podMemoryQuery"`
	NodeLabel          string                       `json:"nodeLabel"`
	Tenant             string                       `json:"tenant"`
	TokenSecretRef     *v1alpha1.SecretKeyReference `json:"tokenSecretRef"`
	CASecretRef        *v1alpha1.SecretKeyReference `json:"caSecretRef"`
	InsecureSkipVerify bool                         `json:"insecureSkipVerify"`
	// Token is known only so that it can be refused with a helpful message.
	Token string `json:"token" suggest:"never"`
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

func (a *Args) validate(at *field.Path) field.ErrorList {
	var errs field.ErrorList
	if a.MaxAge() < minMaxAge {
		errs = append(errs, field.Invalid(at.Child("metricsMaxAge"), a.MaxAge().String(), fmt.Sprintf("must be a duration of at least %s, such as 3m", minMaxAge)))
	}
	return append(errs, a.validateSource(at)...)
}

func (a *Args) validateSource(args *field.Path) field.ErrorList {
	p, at := a.MetricProvider, args.Child("metricProvider")
	errs := slices.Concat(
		secretfile.Validate(p.TokenSecretRef, at.Child("tokenSecretRef")),
		secretfile.Validate(p.CASecretRef, at.Child("caSecretRef")),
		p.forbid(at, "anyone who can read the profile could read this token; put the token in a Secret, and name the Secret in tokenSecretRef", "token"),
	)
	prometheusOnly := []string{"address", "query", "memoryQuery", "podCPUQuery", "podMemoryQuery", "nodeLabel", "tenant"}
	switch {
	case a.WatcherAddress != "":
		return slices.Concat(errs,
			p.validateEndpoint(a.WatcherAddress, args.Child("watcherAddress"), at),
			p.forbid(at, "has no effect when watcherAddress is set; remove one of the two fields", append(prometheusOnly, "type")...))
	case p.Type == providerPrometheus:
		if p.NodeLabel != "" && !model.LegacyValidation.IsValidLabelName(p.NodeLabel) {
			errs = append(errs, field.Invalid(at.Child("nodeLabel"), p.NodeLabel, "must be the name of a Prometheus label, such as node: letters, digits and underscores"))
		}
		if !validTenant.MatchString(p.Tenant) {
			errs = append(errs, field.Invalid(at.Child("tenant"), p.Tenant, "must be a tenant's ID, or several joined by |: letters, digits and !-_.*'()"))
		}
		return append(errs, p.validateEndpoint(p.Address, at.Child("address"), at)...)
	case p.Type == "" || p.Type == providerMetricsServer:
		return append(errs, p.forbid(at, "has no effect on "+providerMetricsServer+", which is read through the API server; remove it, or set type to "+providerPrometheus,
			append(prometheusOnly, "tokenSecretRef", "caSecretRef", "insecureSkipVerify")...)...)
	case p.Type == providerSignalFx:
		return append(errs, field.Invalid(at.Child("type"), p.Type, "this provider cannot be read directly; run a load-watcher for it, and set watcherAddress in place of metricProvider"))
	default:
		return append(errs, field.NotSupported(at.Child("type"), p.Type, []string{providerMetricsServer, providerPrometheus}))
	}
}

// forbid returns an error for each of the named fields that is set.
func (p metricProvider) forbid(at *field.Path, why string, names ...string) field.ErrorList {
	isSet := map[string]bool{
		"type":               p.Type != "",
		"address":            p.Address != "",
		"query":              p.Query != "",
		"memoryQuery":        p.MemoryQuery != "",
		"podCPUQuery":        p.PodCPUQuery != "",
		"podMemoryQuery":     p.PodMemoryQuery != "",
		"tenant":             p.Tenant != "",
		"nodeLabel":          p.NodeLabel != "",
		"token":              p.Token != "",
		"tokenSecretRef":     p.TokenSecretRef != nil,
		"caSecretRef":        p.CASecretRef != nil,
		"insecureSkipVerify": p.InsecureSkipVerify,
	}
	var errs field.ErrorList
	for _, name := range names {
		if isSet[name] {
			errs = append(errs, field.Forbidden(at.Child(name), why))
		}
	}
	return errs
}

// validateEndpoint never quotes the address: an invalid one may hold a password.
func (p metricProvider) validateEndpoint(address string, addressAt, providerAt *field.Path) field.ErrorList {
	const example = "such as http://name.namespace.svc:9090"
	parsed, err := url.Parse(address)
	switch {
	case address == "":
		return field.ErrorList{field.Required(addressAt, "give the server's URL, "+example)}
	case err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "":
		return field.ErrorList{field.Invalid(addressAt, field.OmitValueType{}, "must be an http or https URL, "+example)}
	case parsed.User != nil || strings.ContainsAny(address, "@?#"):
		return field.ErrorList{field.Invalid(addressAt, field.OmitValueType{},
			"must not hold credentials, a query or a fragment; put a token in a Secret, and name the Secret in metricProvider.tokenSecretRef")}
	case parsed.Scheme == "http":
		return p.forbid(providerAt, "has no effect on an http URL; use an https URL, or remove this field", "caSecretRef")
	case p.InsecureSkipVerify:
		return p.forbid(providerAt, "has no effect while insecureSkipVerify is true; remove one of the two", "caSecretRef")
	default:
		return nil
	}
}
