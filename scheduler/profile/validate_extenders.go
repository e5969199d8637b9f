package profile

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	corehelper "k8s.io/kubernetes/pkg/apis/core/v1/helper"
	"k8s.io/kubernetes/pkg/scheduler"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/secretfile"
)

// validateExtenders leaves no extender in the draft if any is invalid.
func (r *resolver) validateExtenders(d *draft) {
	errorsBefore := len(r.errors)
	r.validateSharedRoles(d.Extenders)
	for i := range d.Extenders {
		extender, at := &d.Extenders[i], extendersPath.Index(i)
		r.validateAddress(extender, at)
		r.validateVerbs(extender, at)
		r.validateTLS(extender, at.Child("tlsConfig"))
		if timeoutOf(extender) <= 0 {
			r.invalid(at.Child("httpTimeout"), extender.HTTPTimeout, `use a positive duration with its unit, such as "5s"`)
		}
	}
	if len(r.errors) > errorsBefore {
		d.Extenders = nil
	}
}

// validateSharedRoles reports what only one extender may do: bind, and manage a given resource.
func (r *resolver) validateSharedRoles(extenders []v1alpha1.Extender) {
	hasBinder, managed := false, sets.New[string]()
	for i, extender := range extenders {
		if extender.BindVerb != "" && hasBinder {
			r.forbidden(extendersPath.Index(i).Child("bindVerb"), "only one extender can bind; remove the bindVerb of the others")
		}
		hasBinder = hasBinder || extender.BindVerb != ""
		for j, resource := range extender.ManagedResources {
			switch at := extendersPath.Index(i).Child("managedResources").Index(j).Child("name"); {
			case !corehelper.IsExtendedResourceName(corev1.ResourceName(resource.Name)):
				r.invalid(at, resource.Name, "an extender manages only extended resources; use a name like example.com/fpga")
			case managed.Has(resource.Name):
				r.invalid(at, resource.Name, "this resource is listed twice under managedResources; remove one entry")
			}
			managed.Insert(resource.Name)
		}
	}
}

// validateAddress never repeats the address, which may hold a password.
func (r *resolver) validateAddress(extender *v1alpha1.Extender, at *field.Path) {
	at = at.Child("urlPrefix")
	address, err := url.Parse(extender.URLPrefix)
	switch {
	case err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https"):
		r.invalid(at, field.OmitValueType{}, "must be an http or https URL, such as https://extender.example.svc:8443/scheduler")
	case address.User != nil:
		r.forbidden(at, "credentials in the URL would be stored in a ConfigMap and written to logs; use tlsConfig.certSecretRef and keySecretRef")
	case strings.ContainsAny(extender.URLPrefix, "?#"):
		r.forbidden(at, "the URL cannot have a query or a fragment, because verbs are appended to it; remove everything from the ? or #")
	case address.Scheme == "http" && (extender.EnableHTTPS || extender.TLSConfig != v1alpha1.ExtenderTLSConfig{}):
		r.forbidden(at, "calls to an http URL are unencrypted even with enableHTTPS or tlsConfig; use an https URL, or remove those fields")
	}
}

func (r *resolver) validateVerbs(extender *v1alpha1.Extender, at *field.Path) {
	switch {
	case extender.PrioritizeVerb != "" && extender.Weight == 0:
		r.fail(field.Required(at.Child("weight"), "required with a prioritizeVerb; set it to 1 or more"))
	case extender.PrioritizeVerb != "" && extender.Weight < 0:
		r.invalid(at.Child("weight"), extender.Weight, "must not be negative; set it to 1 or more")
	case extender.PrioritizeVerb == "" && extender.Weight != 0:
		r.warn(v1alpha1.WarningNoEffect, at.Child("weight"), "the extender does not score nodes, so its weight has no effect; add a prioritizeVerb, or remove the weight")
	}
	if !isCalled(extender) && !leavesResourcesToExtender(*extender) {
		r.warn(v1alpha1.WarningNoEffect, at, "the extender is never called; add a filterVerb, prioritizeVerb, preemptVerb or bindVerb")
	}
}

func (r *resolver) validateTLS(extender *v1alpha1.Extender, at *field.Path) {
	tls := extender.TLSConfig
	switch {
	case extender.EnableHTTPS && tls.CASecretRef == nil && !tls.Insecure:
		r.fail(field.Required(at.Child("caSecretRef"), "with enableHTTPS and no CA the scheduler would trust any certificate; "+
			"set caSecretRef, remove enableHTTPS to trust the public CAs, or set insecure: true"))
	case tls.Insecure && tls.CASecretRef != nil:
		r.forbidden(at.Child("insecure"), "insecure turns off certificate verification, so caSecretRef would be unused; remove one of the two fields")
	}
	if (tls.CertSecretRef == nil) != (tls.KeySecretRef == nil) {
		r.forbidden(at, "a client certificate needs both certSecretRef and keySecretRef; set both or neither")
	}
	r.fail(secretfile.Validate(tls.CASecretRef, at.Child("caSecretRef"))...)
	r.fail(secretfile.Validate(tls.CertSecretRef, at.Child("certSecretRef"))...)
	r.fail(secretfile.Validate(tls.KeySecretRef, at.Child("keySecretRef"))...)
}

// timeoutOf returns 0 for a timeout that is not a duration.
func timeoutOf(extender *v1alpha1.Extender) time.Duration {
	timeout, _ := time.ParseDuration(cmp.Or(extender.HTTPTimeout, scheduler.DefaultExtenderTimeout.String()))
	return timeout
}

func isCalled(extender *v1alpha1.Extender) bool {
	return extender.FilterVerb+extender.PreemptVerb+extender.PrioritizeVerb+extender.BindVerb != ""
}

func leavesResourcesToExtender(extender v1alpha1.Extender) bool {
	return slices.ContainsFunc(extender.ManagedResources, func(r v1alpha1.ExtenderManagedResource) bool { return r.IgnoredByScheduler })
}
