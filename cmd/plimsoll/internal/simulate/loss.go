package simulate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/internal/workload"
)

// exposure tells what the loss of some nodes takes down at once.
type exposure struct {
	podsByNode map[string][]*corev1.Pod
	replicas   map[workload.Workload]int
	budgets    map[*corev1.Pod][]*budget
}

func (r *run) exposure() *exposure {
	e := &exposure{r.podsByNode(), map[workload.Workload]int{}, map[*corev1.Pod][]*budget{}}
	pods := slices.Concat(slices.Collect(maps.Values(e.podsByNode))...)
	for _, pod := range pods {
		e.replicas[workload.Of(pod)]++
	}
	for _, b := range budgetsOf(r.plan.cluster, slices.Concat(pods, r.plan.waiting)) {
		for _, pod := range b.ready {
			e.budgets[pod] = append(e.budgets[pod], b)
		}
	}
	return e
}

func (e *exposure) podsOn(nodes []*corev1.Node) (pods []*corev1.Pod) {
	for _, node := range nodes {
		pods = append(pods, e.podsByNode[node.Name]...)
	}
	return pods
}

// damage returns the workloads that have all their pods on the nodes, and the budgets that allow fewer pods to be down.
func (e *exposure) damage(nodes []*corev1.Node) (down, broken []string) {
	down, broken = []string{}, []string{}
	ofWorkload, ofBudget := map[workload.Workload]int{}, map[*budget]int{}
	for _, pod := range e.podsOn(nodes) {
		w := workload.Of(pod)
		if ofWorkload[w]++; ofWorkload[w] == e.replicas[w] {
			down = append(down, fullName(w))
		}
		for _, b := range e.budgets[pod] {
			if ofBudget[b]++; ofBudget[b] == b.allowed+1 {
				broken = append(broken, snapshot.NameOf(b).String())
			}
		}
	}
	slices.Sort(down)
	slices.Sort(broken)
	return down, broken
}

// replacements returns what controllers would create for lost pods, without what is not modelled.
// They are shuffled, as the workloads' pods arrive mixed in a real cluster.
func (r *run) replacements(lost []*corev1.Pod) (pods []*corev1.Pod) {
	for _, old := range lost {
		if metav1.GetControllerOfNoCopy(old) == nil {
			continue
		}
		pod := r.scheduler.Replacement(old)
		pod.Spec.ResourceClaims, pod.Spec.SchedulingGroup = nil, nil
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
			claim := v.PersistentVolumeClaim
			return v.Ephemeral != nil || claim != nil && r.plan.unknownClaims.Has(types.NamespacedName{Namespace: pod.Namespace, Name: claim.ClaimName})
		})
		pods = append(pods, pod)
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	rand.New(rand.NewPCG(r.in.Seed, 0)).Shuffle(len(pods), reflect.Swapper(pods))
	return pods
}

// lose fails the nodes that Input.Lose selects, and adds their pods to those to place. A repack's empty nodes are removed.
func (r *run) lose(ctx context.Context) error {
	e := r.exposure()
	var lost, empty []*corev1.Node
	r.loss = &Loss{Nodes: []string{}}
	for _, node := range r.plan.cluster.Nodes() {
		if r.in.Lose.Matches(labels.Set(node.Labels)) {
			lost, r.loss.Nodes = append(lost, node), append(r.loss.Nodes, node.Name)
		} else if r.setup.rebalances && len(e.podsByNode[node.Name]) == 0 {
			empty = append(empty, node)
		}
	}
	if len(lost) == 0 {
		return fmt.Errorf(`--lose: no node matches %q; see the labels with "kubectl get nodes --show-labels"`, r.in.Lose)
	}
	pods := e.podsOn(lost)
	replacements := r.replacements(pods)
	r.loss.Pods, r.loss.NotReplaced = len(pods), len(pods)-len(replacements)
	r.loss.WorkloadsDown, r.loss.BudgetsBroken = e.damage(lost)
	for _, replacement := range replacements {
		if pod := r.placeAgain(replacement); r.results[pod] != nil { // It was moved to a lost node.
			r.placed--
			delete(r.results, pod)
		}
	}
	return cmp.Or(r.scheduler.FailNodes(ctx, lost...), r.scheduler.RemoveNodes(ctx, empty...))
}

func (r *run) isLost(node string) bool {
	return r.loss != nil && slices.Contains(r.loss.Nodes, node)
}
