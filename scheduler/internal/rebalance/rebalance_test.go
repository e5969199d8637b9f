package rebalance_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/fakeapi"
	"plimsoll.dev/plimsoll/test/fixture"
)

// These tests run a real scheduler and rebalancer for hours of simulated time. test/e2e has the real control plane.

const window = 10 * time.Minute

// spreadOut puts two pods of 500m on each of the nodes, as four workloads.
func spreadOut(ctx context.Context, t *testing.T, nodes int, rebalancing v1alpha1.Rebalancing) *world {
	w := newWorld(ctx, t, nodes, rebalancing)
	for app := range 4 {
		var on []int
		for node := app % 2; node < nodes; node += 2 {
			on = append(on, node)
		}
		w.addWorkload(fmt.Sprint("app", app), "500m", on...)
	}
	return w
}

func TestNodesAreEmptiedAfterTheWindowAndThenRest(t *testing.T) {
	fakeapi.InBubble(t, func(ctx context.Context, t *testing.T) {
		g, w := NewWithT(t), spreadOut(ctx, t, 8, v1alpha1.Rebalancing{MaxEvictionsPerHour: percent(100)})
		w.startScheduler()
		w.wait(window - time.Minute)
		g.Expect(w.status()).To(And(HaveField("Evictions", BeZero()), HaveField("FreeableNodes", BeEquivalentTo(5))))

		w.wait(2 * window)
		g.Expect(w.nodesInUse()).To(Equal(3), "two nodes would leave nothing free")
		g.Expect(w.status()).To(And(HaveField("Evictions", BeEquivalentTo(10)), HaveField("FreeableNodes", BeZero()),
			HaveField("BlockedNodes", ConsistOf(v1alpha1.BlockedNodes{Reason: v1alpha1.BlockedByRequests, Nodes: 3}))))
		w.wait(12 * window)
		g.Expect(w.evictions()).To(Equal(10))
	})
}

func TestTheNodesThatKarpenterConsolidatesAreLeftToIt(t *testing.T) {
	fakeapi.InBubble(t, func(ctx context.Context, t *testing.T) {
		g, w := NewWithT(t), newWorld(ctx, t, 0, v1alpha1.Rebalancing{})
		w.addNode(fixture.Node("harbor"), "1")
		for i, pool := range []string{"general", "steady"} {
			g.Expect(w.client.Tracker().Add(fixture.Node(fmt.Sprint("node-", i), fixture.NodeLabel("karpenter.sh/nodepool", pool)))).To(Succeed())
		}
		w.addWorkload("web", "100m", 0, 1)
		w.poolsErr = errors.New("forbidden")
		w.startScheduler()
		w.wait(3 * window)
		g.Expect(w.status()).To(And(HaveField("Evictions", BeZero()), HaveField("Message", HaveSuffix("NodePools cannot be read: forbidden"))))

		w.set(func() { w.consolidated, w.poolsErr = []string{"general", "unused"}, nil })
		w.wait(3 * window)
		g.Expect(w.nodesOf("web")).To(ConsistOf("node-0", "harbor"))
		g.Expect(w.status()).To(And(HaveField("FreeableNodes", BeZero()), HaveField("Message", MatchRegexp("^no pod is moved from or to NodePool general, .* WhenEmpty$"))))

		w.set(func() { w.consolidated = nil })
		w.wait(3 * window)
		g.Expect(w.nodesOf("web")).To(HaveEach("harbor"))
		g.Expect(w.status().Message).To(BeEmpty())
	})
}

