package e2e

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/test/fixture"
)

const (
	// A burst has three pods of each scheduler.
	burstSize = 9
	// The number of those pods that fit in a cluster.
	capacityy, full = 12, 6
)

// limit is something that lets a node take only perNode pods of a burst.
type limit struct {
	name    string
	perNode int
	node    []fixture.NodeOption
	pod     []fixture.PodOption
	// rejection is the kubelet's reason, if the kubelet checks this limit.
	rejection string
	// refusal is part of the guard's message.
	refusal string
}

var limits = []limit{
	{name: "cpu", perNode: 2, pod: []fixture.PodOption{fixture.Request("cpu", "2")},
		rejection: "OutOfcpu", refusal: "has insufficient cpu"},
	{name: "memory", perNode: 2, pod: []fixture.PodOption{fixture.Request("memory", "8Gi")},
		rejection: "OutOfmemory", refusal: "has insufficient memory"},
	{name: "pods", perNode: 2, node: []fixture.NodeOption{fixture.Capacity("pods", "2")},
		rejection: "OutOfpods", refusal: "has insufficient pods"},
	{name: "gpu", perNode: 2, node: []fixture.NodeOption{fixture.Capacity("example.com/gpu", "2")}, pod: []fixture.PodOption{fixture.Limit("example.com/gpu", "1")},
		rejection: "OutOfexample.com/gpu", refusal: "has insufficient example.com/gpu"},
	{name: "port", perNode: 1, pod: []fixture.PodOption{fixture.HostPort(8080)},
		rejection: "NodePorts", refusal: "has host port 8080/TCP in use"},
	{name: "anti-affinity", perNode: 1, pod: []fixture.PodOption{fixture.PodLabel("app", "web"), fixture.AntiAffinity("app", "web")},
		refusal: "has a pod that matches this pod's required anti-affinity"},
}

// startBursts has the three schedulers race for the same node, once for each limit. It returns each burst's namespace.
func startBursts(ctx context.Context, capacity int) []string {
	GinkgoHelper()
	var namespaces []string
	for _, l := range limits {
		namespaces = append(namespaces, newNamespace(ctx))
		addLikeNodes(ctx, l.name, capacity/l.perNode, append(l.node, fixture.NodeLabel("limit", l.name))...)
	}
	forceRace(ctx, bindings, burstSize, namespaces...)
	for i, l := range limits {
		options := append([]fixture.PodOption{fixture.NodeSelector("limit", l.name), preferNode(l.name + "-1")}, l.pod...)
		for n := range burstSize {
			Expect(local.Client.Create(ctx, fixture.Pod(namespaces[i], fmt.Sprint("pod-", n), threeSchedulers[n%3], options...))).To(Succeed())
		}
	}
	return namespaces
}

func preferNode(name string) fixture.PodOption {
	return func(pod *corev1.Pod) {
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 100, Preference: corev1.NodeSelectorTerm{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{name}}},
			}}},
		}}
	}
}

func unguardedBurstSpecs() {
	DescribeTable("bursts overcommit", func(ctx context.Context, capacity int) {
		for i, namespace := range startBursts(ctx, capacity) {
			l := limits[i]
			By(l.name)
			Expect(podsPerNode(awaitBound(ctx, namespace, burstSize))).To(ContainElement(BeNumerically(">", l.perNode)))
			if l.rejection != "" {
				Expect(awaitAdmission(ctx, namespace, burstSize)).To(HaveEach(l.rejection))
			}
		}
	}, Entry("a capacityy cluster", capacityy), Entry("a full cluster", full))
}

func guardedBurstSpecs() {
	DescribeTable("bursts fit", func(ctx context.Context, capacity int) {
		namespaces := startBursts(ctx, capacity)
		for i, namespace := range namespaces {
			l, fitting := limits[i], min(capacity, burstSize)
			By(l.name)
			// Once the rest are unschedulable, no binding is still to come.
			Eventually(ctx, listPods).WithArguments(namespace, client.MatchingFields{"spec.nodeName": ""}).Should(
				WithTransform(whyPending, And(HaveLen(burstSize-fitting), Not(ContainElement(Not(HavePrefix("0/")))))))
			Expect(awaitAdmission(ctx, namespace, fitting)).To(BeEmpty())
			Expect(podsPerNode(awaitBound(ctx, namespace, fitting))).To(HaveEach(BeNumerically("<=", l.perNode)))
			Eventually(ctx, eventMessages).WithArguments(namespace, "FailedScheduling").Should(ContainElement(HaveSuffix(
				`admission webhook "binding-guard.plimsoll.dev" denied the request: node %s-1 %s; the scheduler will try again`, l.name, l.refusal)))
		}
		for _, reason := range []string{"InsufficientResources", "HostPortInUse", "AntiAffinity"} {
			Expect(guardCount(ctx, "plimsoll_guard_refused_total", reason)).To(BeNumerically(">", 0), reason)
		}
	}, Entry("a capacityy cluster", capacityy), Entry("a full cluster", full))

	It("a dry run reserves nothing, and the older bindings resource is checked", func(ctx context.Context) {
		node, namespace := addLikeNodes(ctx, "by-hand", 1)[0], newNamespace(ctx)
		for _, name := range []string{"tried", "first", "second"} {
			create(ctx, fixture.Pod(namespace, name, "no-scheduler", fixture.Request("cpu", "3")))
		}
		Expect(bind(ctx, namespace, "tried", node, "All")).To(Succeed())
		Expect(bind(ctx, namespace, "first", node)).To(Succeed())

		second := &corev1.Binding{Target: corev1.ObjectReference{Kind: "Node", Name: node}}
		second.Name = "second"
		Expect(local.Clientset.CoreV1().RESTClient().Post().Namespace(namespace).Resource("bindings").Body(second).Do(ctx).Error()).
			To(MatchError(ContainSubstring("node by-hand-1 has insufficient cpu")))
	})
}

func whyPending(pods []corev1.Pod) []string {
	messages := []string{}
	for i := range pods {
		messages = append(messages, whyUnschedulable(&pods[i]))
	}
	return messages
}
