package planner_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/planner"
	"plimsoll.dev/plimsoll/scheduler/internal/schedulertest"
	"plimsoll.dev/plimsoll/test/fixture"
)

const (
	loadWithSpreading = `{plugins: {score: {enabled: [{name: TargetLoadPacking}]}},
		pluginConfig: [{name: TargetLoadPacking, args: {targetUtilization: 70, defaultRequestsMultiplier: "1"}}], rebalancing: {}}`
	nodeMilliCPU, targetMilliCPU = 4000, 2800
)

// placement is the test's own account of where the pods are. It shares no code with the planner.
type placement struct {
	zones map[string]string
	// pods are by name, which a replacement keeps.
	pods map[string]*corev1.Pod
}

func randomCluster(random *rand.Rand) (*testCluster, *placement) {
	c, p := &testCluster{}, &placement{zones: map[string]string{}, pods: map[string]*corev1.Pod{}}
	for i := range 6 + random.IntN(15) {
		name, zone := fmt.Sprint("node-", i), fmt.Sprint("zone-", i%3)
		p.zones[c.addNode(name, fixture.Zone(zone)).Name] = zone
	}
	for i := range len(c.nodes)/2 + random.IntN(len(c.nodes)) {
		name, cpu, apart := fmt.Sprint("app", i), int64(100+random.IntN(900)), random.IntN(4) == 0
		var nodes []string
		for range 1 + random.IntN(6) {
			node := c.nodes[random.IntN(len(c.nodes))].Name
			already := int64(len(slices.DeleteFunc(slices.Clone(nodes), func(other string) bool { return other != node })))
			if p.used(node)+(already+1)*cpu <= nodeMilliCPU && (!apart || already == 0) {
				nodes = append(nodes, node)
			}
		}
		var options []fixture.PodOption
		if apart {
			options = append(options, fixture.AntiAffinity(fixture.AppLabel, name))
		}
		c.addWorkload(name, fmt.Sprint(cpu, "m"), nodes, options...)
		for _, pod := range c.pods {
			p.pods[pod.Name] = pod
		}
	}
	return c, p
}

func (p *placement) used(node string) (total int64) {
	for _, pod := range p.pods {
		if pod.Spec.NodeName == node {
			total += milliCPU(pod)
		}
	}
	return total
}

// spreading describes a workload: its pods on one node, and how many are more than the default spreading allows in zones and on nodes.
func (p *placement) spreading(app, node string) (onNode, overZones, overNodes int) {
	byZone, byNode, replicas := map[string]int{"zone-0": 0, "zone-1": 0, "zone-2": 0}, map[string]int{}, 0
	for _, pod := range p.pods {
		if pod.Labels[fixture.AppLabel] == app {
			byZone[p.zones[pod.Spec.NodeName]]++
			byNode[pod.Spec.NodeName]++
			replicas++
		}
	}
	// Squares, so that it counts as better to move a pod from the most crowded domain to a less crowded one.
	over := func(counts map[string]int, allowed int) (sum int) {
		for _, count := range counts {
			sum += max(count-allowed, 0) * max(count-allowed, 0)
		}
		return sum
	}
	return byNode[node], over(byZone, slices.Min(slices.Collect(maps.Values(byZone)))+1), over(byNode, (replicas+3)/4)
}

// apply makes a plan's moves, and checks each one.
func (p *placement) apply(g Gomega, plan planner.Plan, limit int64) {
	for _, move := range plan.Moves {
		about, app := describe([]planner.Plan{{Subject: plan.Subject, Moves: []planner.Move{move}}})[0], move.Pod.Labels[fixture.AppLabel]
		g.Expect(p.pods[move.Pod.Name].Spec.NodeName).To(Equal(move.From()), about)
		siblings, zonesBefore, nodesBefore := p.spreading(app, move.To())
		switch plan.Goal {
		case v1alpha1.GoalUnderused:
			g.Expect(p.used(move.To())).To(BeNumerically(">", 0), "%s: the destination is in use", about)
		case v1alpha1.GoalOverloaded:
			g.Expect(p.used(move.From())).To(BeNumerically(">", limit), "%s: the node is still above its target", about)
		}

		p.pods[move.Pod.Name] = move.Replacement
		g.Expect(p.used(move.To())).To(BeNumerically("<=", limit), about)
		g.Expect(move.Pod.Spec.Affinity == nil || siblings == 0).To(BeTrue(), "%s: anti-affinity", about)
		_, zones, nodes := p.spreading(app, "")
		g.Expect(zones).To(BeNumerically("<=", zonesBefore), "%s: zones", about)
		g.Expect(nodes).To(BeNumerically("<=", nodesBefore), "%s: nodes", about)
		g.Expect(plan.Goal != v1alpha1.GoalSkewed || zones+nodes < zonesBefore+nodesBefore).To(BeTrue(), "%s: the skew falls", about)
	}
	if plan.Goal == v1alpha1.GoalUnderused {
		g.Expect(p.used(plan.Name)).To(BeZero(), "%s is emptied", plan.Name)
	}
}

// snapshotOf lists what planning must leave as it was.
func snapshotOf(s *schedulertest.Scheduler) map[string]string {
	nodes, _ := s.Snapshot.List()
	described := map[string]string{}
	for _, node := range nodes {
		var pods []types.UID
		for _, pod := range node.GetPods() {
			pods = append(pods, pod.GetPod().UID)
		}
		slices.Sort(pods)
		described[node.Node().Name] = fmt.Sprint(node.GetGeneration(), node.GetRequested().GetMilliCPU(), len(node.GetPodsWithRequiredAntiAffinity()), pods)
	}
	return described
}

func TestPlansAreFeasibleImproveTheirGoalAndEnd(t *testing.T) {
	goals := map[v1alpha1.RebalancingGoal]int{}
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g, spec, limit := NewWithT(t), loadWithSpreading, int64(targetMilliCPU)
			if seed%3 == 0 {
				spec, limit = byRequests, nodeMilliCPU
			}
			c, p := randomCluster(rand.New(rand.NewPCG(seed, 0)))
			view, in, s := c.start(t, spec)

			g.Expect(s.Cache.UpdateSnapshot(logr.Discard(), s.Snapshot)).To(Succeed())
			before := snapshotOf(s)
			g.Expect(view.Plan(s.Ctx, in)).Error().NotTo(HaveOccurred())
			g.Expect(snapshotOf(s)).To(Equal(before))

			for moves := 0; ; {
				result, err := view.Plan(s.Ctx, in)
				g.Expect(err).NotTo(HaveOccurred())
				if len(result.Plans) == 0 {
					break
				}
				for _, plan := range result.Plans {
					p.apply(g, plan, limit)
					goals[plan.Goal]++
					for _, move := range plan.Moves {
						moved := *move.Pod
						moved.Spec.NodeName, moves = move.To(), moves+1
						g.Expect(errors.Join(s.Cache.RemovePod(logr.Discard(), move.Pod), s.Cache.AddPod(logr.Discard(), &moved))).To(Succeed())
					}
				}
				g.Expect(moves).To(BeNumerically("<=", 2*len(c.pods)), "the plans end")
			}
		})
	}
	NewWithT(t).Expect(goals).To(And(HaveLen(3), HaveEach(BeNumerically(">", 20))))
}
