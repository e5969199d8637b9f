// Package routing says which scheduler a pod would get if it were created now.
//
// Users patch the routing policies, so this runs the API server's own admission plugin on the policies that are installed.
package routing

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/core"
	_ "k8s.io/kubernetes/pkg/apis/core/install" // Admission works on the internal type of a pod.

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/kubeversion"
)

// ownPolicies selects Plimsoll's routing policies and their bindings.
const ownPolicies = "app.kubernetes.io/name=plimsoll,app.kubernetes.io/component!=spread-admission"

// Router evaluates the routing policies. It is safe for concurrent use.
type Router struct {
	plugin *mutating.Plugin
}

// New returns a Router that follows the policies until ctx ends. It reads namespaces from shared, which the caller starts afterwards.
func New(ctx context.Context, config *rest.Config, shared informers.SharedInformerFactory) (*Router, error) {
	client, clientErr := kubernetes.NewForConfig(config)
	dynamicClient, dynamicErr := dynamic.NewForConfig(config)
	plugin, pluginErr := mutating.NewPlugin(nil)
	if err := errors.Join(clientErr, dynamicErr, pluginErr); err != nil {
		return nil, err
	}
	// These informers are not the shared ones, so that a scheduler places pods even if it may not read the policies.
	own := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithTweakListOptions(func(o *metav1.ListOptions) { o.LabelSelector = ownPolicies }))
	parameters := meta.NewDefaultRESTMapper(nil)
	parameters.Add(v1alpha1.GroupVersion.WithKind(v1alpha1.Kind), meta.RESTScopeRoot)

	// An older cluster does not serve the policies' API.
	if kubeversion.Current().AtLeast(version.MajorMinor(1, 36)) {
		plugin.SetEnabled(true)
		own.Core().V1().Namespaces().Informer() // The plugin waits for this one, although its matcher reads the shared one.
	}
	plugin.SetMatcher(matching.NewMatcher(shared.Core().V1().Namespaces().Lister(), client))
	plugin.SetExternalKubeInformerFactory(own)
	plugin.SetExternalKubeClientSet(client)
	plugin.SetDynamicClient(dynamicClient)
	plugin.SetRESTMapper(parameters)
	plugin.SetUnconditionalAuthorizer(authorizerfactory.NewAlwaysDenyAuthorizer())
	plugin.SetDrainedNotification(ctx.Done())
	if err := plugin.ValidateInitialization(); err != nil {
		return nil, err
	}
	own.StartWithContext(ctx)
	return &Router{plugin: plugin}, nil
}

// SchedulerName returns the name that the policies would leave on a pod that is about to be created.
// It waits up to 10 s for the policies to be read. It returns an error if they have not been, or if one would refuse the pod.
func (r *Router) SchedulerName(ctx context.Context, pod *corev1.Pod) (string, error) {
	pod, admitted := pod.DeepCopy(), &core.Pod{}
	legacyscheme.Scheme.Default(pod)
	if err := legacyscheme.Scheme.Convert(pod, admitted, nil); err != nil {
		return "", err
	}
	request := admission.NewAttributesRecord(admitted, nil, corev1.SchemeGroupVersion.WithKind("Pod"), pod.Namespace, pod.Name,
		corev1.SchemeGroupVersion.WithResource("pods"), "", admission.Create, &metav1.CreateOptions{}, false, &user.DefaultInfo{})
	if err := r.plugin.Admit(ctx, request, admission.NewObjectInterfacesFromScheme(legacyscheme.Scheme)); err != nil {
		return "", err
	}
	return admitted.Spec.SchedulerName, nil
}
