package guard

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"plimsoll.dev/plimsoll/test/fixture"
)

// testNode has 4 CPUs.
var testNode = fixture.Node("node")

var onNode = fixture.OnNode(testNode.Name)

func newPod(name string, options ...fixture.PodOption) *corev1.Pod {
	pod := fixture.Pod("team", name, "any", options...)
	pod.UID = types.UID(name)
	return pod
}

func cpu(quantity string) fixture.PodOption { return fixture.Request(corev1.ResourceCPU, quantity) }

func priority(value int32) fixture.PodOption {
	return func(pod *corev1.Pod) { pod.Spec.Priority = &value }
}

func nominated(pod *corev1.Pod) { pod.Status.NominatedNodeName = testNode.Name }

func withClaim(pod *corev1.Pod) {
	pod.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}}
}

func ownedBy(controller types.UID) fixture.PodOption {
	return func(pod *corev1.Pod) {
		pod.OwnerReferences = []metav1.OwnerReference{{UID: controller, Controller: new(true)}}
	}
}

func preempted(pod *corev1.Pod) {
	pod.DeletionTimestamp = new(metav1.NewTime(time.Now().Add(time.Hour)))
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: corev1.PodReasonPreemptionByScheduler}}
}

func labelledByName(namespace string) labels.Set {
	return labels.Set{corev1.LabelMetadataName: namespace}
}

func accountsWith(pods ...*corev1.Pod) *nodeAccounts {
	accounts := newNodeAccounts(labelledByName)
	for _, pod := range pods {
		accounts.update(newCachedPod(pod))
	}
	return accounts
}

func bindingOf(pod *corev1.Pod) binding {
	return binding{pod: newCachedPod(pod), node: newCachedNode(testNode)}
}

func expectReason(t *testing.T, got decision, want reason) {
	t.Helper()
	if got.reason != want {
		t.Fatalf("the decision is %+v, want reason %s", got, want)
	}
}

// newClaim returns a claim that is allocated the given devices, if any.
func newClaim(name, version string, devices ...resourcev1.DeviceRequestAllocationResult) *resourcev1.ResourceClaim {
	claim := &resourcev1.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name, UID: types.UID(name), ResourceVersion: version}}
	if len(devices) > 0 {
		claim.Status.Allocation = &resourcev1.AllocationResult{Devices: resourcev1.DeviceAllocationResult{Results: devices}}
	}
	return claim
}

func device(name string) resourcev1.DeviceRequestAllocationResult {
	return resourcev1.DeviceRequestAllocationResult{Driver: "gpu.example.com", Pool: "node", Device: name}
}
