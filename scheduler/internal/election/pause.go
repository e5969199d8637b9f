package election

import (
	"context"
	"net/http"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/hook"
)

// Hooks keep the scheduler from making a decision unless this replica leads. They also record the time of each binding for the Lease.
func (e *Election) Hooks(ctx context.Context, _ *hook.Scheduler) (hook.Hooks, error) {
	return hook.Hooks{
		Pop:      func(next hook.PopFunc) hook.PopFunc { return e.whileLeading(ctx, next) },
		Extender: func(extender fwk.Extender) fwk.Extender { return leaderExtender{extender, e, ctx} },
		Bound:    func(*corev1.Pod, string) { e.annotations.lastBindTime.Store(new(metav1.Now())) },
	}, nil
}

// Transport holds a client's writes back unless this replica leads.
func (e *Election) Transport(next http.RoundTripper) http.RoundTripper {
	return leaderTransport{e, next}
}

// whileLeading pauses the scheduling loop unless this replica leads.
func (e *Election) whileLeading(ctx context.Context, next hook.PopFunc) hook.PopFunc {
	markSynced := sync.OnceFunc(func() { close(e.synced) })
	return func(logger klog.Logger) (framework.QueuedEntityInfo, error) {
		markSynced() // Upstream asks for a pod only once its caches have synced.
		if !e.awaitLeadership(ctx) {
			return nil, nil
		}
		entity, err := next(logger)
		// The wait for a pod can outlast the lease.
		if !e.awaitLeadership(ctx) {
			return nil, nil
		}
		return entity, err
	}
}

// leaderTransport is needed because a binding can wait for the client's rate limit, or for a volume, until after the lease has expired.
type leaderTransport struct {
	election *Election
	next     http.RoundTripper
}

func (t leaderTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if ctx := request.Context(); request.Method != http.MethodGet && !t.election.awaitLeadership(ctx) {
		return nil, ctx.Err()
	}
	return t.next.RoundTrip(request)
}

// leaderExtender does the same for the bindings that an extender makes for the scheduler.
type leaderExtender struct {
	fwk.Extender
	election *Election
	ctx      context.Context // Bind takes none.
}

func (x leaderExtender) Bind(binding *corev1.Binding) error {
	if !x.election.awaitLeadership(x.ctx) {
		return x.ctx.Err()
	}
	return x.Extender.Bind(binding)
}
