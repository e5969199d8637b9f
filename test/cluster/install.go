package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/guard"
)

// Namespace is where config/default puts the operator, and so its schedulers.
const Namespace = "plimsoll-system"

// BindingGuard is the component that runs the guard even while no profile exists.
const BindingGuard = "binding-guard"

func (c *LocalCluster) install(ctx context.Context) error {
	// Admission steers the namespace's pods to the system nodes, so the manifests need no change.
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Namespace, Annotations: map[string]string{
		"scheduler.alpha.kubernetes.io/node-selector":      SystemLabel + "=true",
		"scheduler.alpha.kubernetes.io/defaultTolerations": fmt.Sprintf(`[{"key": %q, "operator": "Exists"}]`, SystemLabel),
	}}}
	if err := c.Client.Create(ctx, namespace); err != nil || c.options.SkipInstall {
		return err
	}
	c.progress("Installing config/default")
	config, err := filepath.Rel(c.options.Dir, filepath.Join(c.Root, "config"))
	if err != nil {
		return err
	}
	kustomization := fmt.Appendf(nil, "resources: [%q]\ncomponents:\n", filepath.Join(config, "default"))
	for _, component := range c.options.Components {
		kustomization = fmt.Appendf(kustomization, "- %q\n", filepath.Join(config, "components", component))
	}
	if err := c.write("kustomization.yaml", kustomization); err != nil {
		return err
	}
	if _, err := c.Kubectl("apply", "--server-side", "--kustomize", c.options.Dir); err != nil {
		return err
	}
	return c.Await(ctx, "the CRD", func(ctx context.Context) error {
		return c.Client.List(ctx, &v1alpha1.SchedulerProfileList{})
	})
}

func (c *LocalCluster) awaitOperator(ctx context.Context) error {
	if c.options.SkipInstall {
		return nil
	}
	c.progress("Waiting for the operator")
	err := c.Await(ctx, "the operator", func(ctx context.Context) error {
		var deployments appsv1.DeploymentList
		if err := c.Client.List(ctx, &deployments, client.InNamespace(Namespace)); err != nil {
			return err
		}
		for _, d := range deployments.Items {
			if d.Status.ReadyReplicas < *d.Spec.Replicas {
				return fmt.Errorf("%s has %d of %d replicas ready", d.Name, d.Status.ReadyReplicas, *d.Spec.Replicas)
			}
		}
		if slices.Contains(c.options.Components, BindingGuard) {
			return errors.Join(c.checkWebhook(ctx), c.CheckGuard(ctx))
		}
		return c.checkWebhook(ctx)
	})
	if err != nil && ctx.Err() == nil {
		events, _ := c.Kubectl("events", "--namespace", Namespace)
		return fmt.Errorf("%w\n%s%s", err, events, c.PodLogsSince(time.Time{}, 30))
	}
	return err
}

// CheckGuard returns an error unless the binding guard checks bindings.
func (c *LocalCluster) CheckGuard(ctx context.Context) error {
	result, err := guard.Probe(ctx, c.Clientset.CoreV1().RESTClient(), Namespace)
	if err != nil || !result.Passed {
		return cmp.Or(err, fmt.Errorf("the binding guard's probe fails: %s", cmp.Or(result.Cause, "no answer")))
	}
	var config admissionv1.ValidatingWebhookConfiguration
	if err := c.Client.Get(ctx, client.ObjectKey{Name: guard.Name}, &config); err != nil || guard.IsIntercepting(config.Webhooks) {
		return err
	}
	return errors.New("the binding guard's webhook is suspended")
}

// checkComponents refuses a wrong name before the cluster has started.
func (c *LocalCluster) checkComponents() error {
	folders, err := os.ReadDir(filepath.Join(c.Root, "config", "components"))
	if err != nil {
		return err
	}
	var known []string
	for _, folder := range folders {
		known = append(known, folder.Name())
	}
	for _, component := range c.options.Components {
		if !slices.Contains(known, component) {
			return fmt.Errorf("COMPONENTS: there is no %q; choose from %s", component, strings.Join(known, ", "))
		}
	}
	return nil
}

// checkWebhook offers an invalid profile, since a webhook that cannot be reached yet is skipped in silence.
func (c *LocalCluster) checkWebhook(ctx context.Context) error {
	invalid := &v1alpha1.SchedulerProfile{
		ObjectMeta: metav1.ObjectMeta{Name: "invalid"},
		Spec:       v1alpha1.SchedulerProfileSpec{PluginConfig: []v1alpha1.PluginConfig{{Name: "NoSuchPlugin"}}},
	}
	err := c.Client.Create(ctx, invalid, client.DryRunAll)
	switch {
	case err == nil:
		return errors.New("its webhook does not refuse an invalid profile")
	case strings.Contains(err.Error(), "NoSuchPlugin"):
		return nil
	}
	return err
}
