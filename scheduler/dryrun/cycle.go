package dryrun

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/parallelize"
)

// cycle is the framework for one attempt at one pod. It makes upstream's search
// deterministic, and records the filter results and scores that the search discards.
type cycle struct {
	framework.Framework
	ties tieBreaker

	// allowed, if not nil, has the only nodes that the pre-filters left.
	allowed    sets.Set[string]
	notAllowed *fwk.Status

	// Only a cycle that is to be explained keeps rejected and scores.
	explained bool
	rejected  map[string]*fwk.Status
	scores    []fwk.NodePluginScores
	// tied is true if the best score was shared.
	tied bool
	// batchable is true if a running scheduler could reuse the scores for the next pod.
	batchable bool
}

func newCycle(f framework.Framework, ties tieBreaker, explained bool) *cycle {
	return &cycle{Framework: f, ties: ties, explained: explained, rejected: map[string]*fwk.Status{}}
}

// Parallelizer makes the search filter one node after another. In parallel, a
// race decides which nodes are found before it has enough. Plugins, and
// scoring, keep the framework's own parallelism.
func (c *cycle) Parallelizer() fwk.Parallelizer {
	return parallelize.NewParallelizer(1)
}

// RunPreFilterPlugins keeps from the search a set of nodes to confine itself
// to, as it would go through them in the random order of a map.
func (c *cycle) RunPreFilterPlugins(ctx context.Context, state fwk.CycleState, pod *corev1.Pod) (*fwk.PreFilterResult, *fwk.Status, sets.Set[string]) {
	result, status, plugins := c.Framework.RunPreFilterPlugins(ctx, state, pod)
	if !status.IsSuccess() || result.AllNodes() {
		return result, status, plugins
	}
	names := sets.List(plugins)
	c.allowed = result.NodeNames
	c.notAllowed = fwk.NewStatus(fwk.UnschedulableAndUnresolvable, fmt.Sprintf("node(s) didn't satisfy plugin(s) %v", names)).
		WithPlugin(strings.Join(names, ", "))
	return nil, status, plugins
}

// HasFilterPlugins keeps the search from passing over RunFilterPluginsWithNominatedPods.
func (c *cycle) HasFilterPlugins() bool { return true }

func (c *cycle) RunFilterPluginsWithNominatedPods(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) *fwk.Status {
	name := node.Node().Name
	status := c.notAllowed
	if c.allowed == nil || c.allowed.Has(name) {
		status = c.Framework.RunFilterPluginsWithNominatedPods(ctx, state, pod, node)
	}
	if c.explained && !status.IsSuccess() {
		c.rejected[name] = status
	}
	return status
}

// RunScorePlugins breaks ties without chance, so two schedulers that give the same scores choose the same node.
func (c *cycle) RunScorePlugins(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, nodes []fwk.NodeInfo) ([]fwk.NodePluginScores, *fwk.Status) {
	scores, status := c.Framework.RunScorePlugins(ctx, state, pod, nodes)
	for i := range scores {
		scores[i].Randomizer = c.ties.rank(scores[i].Name)
	}
	if c.explained {
		c.scores = slices.Clone(scores) // The search reorders its own.
	}
	c.tied, c.batchable = isTie(scores), c.SignPod(ctx, pod) != nil
	return scores, status
}

func isTie(scores []fwk.NodePluginScores) bool {
	best, shared := int64(-1), false
	for i := range scores {
		if total := scores[i].TotalScore; total >= best {
			best, shared = total, total == best
		}
	}
	return shared
}

// tieBreaker orders the nodes that have the same score for one pod. It is derived from the seed and the pod's name.
type tieBreaker uint64

// rank is higher for the node that wins a tie.
func (t tieBreaker) rank(node string) int {
	h := fnv.New64a()
	h.Write([]byte(node))
	// Similar names have similar FNV hashes; a step of the generator scatters them.
	return int(rand.NewPCG(uint64(t), h.Sum64()).Uint64() >> 33)
}

// hash is the same on every machine and in every run.
func hash(seed uint64, parts ...string) uint64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d%q", seed, parts))
	return binary.BigEndian.Uint64(sum[:])
}
