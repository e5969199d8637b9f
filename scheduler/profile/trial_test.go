package profile

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/component-helpers/storage/volume"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
)

// trial is upstream's whole scheduler, run in process on two small nodes.
type trial struct {
	client *fake.Clientset
	sched  *assemble.Scheduler
	// outcomes has nil for each pod that was bound or that won a node by preemption.
	outcomes chan error
}

func startTrial(ctx context.Context, r *Resolved) (*trial, error) {
	t := &trial{client: fake.NewSimpleClientset(trialCluster()...), outcomes: make(chan error, 1)}
	t.client.PrependReactor("create", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
		if action.GetSubresource() == "binding" {
			t.outcomes <- nil
			return true, nil, nil
		}
		return false, nil, nil
	})
	t.client.PrependReactor("update", "persistentvolumes", t.completeVolumeBinding)

	var err error
	if t.sched, err = assemble.New(ctx, t.client, r.Effective.DeepCopy(), assemble.Options{Registry: r.registry}); err != nil {
		return nil, err
	}
	t.sched.FailureHandler = func(_ context.Context, _ framework.Framework, _ *framework.QueuedPodInfo, status *fwk.Status, nominated *fwk.NominatingInfo, _ time.Time) {
		if nominated != nil && nominated.NominatedNodeName != "" {
			t.outcomes <- nil
		} else {
			t.outcomes <- errors.New(status.Message())
		}
	}
	return t, t.sched.StartInformers(ctx)
}

// completeVolumeBinding plays the volume controller: once the scheduler has chosen the volume, its claim is bound.
func (t *trial) completeVolumeBinding(clienttesting.Action) (bool, runtime.Object, error) {
	claim := trialVolumeClaim()
	claim.ResourceVersion, claim.Spec.VolumeName = "2", "disk"
	claim.Annotations = map[string]string{volume.AnnBindCompleted: "yes"}
	return false, nil, t.client.Tracker().Update(corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims"), claim, claim.Namespace)
}

func (t *trial) schedule(ctx context.Context, pod *corev1.Pod) error {
	if err := t.client.Tracker().Add(pod); err != nil {
		return err
	}
	t.sched.ScheduleOne(ctx)
	if err := <-t.outcomes; err != nil {
		return fmt.Errorf("pod %s: %w", pod.Name, err)
	}
	return nil
}

func trialMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: "default", UID: types.UID(name), ResourceVersion: "1", Labels: map[string]string{"app": name}}
}

func trialPod(name, cpu string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: trialMeta(name), Spec: corev1.PodSpec{
		SchedulerName: "test",
		Containers: []corev1.Container{{
			Name:      "main",
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}},
		}},
	}}
}

func trialVolumeClaim() *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: trialMeta("data"), Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: new("local")}}
}

// trialCluster has two half-full nodes, and a volume and a device with a claim for each.
func trialCluster() []runtime.Object {
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name, ResourceVersion: "1"} }
	objects := []runtime.Object{
		&storagev1.StorageClass{ObjectMeta: named("local"), VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer)},
		&corev1.PersistentVolume{
			ObjectMeta: named("disk"),
			Spec:       corev1.PersistentVolumeSpec{StorageClassName: "local"},
			Status:     corev1.PersistentVolumeStatus{Phase: corev1.VolumeAvailable},
		},
		trialVolumeClaim(),
		&resourcev1.DeviceClass{ObjectMeta: named("gpu")},
		&resourcev1.ResourceSlice{ObjectMeta: named("gpus"), Spec: resourcev1.ResourceSliceSpec{
			Driver: "gpu.example.com", AllNodes: new(true),
			Pool:    resourcev1.ResourcePool{Name: "all", ResourceSliceCount: 1},
			Devices: []resourcev1.Device{{Name: "gpu-0"}},
		}},
		&resourcev1.ResourceClaim{ObjectMeta: trialMeta("gpu"), Spec: resourcev1.ResourceClaimSpec{Devices: resourcev1.DeviceClaim{
			Requests: []resourcev1.DeviceRequest{{Name: "gpu", Exactly: &resourcev1.ExactDeviceRequest{
				DeviceClassName: "gpu", AllocationMode: resourcev1.DeviceAllocationModeExactCount, Count: 1,
			}}},
		}}},
	}
	for _, name := range []string{"a", "b"} {
		size := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourcePods: resource.MustParse("110")}
		node := &corev1.Node{ObjectMeta: named(name), Status: corev1.NodeStatus{Capacity: size, Allocatable: size}}
		node.Labels = map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: name}
		tenant := trialPod("tenant-"+name, "2")
		tenant.Spec.NodeName = name
		objects = append(objects, node, tenant)
	}
	return objects
}
