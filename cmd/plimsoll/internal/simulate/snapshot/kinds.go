package snapshot

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	// These register the API server's defaults and conversions.
	_ "k8s.io/kubernetes/pkg/apis/apps/install"
	_ "k8s.io/kubernetes/pkg/apis/batch/install"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	_ "k8s.io/kubernetes/pkg/apis/node/install"
	_ "k8s.io/kubernetes/pkg/apis/policy/install"
	_ "k8s.io/kubernetes/pkg/apis/scheduling/install"
	_ "k8s.io/kubernetes/pkg/apis/storage/install"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
)

// Kind is a kind of object that bears on where pods land.
type Kind struct {
	example      Object
	groupVersion schema.GroupVersion
	Resource     string
	namespaced   bool
	Role         Role
}

// Role says what a kind is to a simulation.
type Role int

const (
	// Essential kinds describe the cluster, and nothing can be simulated without them.
	Essential Role = iota
	// Supporting kinds describe the cluster, or come with the workloads.
	Supporting
	// Measured kinds describe the cluster, but are not served by its API server itself.
	Measured
	// Replicating kinds make pods. The cluster's own say what would replace a running pod.
	Replicating
	// Controlling kinds make pods too. The cluster's own are not needed.
	Controlling
)

// podGroups is the one resource that a cluster need not serve.
const podGroups = "podgroups"

var kinds = []Kind{
	{&corev1.Node{}, corev1.SchemeGroupVersion, "nodes", false, Essential},
	{&corev1.Pod{}, corev1.SchemeGroupVersion, "pods", true, Essential},
	{&corev1.Namespace{}, corev1.SchemeGroupVersion, "namespaces", false, Supporting},
	{&corev1.Service{}, corev1.SchemeGroupVersion, "services", true, Supporting},
	{&corev1.LimitRange{}, corev1.SchemeGroupVersion, "limitranges", true, Supporting},
	{&corev1.PersistentVolumeClaim{}, corev1.SchemeGroupVersion, "persistentvolumeclaims", true, Supporting},
	{&corev1.PersistentVolume{}, corev1.SchemeGroupVersion, "persistentvolumes", false, Supporting},
	{&storagev1.StorageClass{}, storagev1.SchemeGroupVersion, "storageclasses", false, Supporting},
	{&storagev1.CSINode{}, storagev1.SchemeGroupVersion, "csinodes", false, Supporting},
	{&storagev1.CSIDriver{}, storagev1.SchemeGroupVersion, "csidrivers", false, Supporting},
	{&storagev1.CSIStorageCapacity{}, storagev1.SchemeGroupVersion, "csistoragecapacities", true, Supporting},
	{&storagev1.VolumeAttachment{}, storagev1.SchemeGroupVersion, "volumeattachments", false, Supporting},
	{&schedulingv1.PriorityClass{}, schedulingv1.SchemeGroupVersion, "priorityclasses", false, Supporting},
	{&schedulingv1beta1.PodGroup{}, schedulingv1beta1.SchemeGroupVersion, podGroups, true, Supporting},
	{&policyv1.PodDisruptionBudget{}, policyv1.SchemeGroupVersion, "poddisruptionbudgets", true, Supporting},
	{&nodev1.RuntimeClass{}, nodev1.SchemeGroupVersion, "runtimeclasses", false, Supporting},
	{&metricsv1beta1.NodeMetrics{}, metricsv1beta1.SchemeGroupVersion, "nodes.metrics.k8s.io", false, Measured},
	{&metricsv1beta1.PodMetrics{}, metricsv1beta1.SchemeGroupVersion, "pods.metrics.k8s.io", true, Measured},
	{&appsv1.Deployment{}, appsv1.SchemeGroupVersion, "deployments", true, Controlling},
	{&appsv1.ReplicaSet{}, appsv1.SchemeGroupVersion, "replicasets", true, Replicating},
	{&appsv1.StatefulSet{}, appsv1.SchemeGroupVersion, "statefulsets", true, Replicating},
	{&corev1.ReplicationController{}, corev1.SchemeGroupVersion, "replicationcontrollers", true, Replicating},
	{&batchv1.Job{}, batchv1.SchemeGroupVersion, "jobs", true, Controlling},
	{&batchv1.CronJob{}, batchv1.SchemeGroupVersion, "cronjobs", true, Controlling},
}

// NewObject returns an empty object to decode a manifest into, or nil if
// objects of that kind and version do not affect a simulation.
func NewObject(source *manifest.Object) Object {
	gvk := schema.FromAPIVersionAndKind(source.APIVersion, source.Kind)
	if gvk.Group == metricsv1beta1.GroupName {
		gvk.Version = metricsv1beta1.SchemeGroupVersion.Version // Its versions are alike.
	}
	for i := range kinds {
		if kinds[i].GVK() == gvk {
			return kinds[i].example.DeepCopyObject().(Object)
		}
	}
	return nil
}

// CheckKind tells a typo, which would lose a workload or a node, from a kind that NewObject merely does not make.
func CheckKind(o *manifest.Object) error {
	gvk := schema.FromAPIVersionAndKind(o.APIVersion, o.Kind)
	group := strings.ToLower(gvk.Group)
	// Other schedulers have PodGroups of their own, in API groups with similar names.
	if i := slices.IndexFunc(kinds, func(k Kind) bool { return strings.EqualFold(k.GVK().Kind, o.Kind) && k.Resource != podGroups }); i >= 0 {
		switch right := kinds[i].GVK(); {
		case strings.Contains(group, ".") && !strings.Contains(group, ".k8s.") && levenshtein.ComputeDistance(group, right.Group) > 1:
			return nil // A custom resource's kind may have any name.
		case right.GroupVersion() != gvk.GroupVersion():
			return o.Problem("apiVersion", fmt.Sprintf("Kubernetes serves no %s in %q; write %s", right.Kind, o.APIVersion, right.GroupVersion()))
		default:
			return o.Problem("kind", fmt.Sprintf("%s has no kind %q; write %s", o.APIVersion, o.Kind, right.Kind))
		}
	}
	if !slices.Contains([]string{"v1", "apps/v1", "batch/v1"}, o.APIVersion) || scheme.Scheme.Recognizes(gvk) {
		return nil
	}
	return o.Problem("kind", fmt.Sprintf("%s has no kind %q; check its spelling and case, and the apiVersion", o.APIVersion, o.Kind))
}

// KindOf returns nil for an object that does not affect a simulation.
func KindOf(obj Object) *Kind {
	for i := range kinds {
		if kinds[i].goType() == reflect.TypeOf(obj) {
			return &kinds[i]
		}
	}
	return nil
}

// DefaultNamespace gives obj the namespace that kubectl would.
func (k *Kind) DefaultNamespace(obj Object) {
	switch {
	case !k.namespaced:
		obj.SetNamespace("")
	case obj.GetNamespace() == "":
		obj.SetNamespace(corev1.NamespaceDefault)
	}
}

func (k *Kind) goType() reflect.Type { return reflect.TypeOf(k.example) }

// GVK returns the kind with its group and version.
func (k *Kind) GVK() schema.GroupVersionKind {
	return k.groupVersion.WithKind(k.goType().Elem().Name())
}
