package e2e

import (
	"context"
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster/kubelet"
	"plimsoll.dev/plimsoll/test/fixture"
)

const (
	// mover is the profile of most specs.
	mover = "mover"
	// harbor is a node that always stays in use, so that pods have somewhere to go.
	harbor = "harbor"
)

// moverSpec packs by requests, which needs no metrics, and lets replicas share a node. The argument has further fields of spec.rebalancing.
func moverSpec(fields string) string {
	return fmt.Sprintf(`
  pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]
  topologySpread: {defaultConstraints: []}
  deployment: {replicas: 1}
  rebalancing: {%s, maxNodes: 100%%, %s}`, shortWindow, fields)
}

// layout puts a namespace's pods on chosen nodes before their profile exists.
// Each workload is confined to its own nodes, so the cases in a spec do not affect each other.
type layout struct {
	*evictionObserver
	namespace string
	// nodes has a node for each pod that is still to be bound, by workload.
	nodes map[string][]string
}

func newLayout(ctx context.Context) *layout {
	GinkgoHelper()
	namespace := newNamespace(ctx)
	return &layout{observeEvictions(ctx, namespace), namespace, map[string][]string{}}
}

// addAnchoredNode adds a node with a pod that has no controller, and so is never emptied.
func (l *layout) addAnchoredNode(ctx context.Context, name string) {
	GinkgoHelper()
	create(ctx, fixture.Node(name), fixture.Pod(l.namespace, "anchor-"+name, corev1.DefaultSchedulerName, fixture.OnNode(name)))
}

// deployment returns a Deployment with a replica for each mention of a node. The caller creates it, or a controller like it.
func (l *layout) deployment(app string, nodes []string, options ...fixture.PodOption) *appsv1.Deployment {
	l.nodes[app] = nodes
	l.expectWorkload(app, len(nodes))
	return fixture.Deployment(l.namespace, app, mover, int32(len(nodes)), append([]fixture.PodOption{confinedTo(nodes...)}, options...)...)
}

// addMovable adds a node, and a Deployment of the same name with one pod there and one on the harbor.
func (l *layout) addMovable(ctx context.Context, name string, options ...fixture.NodeOption) {
	GinkgoHelper()
	create(ctx, fixture.Node(name, options...), l.deployment(name, []string{name, harbor}))
}

func (l *layout) addBudget(ctx context.Context, minAvailable int, selector labels.Set) {
	GinkgoHelper()
	l.expectAtLeast(minAvailable, selector)
	create(ctx, &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: l.namespace, GenerateName: "budget-"},
		Spec:       policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt(minAvailable)), Selector: &metav1.LabelSelector{MatchLabels: selector}},
	})
}

// bindAll binds the pods, and waits until they run. These pods start at once, however long their replacements take.
func (l *layout) bindAll(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		pods, err := listPods(ctx, l.namespace)
		g.Expect(err).NotTo(HaveOccurred())
		for _, pod := range pods {
			if app := pod.Labels[fixture.AppLabel]; pod.Spec.NodeName == "" && len(l.nodes[app]) > 0 {
				g.Expect(local.Clientset.CoreV1().Pods(l.namespace).Bind(ctx, &corev1.Binding{
					ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Annotations: map[string]string{kubelet.StartupAnnotation: "0s"}},
					Target:     corev1.ObjectReference{Kind: "Node", Name: l.nodes[app][0]},
				}, metav1.CreateOptions{})).To(Succeed())
				l.nodes[app] = l.nodes[app][1:]
			}
		}
		g.Expect(l.nodes).To(HaveEach(BeEmpty()), "nodes that still wait for a pod")
		for _, pod := range pods {
			g.Expect(pod.Status.Phase).To(Equal(corev1.PodRunning), pod.Name)
		}
	}).Should(Succeed())
}

// awaitOn waits until a workload's pods run on these nodes, one for each mention.
func (l *layout) awaitOn(ctx context.Context, app string, nodes ...string) {
	GinkgoHelper()
	Eventually(ctx, func() (running []string, _ error) {
		pods, err := listPods(ctx, l.namespace, ofApp(app), client.MatchingFields{"status.phase": string(corev1.PodRunning)})
		for _, pod := range pods {
			running = append(running, pod.Spec.NodeName)
		}
		return running, err
	}).Should(ConsistOf(nodes), "the nodes of %s", app)
}

// endTermination removes the evicted pod that is slow to exit. Its StatefulSet creates the replacement only then.
func (l *layout) endTermination(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		pods, err := listPods(ctx, l.namespace)
		g.Expect(slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return pod.DeletionTimestamp == nil }), err).To(HaveLen(1))
		g.Expect(local.Client.Delete(ctx, &pods[0], client.GracePeriodSeconds(0))).To(Succeed())
	}).Should(Succeed())
}

func (l *layout) kubectl(args ...string) string {
	GinkgoHelper()
	return kubectl(append(args, "--namespace", l.namespace)...)
}

// route labels the namespace, and waits until admission follows. The default scheduler's name removes the label.
func (l *layout) route(ctx context.Context, scheduler string) {
	GinkgoHelper()
	label := v1alpha1.ProfileLabel + "=" + scheduler
	if scheduler == corev1.DefaultSchedulerName {
		label = v1alpha1.ProfileLabel + "-"
	}
	kubectl("label", "--overwrite", "namespace", l.namespace, label)
	Eventually(ctx, func() (string, error) {
		probe := fixture.Pod(l.namespace, "probe", "")
		err := local.Client.Create(ctx, probe, client.DryRunAll)
		return probe.Spec.SchedulerName, err
	}).Should(Equal(scheduler))
}

func confinedTo(nodes ...string) fixture.PodOption {
	return func(pod *corev1.Pod) {
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
				{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: nodes},
			}}},
		}}}
	}
}

func scheduledBy(name string) fixture.PodOption {
	return func(pod *corev1.Pod) { pod.Spec.SchedulerName = name }
}

func profileStatus(ctx context.Context, name string) v1alpha1.SchedulerProfileStatus {
	GinkgoHelper()
	return fetched(ctx, &v1alpha1.SchedulerProfile{ObjectMeta: metav1.ObjectMeta{Name: name}}).Status
}

// awaitRebalancing waits until a field of status.rebalancing matches.
func awaitRebalancing(ctx context.Context, profile, field string, expected any) {
	GinkgoHelper()
	Eventually(ctx, func() *v1alpha1.RebalancingStatus { return profileStatus(ctx, profile).Rebalancing }).Should(And(Not(BeNil()), HaveField(field, expected)))
}

// patchRebalancing merges a value, in YAML, into spec.rebalancing.
func patchRebalancing(profile, value string) {
	GinkgoHelper()
	kubectl("patch", "schedulerprofile", profile, "--type=merge", "--patch", "spec: {rebalancing: "+value+"}")
}