func TestNoSpreadIsRestoredFromOrToTheNodesThatKarpenterConsolidates(t *testing.T) {
	for _, consolidated := range []string{"crowded", "vacant"} {
		t.Run(consolidated, func(t *testing.T) {
			fakeapi.InBubble(t, func(ctx context.Context, t *testing.T) {
				g, w := NewWithT(t), newWorld(ctx, t, 0, v1alpha1.Rebalancing{Goals: []v1alpha1.RebalancingGoal{v1alpha1.GoalSkewed}})
				for i, pool := range []string{"crowded", "vacant"} {
					g.Expect(w.client.Tracker().Add(fixture.Node(fmt.Sprint("node-", i), fixture.NodeLabel("karpenter.sh/nodepool", pool)))).To(Succeed())
				}
				w.profile, w.consolidated = spreading, []string{consolidated}
				w.addWorkload("web", "100m", 0, 0)
				w.startScheduler()
				w.wait(3 * window)
				g.Expect(w.evictions()).To(BeZero())

				w.set(func() { w.consolidated = nil })
				w.wait(3 * window)
				g.Expect(w.nodesOf("web")).To(ConsistOf("node-0", "node-1"))
			})
		})
	}
}

func TestTheHourlyLimitSurvivesTheLossOfTheLeader(t *testing.T) {
	fakeapi.InBubble(t, func(ctx context.Context, t *testing.T) {
		g, w := NewWithT(t), spreadOut(ctx, t, 8, v1alpha1.Rebalancing{MaxEvictionsPerHour: number(2)})
		kill := w.startScheduler()
		// The checkpoint is from before the evictions.
		g.Eventually(w.evictions, 2*window, time.Second).Should(Equal(2))
		kill()
		w.startScheduler()
		w.wait(55 * time.Minute)
		g.Expect(w.evictions()).To(Equal(2))
		g.Expect(w.status().Message).To(ContainSubstring("maxEvictionsPerHour"))
		w.wait(window)
		g.Expect(w.evictions()).To(Equal(4))
	})
}

func TestAReplacementThatIsNeverReadyCostsOneEviction(t *testing.T) {
	fakeapi.InBubble(t, func(ctx context.Context, t *testing.T) {
		g, w := NewWithT(t), newWorld(ctx, t, 2, v1alpha1.Rebalancing{})
		w.addWorkload("web", "100m", 0, 1)
		w.addWorkload("api", "100m", 0, 1)
		w.set(func() { w.startsPods = false })
		kill := w.startScheduler()
		w.wait(3 * window)
		g.Expect(w.evictions()).To(Equal(1))

		// The back-off outlasts the fault, and the leader.
		w.set(func() { w.startsPods = true })
		kill()
		w.startScheduler()
		w.wait(4 * window)
		g.Expect(w.evictions()).To(Equal(1))
		w.wait(3 * window)
		g.Expect(w.nodesInUse()).To(Equal(1))
	})
}

func TestAnOscillatingAutoscalerStartsNoLoop(t *testing.T) {
	const window = 2 * time.Minute
	for _, halfPeriod := range []time.Duration{window / 2, 2 * window, 5 * window} {
		t.Run(halfPeriod.String(), func(t *testing.T) {
			fakeapi.InBubble(t, func(ctx context.Context, t *testing.T) {
				g, w := NewWithT(t), newWorld(ctx, t, 4, v1alpha1.Rebalancing{StabilizationWindowSeconds: new(int32(window.Seconds()))})
				// Each scale-in leaves two nodes that would fit on one.
				w.addWorkload("steady", "500m", 0, 1)
				w.addWorkload("scaled", "1", 0, 0, 0, 1, 1, 1)
				kill := w.startScheduler()
				for range 4 {
					w.wait(halfPeriod)
					w.scale("scaled", 2)
					w.wait(time.Second)
					kill()
					kill = w.startScheduler()
					w.wait(halfPeriod)
					w.scale("scaled", 6)
				}
				w.wait(window)
				g.Expect(w.evictions()).To(BeZero())

				w.scale("scaled", 2)
				w.wait(10 * window)
				g.Expect(w.nodesInUse()).To(Equal(1))
			})
		})
	}
}

