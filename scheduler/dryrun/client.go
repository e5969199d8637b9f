package dryrun

import (
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/kubernetes/scheme"
	clienttesting "k8s.io/client-go/testing"

	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/planner"
	"plimsoll.dev/plimsoll/scheduler/internal/spread"
	"plimsoll.dev/plimsoll/scheduler/internal/trim"
)

// Trimmer drops the fields of pods and nodes that a scheduler does not read.
type Trimmer = trim.Trimmer

// NewTrimmer keeps what the registry's plugins, rebalancing and the spread defaults read. It returns nil if objects must stay whole.
func NewTrimmer(registry *plugin.Registry) *Trimmer {
	trimmer := registry.Trimmer()
	if trimmer != nil {
		planner.KeepInputs(trimmer)
		trimmer.PodAnnotations = append(trimmer.PodAnnotations, spread.AdmittedAnnotation)
	}
	return trimmer
}

// newClient returns a client that lists the objects, and is connected to nothing.
// It bypasses the fake's own store, which lists in random order: the order of
// the nodes decides which of them a search reaches.
func newClient(opts *Options) *fake.Clientset {
	byType := map[reflect.Type][]Object{}
	for _, obj := range opts.Objects {
		byType[reflect.TypeOf(obj)] = append(byType[reflect.TypeOf(obj)], obj)
	}
	for _, pod := range opts.Replaced {
		byType[reflect.TypeOf(pod)] = append(byType[reflect.TypeOf(pod)], renamed(pod))
	}
	client := fake.NewSimpleClientset()
	client.PrependReactor("list", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		kind := action.(clienttesting.ListActionImpl).GetKind()
		list, err := scheme.Scheme.New(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err != nil {
			return true, nil, err
		}
		var items []runtime.Object
		for _, obj := range byType[reflect.PointerTo(scheme.Scheme.AllKnownTypes()[kind])] {
			if ns := action.GetNamespace(); ns == "" || ns == obj.GetNamespace() {
				items = append(items, opts.copyOf(obj))
			}
		}
		return true, list, meta.SetList(list, items)
	})
	return client
}

// copyOf protects an object from the informers, which change what they are given. Of a pod, they change only the labels.
func (opts *Options) copyOf(obj Object) runtime.Object {
	pod, isPod := obj.(*corev1.Pod)
	if !isPod {
		return obj.DeepCopyObject()
	}
	pod = new(*pod)
	pod.Labels = maps.Clone(pod.Labels)
	// A group's pods must all have one scheduler.
	if pod.Spec.NodeName == "" || pod.Spec.SchedulingGroup != nil {
		pod.Spec.SchedulerName = opts.Config.Profiles[0].SchedulerName
	}
	return pod
}

// keepPodsShared stops the informer from trimming pods, so that several schedulers can share all but their labels.
func (s *Scheduler) keepPodsShared() error {
	label := spread.PodTransform(s.opts.Config.Profiles)
	return s.scheduler.Informers.Core().V1().Pods().Informer().SetTransform(func(obj any) (any, error) {
		spread.DropAdmitted(obj.(*corev1.Pod))
		label(obj.(*corev1.Pod))
		return obj, nil
	})
}

// renamed keeps a replaced pod apart from a new one with the same name.
func renamed(pod *corev1.Pod) *corev1.Pod {
	own := *pod
	own.Name += "/replaced"
	own.UID += "/replaced"
	return &own
}

func all[T Object](opts *Options) (objects []T) {
	for _, obj := range opts.Objects {
		if typed, ok := obj.(T); ok {
			objects = append(objects, typed)
		}
	}
	return objects
}
