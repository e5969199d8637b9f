// Package snapshot holds the objects of a cluster that bear on where pods land. They come from files or from a live cluster.
package snapshot

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/scheduler/dryrun"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// maxBytes is the one limit on a simulation's input. It counts the protobuf form of the trimmed objects and of the pods to place.
const maxBytes = 512 << 20

// Object is a typed Kubernetes object.
type Object = dryrun.Object

// ByName has the objects of one kind.
type ByName map[types.NamespacedName]Object

// Snapshot is the state that a simulation starts from.
type Snapshot struct {
	// Live is true if the objects were listed from a cluster.
	Live bool
	// Measured, if not nil, takes the place of the metrics among the objects.
	Measured *dryrun.Load

	trimmer *dryrun.Trimmer
	objects map[reflect.Type]ByName
	// order has, by type, what sorted has returned since the type last changed.
	order *sync.Map
	// listed has the kinds of which every object is here, so that a missing one does not exist.
	listed sets.Set[reflect.Type]
	// refused has the kinds that a live cluster did not let us list.
	refused sets.Set[reflect.Type]
	bytes   int64
}

// New returns an empty snapshot, whose objects are trimmed to what the registry's plugins read.
func New(registry *profile.Registry) *Snapshot {
	return &Snapshot{trimmer: dryrun.NewTrimmer(registry), objects: map[reflect.Type]ByName{}, order: &sync.Map{}, listed: sets.New[reflect.Type](), refused: sets.New[reflect.Type]()}
}

// Add puts in an object from a snapshot, which it keeps and may change. A later
// object replaces an earlier one of the same name. One object of a kind is
// taken to mean that the snapshot has them all.
func (s *Snapshot) Add(obj Object) {
	s.listed.Insert(reflect.TypeOf(obj))
	if set, ok := obj.(*appsv1.ReplicaSet); ok && ptr.Deref(set.Spec.Replicas, 1) == 0 {
		return // Most are a Deployment's old revisions.
	}
	// A snapshot written by hand relies on defaults, as any manifest does.
	legacyscheme.Scheme.Default(obj)
	if k := KindOf(obj); k != nil {
		k.DefaultNamespace(obj)
	}
	if pod, ok := obj.(*corev1.Pod); ok {
		// The scheduler tells pods apart by UID, which a snapshot written by hand lacks or repeats.
		pod.UID = UIDFor(pod)
		pod.Status.Phase = cmp.Or(pod.Status.Phase, corev1.PodRunning)
		ownMirrorPod(pod)
	}
	s.shrink(obj)
	s.Put(obj)
	s.Count(obj, 1)
}

// Count adds n objects of obj's size to what CheckSize checks.
func (s *Snapshot) Count(obj Object, n int) {
	s.bytes += int64(n) * int64(obj.(interface{ Size() int }).Size())
}

// CheckSize returns an error once the input is too large to simulate.
func (s *Snapshot) CheckSize() error {
	if s.bytes > maxBytes {
		return fmt.Errorf("the cluster's objects and the pods to place take more than the limit of %d MiB; give fewer or smaller ones", maxBytes>>20)
	}
	return nil
}

// Nodes returns the nodes, by name. They must only be read.
func (s *Snapshot) Nodes() []*corev1.Node {
	return All[*corev1.Node](s)
}

// Objects returns all objects. Those of one kind are in the order that an API server lists them.
func (s *Snapshot) Objects() (objects []Object) {
	for i := range kinds {
		objects = append(objects, s.sorted(kinds[i].goType())...)
	}
	return objects
}

// shrink drops what no plugin reads, so that a large cluster is never held whole.
func (s *Snapshot) shrink(obj Object) {
	obj.SetManagedFields(nil)
	if s.trimmer == nil {
		return
	}
	switch obj := obj.(type) {
	case *corev1.Pod:
		ready := podutil.GetPodReadyCondition(obj.Status)
		notReady := ready != nil && ready.Status != corev1.ConditionTrue
		s.trimmer.Pod(obj)
		if notReady {
			// A controller that the snapshot lacks gets its status from its pods.
			obj.Status.Conditions = append(obj.Status.Conditions, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse})
		}
	case *corev1.Node:
		s.trimmer.Node(obj)
	case *appsv1.ReplicaSet:
		s.trimmer.ReplicaSet(obj)
	}
}

