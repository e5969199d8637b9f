package guard

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
)

const (
	// The webhooks' paths. The secret follows each.
	bindingPath    = "/validate-binding/"
	allocationPath = "/validate-allocation/"
	// timeoutSeconds is what a guard that does not answer adds to each binding. The longer
	// that is, the more decisions the schedulers make without seeing each other's.
	timeoutSeconds = 1

	suspendedCondition = "only-the-probe"
)

// Registration is how the API server calls the guard.
type Registration struct {
	// Namespace and Port are those of the guard's Service.
	Namespace string
	Port      int32
	CABundle  []byte
	// PathSecret shows the guard that the API server is calling. Only those who can read webhook configurations know it.
	PathSecret string
	// Suspended sends the guard nothing but the probe.
	Suspended bool
}

// Webhooks returns the content of the guard's ValidatingWebhookConfiguration.
func (r Registration) Webhooks() []admissionv1.ValidatingWebhook {
	return []admissionv1.ValidatingWebhook{
		r.webhook("binding-guard.plimsoll.dev", bindingPath, admissionv1.Create, "", []string{"pods/binding", "bindings"}),
		r.webhook("device-guard.plimsoll.dev", allocationPath, admissionv1.Update, "resource.k8s.io", []string{"resourceclaims/status"}, admissionv1.MatchCondition{
			Name:       "adds-an-allocation",
			Expression: `object.?status.?allocation.hasValue() && !oldObject.?status.?allocation.hasValue()`,
		}),
	}
}

func (r Registration) webhook(name, path string, operation admissionv1.OperationType, group string, resources []string, conditions ...admissionv1.MatchCondition) admissionv1.ValidatingWebhook {
	if r.Suspended {
		conditions = append(conditions, admissionv1.MatchCondition{Name: suspendedCondition, Expression: fmt.Sprintf("request.name == %q", probePod)})
	}
	return admissionv1.ValidatingWebhook{
		Name:                    name,
		AdmissionReviewVersions: []string{"v1"},
		ClientConfig: admissionv1.WebhookClientConfig{
			Service:  &admissionv1.ServiceReference{Namespace: r.Namespace, Name: Name, Port: &r.Port, Path: new(path + r.PathSecret)},
			CABundle: r.CABundle,
		},
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{operation},
			Rule:       admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{"v1"}, Resources: resources},
		}},
		MatchConditions: conditions,
		FailurePolicy:   new(admissionv1.Ignore),
		SideEffects:     new(admissionv1.SideEffectClassNoneOnDryRun),
		TimeoutSeconds:  new(int32(timeoutSeconds)),
	}
}

// IsIntercepting reports whether stored webhooks send the guard more than the probe.
func IsIntercepting(webhooks []admissionv1.ValidatingWebhook) bool {
	return slices.ContainsFunc(webhooks, func(webhook admissionv1.ValidatingWebhook) bool {
		return !slices.ContainsFunc(webhook.MatchConditions, func(c admissionv1.MatchCondition) bool { return c.Name == suspendedCondition })
	})
}
