package steps

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/test/fixture"
)

// NewNamespace returns the name of a namespace that is ready for pods.
func (c *Cluster) NewNamespace(ctx context.Context) string {
	GinkgoHelper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "e2e-"}}
	Expect(c.Client.Create(ctx, namespace)).To(Succeed())
	DeferCleanup(func(ctx context.Context) {
		// A namespace takes seconds to go. Only its pods would disturb the next spec.
		Expect(c.Client.Delete(ctx, namespace)).To(Succeed())
		Eventually(ctx, func(g Gomega) {
			g.Expect(c.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(namespace.Name), client.GracePeriodSeconds(0))).To(Succeed())
			g.Expect(c.ListPods(ctx, namespace.Name)).To(BeEmpty())
		}).Should(Succeed())
	})
	account := client.ObjectKey{Namespace: namespace.Name, Name: "default"}
	Eventually(ctx, func() error { return c.Client.Get(ctx, account, &corev1.ServiceAccount{}) }).Should(Succeed())
	return namespace.Name
}

// Create creates objects, and deletes them after the spec.
func (c *Cluster) Create(ctx context.Context, objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		Expect(c.Client.Create(ctx, object)).To(Succeed())
		DeferCleanup(func(ctx context.Context) error {
			return client.IgnoreNotFound(c.Client.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground)))
		})
	}
}

// AddNodes creates nodes in the order given, and waits until they are Ready.
func (c *Cluster) AddNodes(ctx context.Context, nodes ...*corev1.Node) {
	GinkgoHelper()
	for _, node := range nodes {
		c.Create(ctx, node)
	}
	for _, node := range nodes {
		Eventually(ctx, func() ([]corev1.NodeCondition, error) {
			err := c.Client.Get(ctx, client.ObjectKeyFromObject(node), node)
			return node.Status.Conditions, err
		}).Should(ContainElement(HaveField("Type", corev1.NodeReady)))
	}
}

// AddLikeNodes adds the nodes prefix-1 to prefix-count, and returns their names.
func (c *Cluster) AddLikeNodes(ctx context.Context, prefix string, count int, options ...fixture.NodeOption) []string {
	GinkgoHelper()
	nodes, names := make([]*corev1.Node, count), make([]string, count)
	for i := range count {
		names[i] = fmt.Sprintf("%s-%d", prefix, i+1)
		nodes[i] = fixture.Node(names[i], options...)
	}
	c.AddNodes(ctx, nodes...)
	return names
}

// Place creates a pod and returns the node that it is bound to.
func (c *Cluster) Place(ctx context.Context, pod *corev1.Pod) string {
	GinkgoHelper()
	Expect(c.Client.Create(ctx, pod)).To(Succeed())
	return c.AwaitBound(ctx, pod.Namespace, 1, client.MatchingFields{"metadata.name": pod.Name})[0].Spec.NodeName
}

// ListPods lists the selected pods of a namespace.
func (c *Cluster) ListPods(ctx context.Context, namespace string, options ...client.ListOption) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := c.Client.List(ctx, &pods, append(options, client.InNamespace(namespace))...)
	return pods.Items, err
}

// OfApp selects the pods of a fixture.Deployment.
func OfApp(name string) client.ListOption { return client.MatchingLabels{fixture.AppLabel: name} }

// AwaitBound waits until exactly count of the selected pods are bound, and returns those.
func (c *Cluster) AwaitBound(ctx context.Context, namespace string, count int, options ...client.ListOption) []corev1.Pod {
	GinkgoHelper()
	var bound []corev1.Pod
	Eventually(ctx, func(g Gomega) {
		pods, err := c.ListPods(ctx, namespace, options...)
		g.Expect(err).NotTo(HaveOccurred())
		bound = nil
		var example string
		for _, pod := range pods {
			if pod.Spec.NodeName != "" {
				bound = append(bound, pod)
			} else {
				example = fmt.Sprintf("%s is not: %q", pod.Name, WhyUnschedulable(&pod))
			}
		}
		if len(bound) != count {
			g.Expect(fmt.Errorf("%d of %d pods are bound, want %d; %s", len(bound), len(pods), count, example)).To(Succeed())
		}
	}).Should(Succeed())
	return bound
}

// AwaitUnschedulable waits until a scheduler has turned a pod away, and returns its message.
func (c *Cluster) AwaitUnschedulable(ctx context.Context, pod *corev1.Pod) string {
	GinkgoHelper()
	Eventually(ctx, func() (string, error) {
		if err := c.Client.Get(ctx, client.ObjectKeyFromObject(pod), pod); err != nil {
			return "", err
		}
		if pod.Spec.NodeName != "" {
			return "", StopTrying(fmt.Sprintf("%s was bound to %s", pod.Name, pod.Spec.NodeName))
		}
		return WhyUnschedulable(pod), nil
	}).ShouldNot(BeEmpty())
	return WhyUnschedulable(pod)
}

// WhyUnschedulable returns a scheduler's message about a pod that it has turned away, or "".
func WhyUnschedulable(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return condition.Message
		}
	}
	return ""
}

// PodsPerNode counts bound pods. Nodes without any are left out.
func PodsPerNode(pods []corev1.Pod) map[string]int {
	counts := map[string]int{}
	for _, pod := range pods {
		counts[pod.Spec.NodeName]++
	}
	return counts
}

// PodsPerZone counts bound pods. Zones without any are left out.
func (c *Cluster) PodsPerZone(ctx context.Context, pods []corev1.Pod) map[string]int {
	GinkgoHelper()
	counts := map[string]int{}
	for name, count := range PodsPerNode(pods) {
		var node corev1.Node
		Expect(c.Client.Get(ctx, client.ObjectKey{Name: name}, &node)).To(Succeed())
		counts[node.Labels[corev1.LabelTopologyZone]] += count
	}
	return counts
}

// Backdate has a namespace's pods say that they have run for an hour, which spares a spec the wait for a usage history.
func (c *Cluster) Backdate(ctx context.Context, namespace string, count int) {
	GinkgoHelper()
	started := metav1.NewTime(time.Now().Add(-time.Hour))
	Eventually(ctx, func(g Gomega) {
		pods, err := c.ListPods(ctx, namespace)
		g.Expect(pods, err).To(And(HaveLen(count), HaveEach(HaveField("Status.Phase", corev1.PodRunning))))
		for _, pod := range pods {
			pod.Status.StartTime, pod.Status.ContainerStatuses[0].State.Running.StartedAt = &started, started
			g.Expect(c.Client.Status().Update(ctx, &pod)).To(Succeed())
		}
	}).Should(Succeed())
}
