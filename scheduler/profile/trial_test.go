package profile

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/component-helpers/storage/volume"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
	"plimsoll.dev/plimsoll/scheduler/internal/schedulertest"
	"plimsoll.dev/plimsoll/test/fakeapi"
	"plimsoll.dev/plimsoll/test/fixture"
)

// trial is upstream's whole scheduler, run in process on two small nodes.
type trial struct {
	client *fake.Clientset
	sched  *schedulertest.Scheduler
	// outcomes has nil for each pod that was bound or that won a node by preemption.
	outcomes chan error
}

func startTrial(ctx context.Context, r *Resolved) (*trial, error) {
	t := &trial{client: fakeapi.New(trialCluster()...), outcomes: make(chan error, 1)}
	fakeapi.OnBinding(t.client, func(*corev1.Binding) error {
		t.outcomes <- nil
		return nil
	})
	t.client.PrependReactor("update", "persistentvolumes", t.completeVolumeBinding)

	var err error
	if t.sched, err = schedulertest.Start(ctx, assemble.New, t.client, r.Effective.DeepCopy(), assemble.Options{Registry: r.registry}); err != nil {
		return nil, err
	}
	t.sched.FailureHandler = func(_ context.Context, _ framework.Framework, _ *framework.QueuedPodInfo, status *fwk.Status, nominated *fwk.NominatingInfo, _ time.Time) {
		if nominated != nil && nominated.NominatedNodeName != "" {
			t.outcomes <- nil
		} else {
			t.outcomes <- errors.New(status.Message())
		}
	}
	return t, nil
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
	pod := fixture.Pod("default", name, "test", fixture.Request(corev1.ResourceCPU, cpu))
	pod.ObjectMeta = trialMeta(name)
	return pod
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
		node := fixture.Node(name, fixture.Zone(name))
		tenant := trialPod("tenant-"+name, "2")
		tenant.Spec.NodeName = name
		objects = append(objects, node, tenant)
	}
	return objects
}