// Put stores an object as it is.
func (s *Snapshot) Put(obj Object) {
	t := reflect.TypeOf(obj)
	if s.objects[t] == nil {
		s.objects[t] = ByName{}
	}
	s.objects[t][NameOf(obj)] = obj
	s.order.Delete(t)
}

// Has reports whether there is an object of obj's kind and name.
func (s *Snapshot) Has(obj Object) bool {
	return s.objects[reflect.TypeOf(obj)][NameOf(obj)] != nil
}

// Remove deletes the object of obj's kind and name.
func (s *Snapshot) Remove(obj Object) {
	delete(s.objects[reflect.TypeOf(obj)], NameOf(obj))
	s.order.Delete(reflect.TypeOf(obj))
}

// Clone returns a snapshot that can gain and lose objects without changing s.
func (s *Snapshot) Clone() *Snapshot {
	clone := *s
	clone.objects, clone.order = maps.Clone(s.objects), &sync.Map{}
	for t, byName := range clone.objects {
		clone.objects[t] = maps.Clone(byName)
	}
	return &clone
}

// sorted returns the objects of one type in the order that an API server lists them.
func (s *Snapshot) sorted(t reflect.Type) []Object {
	if objects, known := s.order.Load(t); known {
		return objects.([]Object)
	}
	objects := make([]Object, 0, len(s.objects[t]))
	for _, name := range slices.SortedFunc(maps.Keys(s.objects[t]), func(a, b types.NamespacedName) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	}) {
		objects = append(objects, s.objects[t][name])
	}
	s.order.Store(t, objects)
	return objects
}

// All returns the objects of one kind, sorted.
func All[T Object](s *Snapshot) []T {
	var typed []T
	for _, obj := range s.sorted(reflect.TypeFor[T]()) {
		typed = append(typed, obj.(T))
	}
	return typed
}

// Of returns the objects of one kind. They must only be read.
func Of[T Object](s *Snapshot) ByName {
	return s.objects[reflect.TypeFor[T]()]
}

// Find returns one object.
func Find[T Object](s *Snapshot, namespace, name string) (T, bool) {
	obj, ok := Of[T](s)[types.NamespacedName{Namespace: namespace, Name: name}].(T)
	return obj, ok
}

// IsListed reports whether every object of a kind is here, so that a missing one does not exist.
func IsListed[T Object](s *Snapshot) bool {
	return s.listed.Has(reflect.TypeFor[T]())
}

// FixFor says what to do about an object of type T that is not in s.
func FixFor[T Object](s *Snapshot) string {
	var obj T
	resource := KindOf(obj).Resource
	switch {
	case s.refused.Has(reflect.TypeFor[T]()):
		return "get permission to list " + resource
	case IsListed[T](s):
		return "add it to the files given with -f"
	default:
		return "add " + resource + " to the snapshot"
	}
}

// NameOf returns an object's key.
func NameOf(obj metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// ownMirrorPod gives a static pod the owner that a kubelet would, because trimming drops the annotation that marks it.
func ownMirrorPod(pod *corev1.Pod) {
	if metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey) && metav1.GetControllerOfNoCopy(pod) == nil {
		pod.OwnerReferences = append(pod.OwnerReferences, *metav1.NewControllerRef(&metav1.ObjectMeta{Name: pod.Spec.NodeName}, corev1.SchemeGroupVersion.WithKind("Node")))
	}
}

// UIDFor returns a UID that is the same in every run, and fit for a label's value.
func UIDFor(obj Object) types.UID {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%s", KindOf(obj).Resource, NameOf(obj)))
	return types.UID(fmt.Sprintf("%x", sum[:8]))
}
