package guard

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/test/fixture"
)

func TestFindConflict(t *testing.T) {
	type options = []fixture.PodOption
	const gpu = "example.com/gpu"
	cpus := func(quantity string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(quantity)}
	}
	// running says what the kubelet has given a pod whose spec was resized.
	running := func(quantity string, conditions ...corev1.PodCondition) fixture.PodOption {
		return func(pod *corev1.Pod) {
			pod.Status.Conditions = conditions
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
				Name: "app", AllocatedResources: cpus(quantity), Resources: &corev1.ResourceRequirements{Requests: cpus(quantity)},
			}}
		}
	}
	infeasible := corev1.PodCondition{Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: corev1.PodReasonInfeasible}
	withInit := func(pod *corev1.Pod) {
		pod.Spec.InitContainers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: cpus("2")}}}
		pod.Spec.Overhead = cpus("500m")
	}
	// reportedWithOverhead has the status that a kubelet writes since Kubernetes 1.36.
	reportedWithOverhead := func(pod *corev1.Pod) {
		pod.Spec.Overhead = cpus("1")
		pod.Status.AllocatedResources, pod.Status.Resources = cpus("2"), &corev1.ResourceRequirements{Requests: cpus("2")}
	}
	podLevel := func(pod *corev1.Pod) { pod.Spec.Resources = &corev1.ResourceRequirements{Requests: cpus("3")} }
	udp := func(pod *corev1.Pod) { pod.Spec.Containers[0].Ports[0].Protocol = corev1.ProtocolUDP }
	web, avoidWeb := fixture.PodLabel("app", "web"), fixture.AntiAffinity("app", "web")
	term := func(change func(*corev1.PodAffinityTerm)) fixture.PodOption {
		return func(pod *corev1.Pod) {
			change(&pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0])
		}
	}
	elsewhere := func(pod *corev1.Pod) { pod.Namespace = "elsewhere" }
	selectElsewhere := term(func(term *corev1.PodAffinityTerm) {
		term.NamespaceSelector = &metav1.LabelSelector{MatchLabels: labelledByName("elsewhere")}
	})
	const ownTerm = "has a pod that matches this pod's required anti-affinity"

	for name, test := range map[string]struct {
		node       fixture.NodeOption
		other, pod options
		want       string
	}{
		"an exact fit": {other: options{cpu("3")}, pod: options{cpu("1")}},
		"cpu":          {other: options{cpu("3")}, pod: options{cpu("1001m")}, want: "has insufficient cpu"},
		"memory": {other: options{fixture.Request("memory", "10Gi")}, pod: options{fixture.Request("memory", "7Gi")},
			want: "has insufficient memory"},
		"ephemeral storage": {node: fixture.Capacity("ephemeral-storage", "1Gi"),
			other: options{fixture.Request("ephemeral-storage", "1Gi")}, pod: options{fixture.Request("ephemeral-storage", "1Mi")},
			want: "has insufficient ephemeral-storage"},
		"pod count": {node: fixture.Capacity("pods", "1"), want: "has insufficient pods"},
		"an extended resource": {node: fixture.Capacity(gpu, "1"), other: options{fixture.Request(gpu, "1")}, pod: options{fixture.Request(gpu, "1")},
			want: "has insufficient example.com/gpu"},
		"a resource that is not advertised":                            {pod: options{fixture.Request(gpu, "1")}},
		"a resource that a DRA driver has taken over":                  {node: fixture.Capacity(gpu, "0"), pod: options{fixture.Request(gpu, "1")}},
		"a resource that the pod does not request":                     {other: options{cpu("5")}},
		"an init container and overhead":                               {other: options{cpu("1501m")}, pod: options{cpu("1"), withInit}, want: "has insufficient cpu"},
		"an exact fit with an init container and overhead":             {other: options{cpu("1500m")}, pod: options{cpu("1"), withInit}},
		"an exact fit beside a pod whose status includes its overhead": {other: options{cpu("1"), reportedWithOverhead}, pod: options{cpu("2")}},
		"the overhead of such a pod":                                   {other: options{cpu("1"), reportedWithOverhead}, pod: options{cpu("2001m")}, want: "has insufficient cpu"},
		"pod-level requests":                                           {other: options{podLevel}, pod: options{cpu("2")}, want: "has insufficient cpu"},
		"a pod that has not shrunk yet": {other: options{cpu("1"), running("3")}, pod: options{cpu("2")},
			want: "has insufficient cpu"},
		"a pod that has not grown yet": {other: options{cpu("3"), running("1")}, pod: options{cpu("2")}, want: "has insufficient cpu"},
		"a resize that is infeasible":  {other: options{cpu("64"), running("1", infeasible)}, pod: options{cpu("2")}},

		"a host port":              {other: options{fixture.HostPort(80)}, pod: options{fixture.HostPort(80)}, want: "has host port 80/TCP in use"},
		"a port of other protocol": {other: options{fixture.HostPort(80), udp}, pod: options{fixture.HostPort(80)}},

		"the pod's anti-affinity":     {other: options{web}, pod: options{avoidWeb}, want: ownTerm},
		"another pod's anti-affinity": {other: options{avoidWeb}, pod: options{web}, want: "has a pod whose required anti-affinity matches this pod"},
		"a pod in another namespace":  {other: options{web, elsewhere}, pod: options{avoidWeb}},
		"a namespace selector":        {other: options{web, elsewhere}, pod: options{avoidWeb, selectElsewhere}, want: ownTerm},
		"anti-affinity by zone": {other: options{web},
			pod: options{avoidWeb, term(func(term *corev1.PodAffinityTerm) { term.TopologyKey = corev1.LabelTopologyZone })}},
		"a node without a hostname label": {node: func(node *corev1.Node) { node.Labels = nil }, other: options{web}, pod: options{avoidWeb}},
	} {
		t.Run(name, func(t *testing.T) {
			node := testNode.DeepCopy()
			if test.node != nil {
				test.node(node)
			}
			others := []*cachedPod{newCachedPod(newPod("other", test.other...))}
			var got string
			if c := findConflict(newCachedPod(newPod("pod", test.pod...)), newCachedNode(node), others, labelledByName); c != nil {
				got = c.message
			}
			if got != test.want {
				t.Errorf("the conflict is %q, want %q", got, test.want)
			}
		})
	}
}
