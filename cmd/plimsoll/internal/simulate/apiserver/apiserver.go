// Package apiserver does to new objects what the API server does before it stores them,
// with its own code: defaults, admission and validation.
package apiserver

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/capabilities"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"
	"k8s.io/kubernetes/plugin/pkg/admission/priority"
	"k8s.io/kubernetes/plugin/pkg/admission/runtimeclass"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
)

// Server admits objects, and stores none.
type Server struct {
	// plugins are the default admission plugins that change what a scheduler reads.
	plugins []admission.Interface
}

// New admits pods by the LimitRanges and classes that c has now.
func New(ctx context.Context, c *snapshot.Snapshot) (*Server, error) {
	// Nearly every cluster runs with --allow-privileged.
	capabilities.Initialize(capabilities.Capabilities{AllowPrivileged: true})

	limitRanger, err := limitranger.NewLimitRanger(nil)
	if err != nil {
		return nil, err
	}
	s := &Server{plugins: []admission.Interface{
		limitRanger,
		priority.NewPlugin(),
		defaulttolerationseconds.NewDefaultTolerationSeconds(),
		runtimeclass.NewRuntimeClass(),
	}}
	var settings []runtime.Object
	for _, objects := range []snapshot.ByName{snapshot.Of[*corev1.LimitRange](c), snapshot.Of[*schedulingv1.PriorityClass](c), snapshot.Of[*nodev1.RuntimeClass](c)} {
		for _, obj := range objects {
			settings = append(settings, obj)
		}
	}
	client := fake.NewSimpleClientset(settings...)
	factory := informers.NewSharedInformerFactory(client, 0)
	wiring := initializer.New(client, nil, factory, nil, utilfeature.DefaultFeatureGate, nil, ctx.Done(), nil)
	for _, plugin := range s.plugins {
		wiring.Initialize(plugin)
	}
	factory.StartWithContext(ctx)
	return s, factory.WaitForCacheSyncWithContext(ctx).AsError()
}

// Create changes obj into what would be stored, or says why it would be refused.
func (s *Server) Create(ctx context.Context, obj snapshot.Object) field.ErrorList {
	k, strategy := snapshot.KindOf(obj), strategyFor(obj)
	// A Job saved from a cluster has its UID in its selector.
	if obj.GetUID() == "" {
		obj.SetUID(snapshot.UIDFor(obj))
	}
	obj.SetResourceVersion("")
	obj.SetManagedFields(nil)
	obj.SetDeletionTimestamp(nil)
	obj.SetCreationTimestamp(metav1.NewTime(time.Unix(0, 0)))
	legacyscheme.Scheme.Default(obj)

	internal, err := legacyscheme.Scheme.ConvertToVersion(obj, runtime.InternalGroupVersioner)
	if err != nil {
		return field.ErrorList{field.InternalError(field.NewPath("spec"), err)}
	}
	ctx = request.WithNamespace(ctx, obj.GetNamespace())
	ctx = request.WithRequestInfo(ctx, &request.RequestInfo{
		IsResourceRequest: true, Verb: "create", Resource: k.Resource,
		APIGroup: k.GVK().Group, APIVersion: k.GVK().Version,
	})
	attributes := admission.NewAttributesRecord(internal, nil, k.GVK(), obj.GetNamespace(), obj.GetName(),
		k.GVK().GroupVersion().WithResource(k.Resource), "", admission.Create, &metav1.CreateOptions{}, false, nil)
	chain := admission.NewChainHandler()
	switch obj.(type) {
	case *corev1.Pod, *schedulingv1beta1.PodGroup:
		chain = admission.NewChainHandler(s.plugins...)
	}

	if err := chain.Admit(ctx, attributes, nil); err != nil {
		return refusal(err)
	}
	strategy.PrepareForCreate(ctx, internal)
	if errs := rest.ValidateCreate(ctx, internal, strategy); len(errs) > 0 {
		return errs
	}
	if err := chain.Validate(ctx, attributes, nil); err != nil {
		return refusal(err)
	}
	if err := legacyscheme.Scheme.Convert(internal, obj, nil); err != nil {
		return field.ErrorList{field.InternalError(field.NewPath("spec"), err)}
	}
	// Defaults apply again on every read, so limits from a LimitRange become requests.
	legacyscheme.Scheme.Default(obj)
	return nil
}

func refusal(err error) field.ErrorList {
	return field.ErrorList{field.Forbidden(field.NewPath("spec"), err.Error())}
}