func TestNothingIsEvicted(t *testing.T) {
	for message, prevent := range map[string]func(*world){
		"dryRun is set": func(w *world) { w.spec.DryRun = true },
		"spec.rebalancing.windows": func(w *world) {
			w.spec.Windows = []v1alpha1.RebalancingWindow{{Schedule: "0 12 * * *", Duration: "1h"}}
		},
		"new spec.rebalancing":          func(w *world) { w.edited = &v1alpha1.Rebalancing{DryRun: true} },
		"SchedulerCheckpoint: no space": func(w *world) { w.saveErr = errors.New("no space") },
		"back-off":                      func(w *world) { w.evictErr = apierrors.NewTooManyRequests("a budget forbids it", 0) },
	} {
		t.Run(message, func(t *testing.T) {
			fakeapi.InBubble(t, func(ctx context.Context, t *testing.T) {
				g, w := NewWithT(t), spreadOut(ctx, t, 4, v1alpha1.Rebalancing{})
				prevent(w)
				w.startScheduler()
				w.wait(4 * window)
				g.Expect(w.evictions()).To(BeZero())
				g.Expect(w.status().Message).To(ContainSubstring(message))
			})
		})
	}
}

func TestReservationsGiveWayOnlyToAPodThatFitsNowhereElse(t *testing.T) {
	fakeapi.InBubble(t, func(ctx context.Context, t *testing.T) {
		g, w := NewWithT(t), newWorld(ctx, t, 3, v1alpha1.Rebalancing{})
		w.addWorkload("first", "1", 0, 1)
		w.addWorkload("second", "900m", 0, 1)
		w.addNode(fixture.Node("busy"), "1")
		w.set(func() { w.startsPods = false })
		w.startScheduler()
		g.Eventually(w.evictions, 2*window, time.Second).Should(Equal(1))
		w.wait(time.Minute)

		// node-1 has 2900m, and 900m more is reserved. node-0 is being emptied.
		g.Expect(w.place("ordinary", fixture.Request(corev1.ResourceCPU, "1"))).To(Equal("busy"))
		g.Expect(w.place("selective", fixture.Request(corev1.ResourceCPU, "1"), fixture.NodeSelector(corev1.LabelHostname, "node-1"))).To(Equal("node-1"))

		// The plan finds another destination for its second pod.
		w.set(func() { w.startsPods = true })
		w.wait(time.Minute)
		g.Expect(w.nodesOf("second")).To(ConsistOf("node-1", "busy"))
	})
}

func TestADrainStopsForAPendingPodThatWouldFitOnItsNode(t *testing.T) {
	fakeapi.InBubble(t, func(ctx context.Context, t *testing.T) {
		g, w := NewWithT(t), newWorld(ctx, t, 2, v1alpha1.Rebalancing{})
		w.addWorkload("first", "500m", 0, 1)
		w.addWorkload("second", "400m", 0, 1)
		w.set(func() { w.startsPods = false })
		w.startScheduler()
		g.Eventually(w.evictions, 2*window, time.Second).Should(Equal(1))
		g.Expect(w.place("large", fixture.Request(corev1.ResourceCPU, "3900m"))).To(BeEmpty())
		w.set(func() { w.startsPods = true })
		w.wait(2 * window)
		g.Expect(w.evictions()).To(Equal(1))
	})
}

func TestPodsThatNeverMoveGoTogether(t *testing.T) {
	fakeapi.InBubble(t, func(ctx context.Context, t *testing.T) {
		g, w := NewWithT(t), newWorld(ctx, t, 2, v1alpha1.Rebalancing{})
		w.addWorkload("web", "3", 0, 1)
		w.addNode(fixture.Node("pinned"), "100m")
		w.startScheduler()
		w.wait(time.Minute)
		g.Expect(w.place("bare", fixture.Request(corev1.ResourceCPU, "500m"))).To(Equal("pinned"))
		w.addWorkload("small", "100m")
		w.scale("small", 2)
		w.wait(time.Minute)
		g.Expect(w.nodesOf("small")).To(HaveEach(HavePrefix("node-")), "other pods go to the fullest nodes")
		early := func(pod *corev1.Pod) {
			pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "not-seen-yet", Controller: new(true)}}
		}
		g.Expect(w.place("early", fixture.Request(corev1.ResourceCPU, "100m"), early)).To(HavePrefix("node-"), "so does a pod that arrives before its ReplicaSet")
	})
}
