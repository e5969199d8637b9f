package guard

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/utils/ptr"
)

type fakeCandidate struct{ behind, inFlight atomic.Bool }

func (c *fakeCandidate) hasRequestsInFlight() bool { return c.inFlight.Load() }

func (c *fakeCandidate) checkCurrent() error {
	if c.behind.Load() {
		return errors.New("behind")
	}
	return nil
}

func TestLeaseChangesHands(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := fake.NewClientset(&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: Name}})
		start := func(pod string) (*fakeCandidate, context.CancelFunc) {
			replica := &fakeCandidate{}
			ctx, stop := context.WithCancel(t.Context())
			go func() { _ = newLeadership(client, "system", pod).run(ctx, replica) }()
			synctest.Wait()
			return replica, stop
		}
		expectHolder := func(after time.Duration, want, why string) {
			t.Helper()
			time.Sleep(after)
			lease, err := client.CoordinationV1().Leases("system").Get(t.Context(), Name, metav1.GetOptions{})
			if got := ptr.Deref(lease.Spec.HolderIdentity, ""); err != nil || got != want {
				t.Errorf("%s, the holder is %q (%v), want %q", why, got, err, want)
			}
		}
		a, stopA := start("a")
		b, stopB := start("b")
		expectHolder(time.Minute, "a", "at rest")

		a.behind.Store(true)
		expectHolder(15*time.Second, "b", "once the leader's cache is behind")
		a.behind.Store(false)

		b.inFlight.Store(true)
		stopB()
		expectHolder(4*time.Second, "b", "while the leader that stops has a binding in flight")
		b.inFlight.Store(false)
		expectHolder(3*time.Second, "a", "once that binding is stored")

		stopA()
		expectHolder(maxShutdown, "", "once both have stopped")
	})
}
