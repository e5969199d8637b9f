// Package cost measures what Plimsoll and kube-scheduler spend on the same cluster and pods.
package cost

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

const (
	schedulerName = "measured"
	namespaces    = 20
	replicas      = 100
	// templates is how many workloads' new pods arrive in turn.
	templates = 10

	reservedTaint = "example.com/reserved"
)

var longAgo = metav1.NewTime(time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC))

// cluster makes the same objects anew at each call, so that no scheduler sees what another did to them.
type cluster struct {
	nodes, pods int
	// images, if set, is the number of workloads whose images the nodes have.
	images int
	// realistic gives pods all that a typical Deployment's have. Without it they have only what plugins read.
	realistic bool
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func seeded(kind, i int) *rand.Rand { return rand.New(rand.NewPCG(uint64(kind), uint64(i))) }

func (c cluster) isRealistic() bool { return c.realistic }

func (c cluster) workloads() int { return max(c.pods/replicas, templates) }

func nodeName(i int) string {
	return fmt.Sprintf("ip-10-0-%d-%d.eu-west-1.compute.internal", i/250, i%250)
}

func zoneName(i int) string { return fmt.Sprint("eu-west-1", string(rune('a'+i%3))) }

func coresOf(node int) int { return 16 << seeded(-1, node).IntN(3) }

func appName(workload int) string { return fmt.Sprint("app-", workload) }

func namespaceName(workload int) string { return fmt.Sprint("team-", workload%namespaces) }

func imageName(workload int) string {
	return fmt.Sprintf("registry.example.com/%s/%s:1.%d.0", namespaceName(workload), appName(workload), workload)
}

func digest(n int) string { return "sha256:" + strings.Repeat(fmt.Sprintf("%08x", n), 8) }

func resources(millicores, mebibytes int) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(int64(millicores), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(int64(mebibytes)<<20, resource.BinarySI),
	}
}

// node is one of three sizes, in one of three zones, with 15 images. One in 20 is tainted.
func (c cluster) node(i int) *corev1.Node {
	random, name, zone := seeded(1, i), nodeName(i), zoneName(i)
	cores := coresOf(i)
	capacity := resources(cores*1000, cores*4096)
	capacity[corev1.ResourcePods], capacity[corev1.ResourceEphemeralStorage] = resource.MustParse("110"), resource.MustParse("100Gi")
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, UID: types.UID(name), CreationTimestamp: longAgo,
			Labels: labels.Set{
				corev1.LabelHostname: name, corev1.LabelTopologyZone: zone, corev1.LabelTopologyRegion: "eu-west-1",
				corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64", corev1.LabelInstanceTypeStable: fmt.Sprint("general-", cores),
				"beta.kubernetes.io/os": "linux", "beta.kubernetes.io/arch": "amd64", "example.com/pool": fmt.Sprint("pool-", i%8),
			},
			Annotations: map[string]string{"node.alpha.kubernetes.io/ttl": "60", "volumes.kubernetes.io/controller-managed-attach-detach": "true"},
		},
		Status: corev1.NodeStatus{
			Capacity: capacity, Allocatable: capacity.DeepCopy(),
			Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: fmt.Sprintf("10.0.%d.%d", i/250, i%250)}, {Type: corev1.NodeHostName, Address: name}},
		},
	}
	if random.IntN(20) == 0 {
		node.Spec.Taints = []corev1.Taint{{Key: reservedTaint, Effect: corev1.TaintEffectNoSchedule}}
	}
	for _, kind := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: kind, Status: corev1.ConditionFalse, Reason: "KubeletHasNo" + string(kind)})
	}
	node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady"})
	for range 15 {
		workload := random.IntN(cmp.Or(c.images, c.workloads()))
		repository, _, _ := strings.Cut(imageName(workload), ":")
		node.Status.Images = append(node.Status.Images,
			corev1.ContainerImage{Names: []string{repository + "@" + digest(workload), imageName(workload)}, SizeBytes: int64(50+workload%400) << 20})
	}
	return node
}

func appLabels(workload int) labels.Set {
	return labels.Set{"app.kubernetes.io/name": appName(workload), "pod-template-hash": fmt.Sprintf("%08x", workload)}
}

func (c cluster) replicaSet(workload int) *appsv1.ReplicaSet {
	pod := c.pod(workload, "")
	return &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: appName(workload)},
		Spec: appsv1.ReplicaSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: appLabels(workload)},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations}, Spec: pod.Spec},
		},
	}
}

// pod returns a pending pod of a workload's ReplicaSet.
func (c cluster) pod(workload int, name string) *corev1.Pod {
	random := seeded(2, workload)
	millicores, mebibytes := 100*(1+random.IntN(10)), 128*(1+random.IntN(16))
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespaceName(workload), Name: name, UID: types.UID(name), CreationTimestamp: longAgo,
			Labels: labels.Merge(appLabels(workload), labels.Set{"app.kubernetes.io/version": "1.0", "team": namespaceName(workload)}),
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: "apps/v1", Kind: "ReplicaSet", Name: appName(workload), UID: types.UID(appName(workload)), Controller: new(true),
			}},
		},
		Spec: corev1.PodSpec{
			SchedulerName: schedulerName,
			Containers: []corev1.Container{{Name: "app", Image: imageName(workload), Resources: corev1.ResourceRequirements{
				Requests: resources(millicores, mebibytes), Limits: resources(2*millicores, mebibytes),
			}}},
		},
		Status: corev1.PodStatus{Phase: corev1.PodPending},
	}
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations,
			corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300))})
	}
	if c.realistic {
		fleshOut(pod, workload)
	}
	return pod
}

// running returns one of the pods that are there from the start, on a random node.
func (c cluster) running(i int) *corev1.Pod {
	pod := c.pod(i%c.workloads(), fmt.Sprint("running-", i))
	pod.Spec.NodeName = nodeName(seeded(3, i).IntN(c.nodes))
	return c.started(pod, i, longAgo)
}

// started replaces the pod's status with that of a running pod. i sets its address.
func (c cluster) started(pod *corev1.Pod, i int, at metav1.Time) *corev1.Pod {
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &at}
	if c.realistic {
		addKubeletStatus(pod, i, at)
	}
	return pod
}

func (c cluster) objects() []object {
	var objects []object
	for i := range namespaces {
		objects = append(objects, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespaceName(i)}})
	}
	for i := range c.workloads() {
		objects = append(objects, c.replicaSet(i))
	}
	for i := range c.nodes {
		objects = append(objects, c.node(i))
	}
	for i := range c.pods {
		objects = append(objects, c.running(i))
	}
	return objects
}
