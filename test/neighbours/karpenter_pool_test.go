package neighbours

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster/kubelet"
	"plimsoll.dev/plimsoll/test/fixture"
)

const (
	// window is the stabilization window. Five of them outlast several of Karpenter's rounds:
	// it looks for a node to remove every 10 seconds, and checks its choice again after 15.
	window = 15 * time.Second
	// karpenterTimeout is for anything that takes Karpenter or the rebalancer several rounds.
	karpenterTimeout = 8 * time.Minute
)

// nodePool has one instance type, with 3.9 allocatable CPUs. The annotation makes the stand-in kubelet report each node's load.
const nodePool = `
apiVersion: karpenter.kwok.sh/v1alpha1
kind: KWOKNodeClass
metadata: {name: default}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  disruption: %s
  template:
    metadata:
      annotations: {%s: "5"}
    spec:
      nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}
      requirements:
      - {key: node.kubernetes.io/instance-type, operator: In, values: [s-4x-amd64-linux]}
      - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
      - {key: topology.kubernetes.io/zone, operator: In, values: [%s]}
`

func startKarpenter(ctx context.Context) {
	GinkgoHelper()
	source := moduleDir(ctx, "karpenter", "sigs.k8s.io/karpenter")
	for _, crds := range []string{"pkg/apis/crds", "kwok/apis/crds"} {
		local.MustKubectl("apply", "--server-side", "--filename", filepath.Join(source, crds))
	}
	local.MustKubectl("wait", "--for=condition=Established", "customresourcedefinitions", "--all")
	startProgram(ctx, "karpenter", nil, "--disable-leader-election")
}

// pool is a NodePool, and a namespace whose pods run on it.
type pool struct {
	namespace string
	zones     []string
}

// newPool returns a pool that removes no node until setDisruption.
func newPool(ctx context.Context, zones ...string) *pool {
	GinkgoHelper()
	p := &pool{zones: zones}
	// This runs after the namespace's pods have gone.
	DeferCleanup(func(ctx context.Context) {
		local.MustKubectl("delete", "nodepools,nodeclaims", "--all", "--timeout=3m")
		Eventually(ctx, p.nodes).Should(BeEmpty())
	})
	p.namespace = local.NewNamespace(ctx)
	p.setDisruption("{consolidateAfter: Never}")
	return p
}

// setDisruption sets the NodePool's spec.disruption, in YAML.
func (p *pool) setDisruption(disruption string) {
	GinkgoHelper()
	local.SubmitYAML(fmt.Sprintf(nodePool, disruption, kubelet.LoadAnnotation, strings.Join(p.zones, ", ")))
}

func (p *pool) nodes(ctx context.Context) (names []string, _ error) {
	var list corev1.NodeList
	err := local.Client.List(ctx, &list, client.HasLabels{"karpenter.sh/nodepool"})
	for _, node := range list.Items {
		names = append(names, node.Name)
	}
	return names, err
}

// addNodes has Karpenter launch nodes, and returns their names. The pods that made it do so are gone.
func (p *pool) addNodes(ctx context.Context, count int) []string {
	GinkgoHelper()
	ballast := fixture.Deployment(p.namespace, "ballast", "", int32(count), fixture.Request("cpu", "3"))
	local.Create(ctx, ballast)
	var nodes []string
	for _, pod := range local.AwaitBound(ctx, p.namespace, count) {
		nodes = append(nodes, pod.Spec.NodeName)
	}
	Expect(local.Client.Delete(ctx, ballast)).To(Succeed())
	Eventually(ctx, local.ListPods).WithArguments(p.namespace).Should(BeEmpty())
	return nodes
}

// deploy creates a Deployment with one pod for each entry of nodes. The profile must not be running yet.
func (p *pool) deploy(ctx context.Context, app, request, usage string, nodes ...string) {
	GinkgoHelper()
	local.Create(ctx, fixture.Deployment(p.namespace, app, karpenterProfile, int32(len(nodes)),
		fixture.Request("cpu", request), fixture.Request("memory", "256Mi"), fixture.Uses(usage, "256Mi")))
	var pods []corev1.Pod
	Eventually(ctx, func() (_ []corev1.Pod, err error) {
		pods, err = local.ListPods(ctx, p.namespace, client.MatchingLabels{fixture.AppLabel: app})
		return pods, err
	}).Should(HaveLen(len(nodes)))
	for i, pod := range pods {
		binding := &corev1.Binding{Target: corev1.ObjectReference{Kind: "Node", Name: nodes[i]}}
		binding.Name = pod.Name
		Expect(local.Client.SubResource("binding").Create(ctx, &pod, binding)).To(Succeed())
	}
}

// placement is the pool's nodes and pods. Any eviction, and any node that comes or goes, changes it.
type placement struct {
	// Nodes has the CPU that each node's pods use, in millicores.
	Nodes map[string]int64
	// Pods has each pod's node, or "" if the pod is Pending.
	Pods map[string]string
}

func (p *pool) placement(ctx context.Context) placement {
	GinkgoHelper()
	now := placement{map[string]int64{}, map[string]string{}}
	nodes, err := p.nodes(ctx)
	Expect(err).NotTo(HaveOccurred())
	for _, node := range nodes {
		now.Nodes[node] = 0
	}
	pods, err := local.ListPods(ctx, p.namespace)
	Expect(err).NotTo(HaveOccurred())
	for _, pod := range pods {
		if now.Pods[pod.Name] = pod.Spec.NodeName; pod.Spec.NodeName != "" {
			usage := resource.MustParse(pod.Annotations[kubelet.CPUAnnotation])
			now.Nodes[pod.Spec.NodeName] += usage.MilliValue()
		}
	}
	return now
}

// awaitRest waits until no pod and no node has come or gone for five stabilization windows. No pod may then be Pending.
func (p *pool) awaitRest(ctx context.Context) (last placement) {
	GinkgoHelper()
	var since time.Time
	Eventually(ctx, func() time.Duration {
		if now := p.placement(ctx); since.IsZero() || !maps.Equal(now.Nodes, last.Nodes) || !maps.Equal(now.Pods, last.Pods) {
			last, since = now, time.Now()
			GinkgoWriter.Println(since.Format(time.TimeOnly), "millicores in use on each node:", slices.Sorted(maps.Values(now.Nodes)))
		}
		return time.Since(since)
	}).WithTimeout(karpenterTimeout).WithPolling(time.Second).Should(BeNumerically(">", 5*window), "the time since the last change")
	Expect(last.Pods).NotTo(ContainElement(""), "the pods' nodes")
	evicted := p.evictions(ctx)
	AddReportEntry("At rest", fmt.Sprintf("%d pods on %d nodes, which use %v millicores, after %d evictions by Plimsoll and %d by Karpenter",
		len(last.Pods), len(last.Nodes), slices.Sorted(maps.Values(last.Nodes)), evicted.byPlimsoll, evicted.byKarpenter))
	return last
}

type evictions struct{ byPlimsoll, byKarpenter int }

// evictions counts the events that each program records for an eviction.
func (p *pool) evictions(ctx context.Context) (count evictions) {
	GinkgoHelper()
	var events corev1.EventList
	Expect(local.Client.List(ctx, &events, client.InNamespace(p.namespace))).To(Succeed())
	for _, event := range events.Items {
		switch event.Reason {
		case v1alpha1.ReasonRebalanced:
			count.byPlimsoll++
		case "Evicted":
			count.byKarpenter++
		}
	}
	return count
}
