package apiserver

import (
	"cmp"
	"context"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	serviceapi "k8s.io/kubernetes/pkg/api/service"
	"k8s.io/kubernetes/pkg/apis/core"
	corevalidation "k8s.io/kubernetes/pkg/apis/core/validation"
	deploymentregistry "k8s.io/kubernetes/pkg/registry/apps/deployment"
	"k8s.io/kubernetes/pkg/registry/apps/replicaset"
	"k8s.io/kubernetes/pkg/registry/apps/statefulset"
	"k8s.io/kubernetes/pkg/registry/batch/cronjob"
	"k8s.io/kubernetes/pkg/registry/batch/job"
	"k8s.io/kubernetes/pkg/registry/core/limitrange"
	"k8s.io/kubernetes/pkg/registry/core/namespace"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolume"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolumeclaim"
	podregistry "k8s.io/kubernetes/pkg/registry/core/pod"
	"k8s.io/kubernetes/pkg/registry/core/replicationcontroller"
	"k8s.io/kubernetes/pkg/registry/node/runtimeclass"
	"k8s.io/kubernetes/pkg/registry/policy/poddisruptionbudget"
	podgroupregistry "k8s.io/kubernetes/pkg/registry/scheduling/podgroup"
	"k8s.io/kubernetes/pkg/registry/scheduling/priorityclass"
	"k8s.io/kubernetes/pkg/registry/storage/csidriver"
	"k8s.io/kubernetes/pkg/registry/storage/csinode"
	"k8s.io/kubernetes/pkg/registry/storage/csistoragecapacity"
	"k8s.io/kubernetes/pkg/registry/storage/storageclass"
	"k8s.io/kubernetes/pkg/registry/storage/volumeattachment"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
)

// strategyFor returns how the API server creates a pod, a controller of pods or a supporting object.
func strategyFor(obj snapshot.Object) rest.RESTCreateStrategy {
	return strategies[reflect.TypeOf(obj)]
}

var strategies = map[reflect.Type]rest.RESTCreateStrategy{
	reflect.TypeFor[*corev1.Pod]():                   podregistry.Strategy,
	reflect.TypeFor[*appsv1.Deployment]():            deploymentregistry.Strategy,
	reflect.TypeFor[*appsv1.ReplicaSet]():            replicaset.Strategy,
	reflect.TypeFor[*appsv1.StatefulSet]():           statefulset.Strategy,
	reflect.TypeFor[*batchv1.Job]():                  job.Strategy,
	reflect.TypeFor[*batchv1.CronJob]():              cronjob.Strategy,
	reflect.TypeFor[*corev1.ReplicationController](): replicationcontroller.Strategy,
	reflect.TypeFor[*policyv1.PodDisruptionBudget](): poddisruptionbudget.Strategy,
	reflect.TypeFor[*corev1.Namespace]():             namespace.Strategy,
	reflect.TypeFor[*corev1.Service]():               serviceStrategy{limitrange.Strategy},
	reflect.TypeFor[*corev1.LimitRange]():            limitrange.Strategy,
	reflect.TypeFor[*corev1.PersistentVolumeClaim](): persistentvolumeclaim.Strategy,
	reflect.TypeFor[*corev1.PersistentVolume]():      persistentvolume.Strategy,
	reflect.TypeFor[*storagev1.StorageClass]():       storageclass.Strategy,
	reflect.TypeFor[*storagev1.CSINode]():            csinode.Strategy,
	reflect.TypeFor[*storagev1.CSIDriver]():          csidriver.Strategy,
	reflect.TypeFor[*storagev1.CSIStorageCapacity](): csistoragecapacity.Strategy,
	reflect.TypeFor[*storagev1.VolumeAttachment]():   volumeattachment.Strategy,
	reflect.TypeFor[*schedulingv1.PriorityClass]():   priorityclass.Strategy,
	reflect.TypeFor[*schedulingv1beta1.PodGroup]():   podgroupregistry.NewStrategy(),
	reflect.TypeFor[*nodev1.RuntimeClass]():          runtimeclass.Strategy,
}

// serviceStrategy stands in for upstream's, which relies on allocators and brings a proxy with it.
// It embeds that of any namespaced kind.
type serviceStrategy struct{ rest.RESTCreateStrategy }

// PrepareForCreate fills in what the allocators do before a Service is validated.
func (serviceStrategy) PrepareForCreate(_ context.Context, obj runtime.Object) {
	service := obj.(*core.Service)
	service.Status = core.ServiceStatus{}
	if spec := &service.Spec; spec.ClusterIP != "" && len(spec.ClusterIPs) == 0 {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	if serviceapi.NeedsHealthCheck(service) {
		const anyNodePort = 30000
		service.Spec.HealthCheckNodePort = cmp.Or(service.Spec.HealthCheckNodePort, anyNodePort)
	}
}

func (serviceStrategy) Validate(_ context.Context, obj runtime.Object) field.ErrorList {
	return corevalidation.ValidateServiceCreate(obj.(*core.Service))
}
