package spread_test

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"plimsoll.dev/plimsoll/test/fixture"
)

// stuck returns a cluster whose pod "new" has been tried, and waits because both
// zones hold one of its kind and the constraint c asks for a third zone.
func stuck(t *testing.T, c constraint, changes ...fixture.PodOption) *cluster {
	t.Helper()
	c.MinDomains = new(int32(3))
	cl := startCluster(t, decode(t, profileWith(t, ours, c)), twoZones(service("web", web),
		pod("on-a", web, append(changes, on("a"))...), pod("on-b", web, append(changes, on("b"))...), pod("new", web, changes...))...)
	cl.sched.ScheduleOne(cl.sched.Ctx)
	if !cl.waiting() {
		t.Fatal("the pod is not waiting as unschedulable")
	}
	return cl
}

func (c *cluster) waiting() bool {
	return len(c.sched.SchedulingQueue.UnschedulablePods()) == 1
}

func (c *cluster) expectRetryOn(want ...string) {
	c.t.Helper()
	c.eventually("the pod to be requeued", func() bool { return !c.waiting() })
	if _, got := c.try("new"); !slices.Equal(got, want) {
		c.t.Errorf("admitted %v, want %v", got, want)
	}
}

func TestAWaitingPodIsRetried(t *testing.T) {
	for kind, changes := range map[string][]fixture.PodOption{"of a Job": {ownedBy("Job", "sum")}, "of a Service": nil} {
		t.Run("when another pod "+kind+" goes", func(t *testing.T) {
			c := stuck(t, hard(zone), changes...)
			must(t, c.client.CoreV1().Pods(namespace).Delete(t.Context(), "on-a", metav1.DeleteOptions{}))
			c.expectRetryOn("a")
		})
	}

	t.Run("when a zone is added", func(t *testing.T) {
		c := stuck(t, hard(zone), ownedBy("Job", "sum"))
		_, err := c.client.CoreV1().Nodes().Create(t.Context(), node("c", labels.Set{zone: "c"}), metav1.CreateOptions{})
		must(t, err)
		c.expectRetryOn("c")
	})

	t.Run("when its Service goes", func(t *testing.T) {
		c := stuck(t, hard(zone))
		must(t, c.client.CoreV1().Services(namespace).Delete(t.Context(), "web", metav1.DeleteOptions{}))
		c.expectRetryOn("a", "b")
	})

	t.Run("when its Service selects other pods", func(t *testing.T) {
		c := stuck(t, hard(zone))
		_, err := c.client.CoreV1().Services(namespace).Update(t.Context(), service("web", labels.Set{"app": "db"}), metav1.UpdateOptions{})
		must(t, err)
		c.expectRetryOn("a", "b")
	})

	t.Run("when it loses the label that the default selects", func(t *testing.T) {
		c := stuck(t, selecting(hard(zone), "app=web"))
		relabelled := pod("new", nil)
		relabelled.ResourceVersion = "2"
		_, err := c.client.CoreV1().Pods(namespace).Update(t.Context(), relabelled, metav1.UpdateOptions{})
		must(t, err)
		c.expectRetryOn("a", "b")
	})
}

func TestAServiceSeenAfterThePodWasQueuedCounts(t *testing.T) {
	c := startCluster(t, decode(t, profileWith(t, ours, hard(zone))), twoZones(pod("old", web, on("a")), pod("new", web))...)
	_, err := c.client.CoreV1().Services(namespace).Create(t.Context(), service("web", web), metav1.CreateOptions{})
	must(t, err)
	c.eventually("only zone b to be admitted", func() bool {
		_, admitted := c.try("new")
		return slices.Equal(admitted, []string{"b"})
	})
}

func TestTheInformersPodGetsNoConstraints(t *testing.T) {
	c := stuck(t, hard(zone), ownedBy("Job", "sum"))
	cached, err := c.sched.Informers.Core().V1().Pods().Lister().Pods(namespace).Get("new")
	must(t, err)
	if len(cached.Spec.TopologySpreadConstraints) > 0 || len(cached.Annotations) > 0 {
		t.Errorf("the shared pod has the constraints %v and the annotations %v", cached.Spec.TopologySpreadConstraints, cached.Annotations)
	}
}
