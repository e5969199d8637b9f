package planner

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/internal/hook"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/spread"
)

// Move replaces a running pod with one on another node.
type Move struct {
	// Pod is the running pod. Replacement is what its controller would create, and names the destination.
	Pod, Replacement *corev1.Pod
}

// From returns the name of the node that the pod leaves.
func (m Move) From() string { return m.Pod.Spec.NodeName }

// To returns the name of the destination.
func (m Move) To() string { return m.Replacement.Spec.NodeName }

// noDestinationError is the error of a pod that has nowhere to go. Its reason is empty if only the load targets stand in the way.
type noDestinationError struct {
	reason v1alpha1.BlockedReason
}

func (noDestinationError) Error() string { return "no other node can take the pod" }

// move finds a destination for a pod, and makes the move in the view. If the preferred node will do, it is taken.
func (p *pass) move(ctx context.Context, goal v1alpha1.RebalancingGoal, running *corev1.Pod, preferred string) (Move, error) {
	pod := Replacement(running, p.Controllers[ControllerNameOf(running)], p.view.profile)
	return Move{running, pod}, p.view.with(ctx, func() error {
		from, mark := p.view.node(running.Spec.NodeName), len(p.view.changes)
		if from == nil {
			return noDestinationError{}
		}
		p.view.remove(running)
		nominated := *pod
		nominated.Status.NominatedNodeName = preferred
		to, err := p.findDestination(ctx, goal, running, &nominated, from)
		if err != nil {
			p.view.rollBack(mark)
			return err
		}
		pod.Spec.NodeName = to
		p.view.add(pod)
		return nil
	})
}

// nodeTest says whether a pod may go to a node. It is called concurrently.
type nodeTest = func(fwk.NodeInfo) bool

// sampleSize is the number of feasible nodes in upstream's smallest sample.
const sampleSize = 100

// sampling ends a search at sampleSize, so that the cost of a move hardly grows with the cluster.
type sampling struct{ framework.Framework }

func (sampling) PercentageOfNodesToScore() *int32 { return new(int32(1)) }

// findDestination runs the profile's filters and scorers on the nodes that the goal allows.
func (p *pass) findDestination(ctx context.Context, goal v1alpha1.RebalancingGoal, running, pod *corev1.Pod, from fwk.NodeInfo) (string, error) {
	c := hook.NewHypotheticalCycle(p.view.framework(), pod)
	if len(c.Nodes) > sampleSize {
		c.Framework = sampling{c.Framework}
	}
	keepsSpread, err := p.keepsSpread(ctx, goal, pod, from)
	if err != nil {
		return "", err
	}
	isOpen, staysUnderTargets := p.openNodes(goal, running, from), p.underTargets(c, running)

	attempts := [][]nodeTest{{keepsSpread, isOpen, staysUnderTargets}}
	if len(p.surplus) > 0 {
		// A pod that went to a surplus node would have to move again.
		stays := func(node fwk.NodeInfo) bool { return !p.surplus.Has(node.Node().Name) }
		attempts = slices.Insert(attempts, 0, append([]nodeTest{stays}, attempts[0]...))
	}
	for _, tests := range attempts {
		if to, err := p.bestNode(ctx, c, from, tests); to != "" || err != nil {
			return to, err
		}
	}
	if goal != v1alpha1.GoalUnderused {
		return "", noDestinationError{}
	}
	reason, err := p.diagnose(ctx, c, isOpen, staysUnderTargets)
	return "", cmp.Or[error](err, noDestinationError{reason})
}

// bestNode returns "" if no node passes the tests, and an error if the best one would cost the pod a preference.
func (p *pass) bestNode(ctx context.Context, c hook.Cycle, from fwk.NodeInfo, tests []nodeTest) (string, error) {
	to, _, err := p.search(ctx, c, tests...)
	if to == "" {
		return "", err
	}
	switch lost, err := p.view.lostPreference(ctx, c, from, p.view.node(to)); {
	case lost == "" || lost == p.Ignore:
		return to, err
	case c.ScoreEveryNode || len(c.Nodes) <= sampleSize:
		return "", noDestinationError{lost}
	}
	c.ScoreEveryNode = true // The sample may have missed the nodes that the pod prefers.
	return p.bestNode(ctx, c, from, tests)
}

// diagnose finds why a pod has no destination, by searching with fewer rules.
// It goes by the last filter that a node reached, because the node has passed the earlier ones.
func (p *pass) diagnose(ctx context.Context, c hook.Cycle, isOpen, staysUnderTargets nodeTest) (v1alpha1.BlockedReason, error) {
	to, rejectedBy, err := p.search(ctx, c, isOpen, staysUnderTargets)
	switch {
	case err != nil:
		return "", err
	case to != "", rejectedBy.HasAny(names.PodTopologySpread, names.InterPodAffinity):
		return v1alpha1.BlockedBySpread, nil
	case rejectedBy.HasAny(names.VolumeBinding, names.VolumeZone, names.VolumeRestrictions, names.NodeVolumeLimits):
		return v1alpha1.BlockedByPinned, nil
	case rejectedBy.Has(names.NodeResourcesFit):
		return v1alpha1.BlockedByRequests, nil
	}
	if to, rejectedBy, err = p.search(ctx, c, isOpen); to != "" || rejectedBy.Has(names.NodeResourcesFit) {
		return "", err // The nodes that would suit the pod are at their targets.
	}
	return v1alpha1.BlockedByPinned, err
}

