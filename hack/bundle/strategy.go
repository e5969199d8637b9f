package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/manifests"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"plimsoll.dev/plimsoll/hack/internal/render"
)

// newBundle moves into the ClusterServiceVersion the objects that OLM makes from one.
// The rest stay manifests of their own.
func newBundle(r release) (*manifests.Bundle, error) {
	csv, err := describe(r)
	if err != nil {
		return nil, err
	}
	objects, err := render.Build("olm", map[string]string{render.Image: r.image})
	if err != nil {
		return nil, err
	}
	rest := &pool{objects: objects}

	deployment := take[appsv1.Deployment](rest, "Deployment", "plimsoll-operator")
	// Not on the service accounts, which OLM rewrites at each upgrade. The operator passes these on to schedulers.
	for _, name := range r.pullSecrets {
		pod := &deployment.Spec.Template.Spec
		pod.ImagePullSecrets = append(pod.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	strategy := olm.StrategyDetailsDeployment{
		DeploymentSpecs: []olm.StrategyDeploymentSpec{{Name: deployment.Name, Label: deployment.Labels, Spec: deployment.Spec}},
	}
	for _, account := range []string{"plimsoll-operator", "plimsoll-scheduler", "plimsoll-guard"} {
		take[corev1.ServiceAccount](rest, "ServiceAccount", account)
		strategy.Permissions = append(strategy.Permissions, takePermissions(rest, "RoleBinding", account))
		strategy.ClusterPermissions = append(strategy.ClusterPermissions, takePermissions(rest, "ClusterRoleBinding", account))
	}
	csv.Spec.InstallStrategy = olm.NamedInstallStrategy{StrategyName: olm.InstallStrategyNameDeployment, StrategySpec: strategy}
	csv.Spec.WebhookDefinitions = takeWebhooks(rest, "plimsoll-webhook", deployment.Name)

	for _, object := range rest.objects {
		if !slices.Contains([]string{"CustomResourceDefinition", "ClusterRole", "PriorityClass", "Service"}, object.GetKind()) {
			rest.fail(fmt.Errorf("config/olm has %s %s; teach hack/bundle where that goes", object.GetKind(), object.GetName()))
		}
		object.SetNamespace("")
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(csv)
	delete(fields, "status")
	return &manifests.Bundle{CSV: csv, Objects: append(rest.objects, &unstructured.Unstructured{Object: fields})}, errors.Join(rest.err, err)
}

// takePermissions takes the binding that is named after a service account, and its role.
func takePermissions(from *pool, bindingKind, account string) olm.StrategyDeploymentPermissions {
	ref := take[rbacv1.RoleBinding](from, bindingKind, account).RoleRef
	return olm.StrategyDeploymentPermissions{ServiceAccountName: account, Rules: take[rbacv1.Role](from, ref.Kind, ref.Name).Rules}
}

// takeWebhooks takes a webhook configuration and the Service of the same name.
func takeWebhooks(from *pool, name, deployment string) (webhooks []olm.WebhookDescription) {
	ports := take[corev1.Service](from, "Service", name).Spec.Ports
	if len(ports) != 1 {
		from.fail(fmt.Errorf("service %s has %d ports, want 1", name, len(ports)))
		return nil
	}
	for _, hook := range take[admissionv1.ValidatingWebhookConfiguration](from, "ValidatingWebhookConfiguration", name).Webhooks {
		webhooks = append(webhooks, olm.WebhookDescription{
			GenerateName:            hook.Name,
			Type:                    olm.ValidatingAdmissionWebhook,
			DeploymentName:          deployment,
			ContainerPort:           ports[0].Port, // Despite its name, the port of OLM's Service.
			TargetPort:              &ports[0].TargetPort,
			WebhookPath:             hook.ClientConfig.Service.Path,
			Rules:                   hook.Rules,
			FailurePolicy:           hook.FailurePolicy,
			MatchPolicy:             hook.MatchPolicy,
			ObjectSelector:          hook.ObjectSelector,
			SideEffects:             hook.SideEffects,
			TimeoutSeconds:          hook.TimeoutSeconds,
			AdmissionReviewVersions: hook.AdmissionReviewVersions,
		})
	}
	return webhooks
}

// pool holds the objects that have no place yet, and what has gone wrong so far.
type pool struct {
	objects []*unstructured.Unstructured
	err     error
}

func (p *pool) fail(err error) { p.err = errors.Join(p.err, err) }

func take[T any](from *pool, kind, name string) (typed T) {
	i := slices.IndexFunc(from.objects, func(o *unstructured.Unstructured) bool { return o.GetKind() == kind && o.GetName() == name })
	if i < 0 {
		from.fail(fmt.Errorf("config/olm has no %s %s", kind, name))
		return typed
	}
	from.fail(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(from.objects[i].Object, &typed, true))
	from.objects = slices.Delete(from.objects, i, i+1)
	return typed
}
