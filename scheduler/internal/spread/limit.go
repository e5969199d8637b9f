package spread

import (
	"iter"
	"math"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/helper"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/internal/featuregates"
)

// limit is a constraint as it stands for one pod: the most pods that a domain should hold.
type limit struct {
	// topologyKey is empty if each node is a domain.
	topologyKey string
	// pods counts the pods that each domain holds now.
	pods    map[string]int
	maxPods int
	// emptiest is the domain with the fewest pods, unless several have that number.
	emptiest *string
	// anyCrowded is true if some domain holds more than maxPods.
	anyCrowded bool
}

func (l *limit) domainOf(node *corev1.Node) (string, bool) {
	if l.topologyKey == "" {
		return node.Name, true
	}
	domain, ok := node.Labels[l.topologyKey]
	return domain, ok
}

// excess is how far one more pod would take the node's domain over the limit.
// A node outside every domain comes last, as it does in upstream's score.
func (l *limit) excess(node *corev1.Node) int {
	domain, ok := l.domainOf(node)
	if !ok {
		return math.MaxInt
	}
	return max(l.pods[domain]+1-l.maxPods, 0)
}

// skewLimits returns the limits that keep the wanted constraints' maxSkew. It leaves out a constraint that has no domain.
func (c *cycle) skewLimits(pod *corev1.Pod, wanted func(corev1.TopologySpreadConstraint) bool, constraints ...corev1.TopologySpreadConstraint) []limit {
	var limits []limit
	for _, constraint := range constraints {
		if !wanted(constraint) {
			continue
		}
		l, included := limit{topologyKey: constraint.TopologyKey, pods: map[string]int{}}, includedBy(constraint, pod)
		most := 0
		for node := range c.nodesOfPods(pod.Namespace, constraint.LabelSelector) {
			if domain, ok := l.domainOf(node); ok && included(node) {
				l.pods[domain]++
				most = max(most, l.pods[domain])
			}
		}
		fewest := math.MaxInt
		nodes, _ := classesOf(c.Framework, pod, c.Nodes, l.topologyKey)
		for i := 0; i < len(nodes) && (fewest > 0 || l.emptiest != nil); i++ {
			node := nodes[i].Node()
			switch domain, ok := l.domainOf(node); {
			case !ok:
			case l.pods[domain] < fewest && included(node):
				fewest, l.emptiest = l.pods[domain], new(domain)
			case l.emptiest != nil && domain != *l.emptiest && l.pods[domain] == fewest && included(node):
				l.emptiest = nil
			}
		}
		if fewest < math.MaxInt {
			l.maxPods = fewest + int(constraint.MaxSkew)
			l.anyCrowded = most > l.maxPods
			limits = append(limits, l)
		}
	}
	return limits
}

// includedBy returns the test of the constraint's nodeAffinityPolicy and nodeTaintsPolicy.
func includedBy(c corev1.TopologySpreadConstraint, pod *corev1.Pod) func(*corev1.Node) bool {
	const honor, ignore = corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore
	affinity, comparisons := nodeaffinity.GetRequiredNodeAffinity(pod), featuregates.Enabled(features.TaintTolerationComparisonOperators)
	return func(node *corev1.Node) bool {
		if matches, _ := affinity.Match(node); !matches && ptr.Deref(c.NodeAffinityPolicy, honor) == honor {
			return false
		}
		_, untolerated := corev1helpers.FindMatchingUntoleratedTaint(klog.Background(), node.Spec.Taints, pod.Spec.Tolerations, helper.DoNotScheduleTaintsFilterFunc(), comparisons)
		return !untolerated || ptr.Deref(c.NodeTaintsPolicy, ignore) == ignore
	}
}

// nodesOfPods yields the node of each pod that a constraint with this selector counts.
func (c *cycle) nodesOfPods(namespace string, labelSelector *metav1.LabelSelector) iter.Seq[*corev1.Node] {
	selector, err := metav1.LabelSelectorAsSelector(labelSelector)
	if err != nil {
		selector = labels.Nothing() // PodTopologySpread has failed the pod already.
	}
	pods := selectPods(c.Nodes, namespace, selector)
	if fast, ok := c.Framework.(FastCycle); ok {
		pods = fast.SelectPods(namespace, selector)
	}
	return func(yield func(*corev1.Node) bool) {
		for pod, node := range pods {
			if pod.DeletionTimestamp == nil && !yield(node) {
				return
			}
		}
	}
}

func selectPods(nodes []fwk.NodeInfo, namespace string, selector labels.Selector) iter.Seq2[*corev1.Pod, *corev1.Node] {
	return func(yield func(*corev1.Pod, *corev1.Node) bool) {
		for _, node := range nodes {
			for _, info := range node.GetPods() {
				if pod := info.GetPod(); pod.Namespace == namespace && selector.Matches(labels.Set(pod.Labels)) && !yield(pod, node.Node()) {
					return
				}
			}
		}
	}
}