// search returns either a node that passes the tests, or the names of the plugins that rejected such nodes.
func (p *pass) search(ctx context.Context, c hook.Cycle, tests ...nodeTest) (node string, rejectedBy sets.Set[string], _ error) {
	c.Candidates = func(node fwk.NodeInfo) bool {
		return !slices.ContainsFunc(tests, func(passes nodeTest) bool { return !passes(node) })
	}
	result, err := p.view.scheduler.Choose(ctx, c)
	p.effort += cmp.Or(result.EvaluatedNodes, len(c.Nodes))
	if unfit, ok := errors.AsType[*framework.FitError](err); ok {
		return "", unfit.Diagnosis.UnschedulablePlugins, nil
	}
	return result.SuggestedHost, nil, err
}

// keepsSpread passes the nodes that are no worse for any spread constraint. For the goal Skewed, they must be better for one.
func (p *pass) keepsSpread(ctx context.Context, goal v1alpha1.RebalancingGoal, pod *corev1.Pod, from fwk.NodeInfo) (nodeTest, error) {
	skew, err := spread.SkewOf(ctx, p.view.scheduler, p.view.framework(), pod)
	compare, repelling := skew.Comparison(from.Node()), repellingKeys(pod)
	return func(node fwk.NodeInfo) bool {
		if slices.ContainsFunc(repelling, func(key string) bool { return inSameDomain(node, from, key) }) {
			return false
		}
		better, worse := compare(node.Node())
		if goal == v1alpha1.GoalSkewed {
			return better && !worse
		}
		return !worse || p.Ignore == v1alpha1.BlockedBySpread
	}, err
}

// openNodes passes the nodes to which a goal may move a pod.
func (p *pass) openNodes(goal v1alpha1.RebalancingGoal, running *corev1.Pod, from fwk.NodeInfo) nodeTest {
	keys := p.attractingKeys(running)
	return func(info fwk.NodeInfo) bool {
		node := info.Node()
		return info != from && !p.emptied.Has(node.Name) && (goal != v1alpha1.GoalUnderused || IsInUse(info)) && !isLeaving(node) && !p.Avoid(node) &&
			!slices.ContainsFunc(keys, func(key string) bool { return !inSameDomain(info, from, key) })
	}
}

// IsInUse reports whether a node has a pod that would have to move before the node could be removed.
func IsInUse(node fwk.NodeInfo) bool {
	return slices.ContainsFunc(node.GetPods(), func(info fwk.PodInfo) bool { return workload.KeepsNodeInUse(info.GetPod()) })
}

// underTargets passes the nodes that have metrics and stay under the load targets,
// both with the replacement's prediction and with what the running pod uses.
func (p *pass) underTargets(c hook.Cycle, running *corev1.Pod) nodeTest {
	target := p.view.Target
	if target == nil {
		return func(fwk.NodeInfo) bool { return true }
	}
	usage := target.UsageOf(running)
	return func(node fwk.NodeInfo) bool {
		l := target.LoadOf(node)
		return l.Measured && isWithin(l.Expected.Plus(usage), l.Target) && !target.ExceedsTarget(c.State, c.Pod, node)
	}
}

func isWithin(amounts, limits load.Amounts) bool {
	return amounts.Min(limits) == amounts
}

func inSameDomain(a, b fwk.NodeInfo, key string) bool {
	return a.Node().Labels[key] == b.Node().Labels[key]
}

// maySelect takes any namespace selector to match.
func maySelect(term fwk.AffinityTerm, pod *corev1.Pod) bool {
	return (term.Namespaces.Has(pod.Namespace) || !labels.MatchesNothing(term.NamespaceSelector)) && term.Selector.Matches(labels.Set(pod.Labels))
}

// repellingKeys returns the topology keys of a pod's required anti-affinity for its own kind.
// The evicted pod counts for those until it has terminated, so a replacement in the same domain would be unschedulable.
func repellingKeys(pod *corev1.Pod) (keys []string) {
	info, _ := framework.NewPodInfo(pod) // A term that does not parse is left out.
	for _, term := range info.RequiredAntiAffinityTerms {
		if maySelect(term, pod) {
			keys = append(keys, term.TopologyKey)
		}
	}
	return keys
}

// attractingKeys returns the topology keys of other pods' required affinity for a pod. No filter checks those when the pod is placed.
func (p *pass) attractingKeys(pod *corev1.Pod) (keys []string) {
	nodes, _ := p.view.scheduler.Snapshot.HavePodsWithAffinityList() // It never fails.
	for _, node := range nodes {
		for _, other := range node.GetPodsWithAffinity() {
			for _, term := range other.GetRequiredAffinityTerms() {
				if !slices.Contains(keys, term.TopologyKey) && maySelect(term, pod) {
					keys = append(keys, term.TopologyKey)
				}
			}
		}
	}
	return keys
}
