package load

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/secretfile"
)

const minMaxAge = 5 * time.Second

var validTenant = regexp.MustCompile(`^[\w!.*'()|-]*$`)

// Validate returns every error in the arguments. No error quotes a token or an address.
func (s *Subscription) Validate(at *field.Path) field.ErrorList {
	var errs field.ErrorList
	if s.MaxAge() < minMaxAge {
		errs = append(errs, field.Invalid(at.Child("metricsMaxAge"), s.MaxAge().String(), fmt.Sprintf("must be a duration of at least %s, such as 3m", minMaxAge)))
	}
	errs = append(errs, s.validateSource(at)...)
	if s.WatcherAddress != "" || s.MetricProvider.Type != providerPrometheus {
		return errs
	}
	at = at.Child("metricProvider")
	if !s.Memory {
		errs = append(errs, s.MetricProvider.forbid(at, "has no effect while targetMemoryUtilization is 0; set a target, or remove this field", "memoryQuery")...)
	}
	if !s.Pods {
		errs = append(errs, s.MetricProvider.forbid(at, "has no effect with prediction: Declared; remove one of the two", "podCPUQuery", "podMemoryQuery")...)
	}
	return errs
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
	var set map[string]json.RawMessage
	encoded, _ := json.Marshal(p) // Every field has a JSON form, and is left out if it is zero.
	_ = json.Unmarshal(encoded, &set)
	var errs field.ErrorList
	for _, name := range names {
		if set[name] != nil {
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

var hundred = regexp.MustCompile(`\b100\b`)

// Warnings are about queries that name a ratio. The unit of any other query is known only from its values.
func (s *Subscription) Warnings(at *field.Path) []v1alpha1.Warning {
	var warnings []v1alpha1.Warning
	for _, query := range s.nodeQueries() {
		if strings.Contains(query.text, ":ratio") && !hundred.MatchString(query.text) {
			warnings = append(warnings, v1alpha1.Warning{
				Reason: v1alpha1.WarningQueryNotInPercent, Field: at.Child("metricProvider", query.argument).String(),
				Message: `a rule whose name has ":ratio" gives values from 0 to 1, so every node would look idle; multiply it by 100`,
			})
		}
	}
	return warnings
}

type nodeQuery struct {
	resource       Resource
	argument, text string
}

func (s *Subscription) nodeQueries() []nodeQuery {
	return []nodeQuery{{CPU, "query", s.MetricProvider.Query}, {Memory, "memoryQuery", s.MetricProvider.MemoryQuery}}
}
