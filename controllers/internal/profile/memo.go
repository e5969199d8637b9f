package profile

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"plimsoll.dev/plimsoll/controllers/internal/apply"
	"plimsoll.dev/plimsoll/controllers/internal/plan"
	"plimsoll.dev/plimsoll/controllers/internal/status"
)

// memo is what the reconciler knows about the latest generation of a profile. The work queue hands
// a profile to one worker at a time, so a memo needs no lock. Other goroutines read only its atomic fields.
type memo struct {
	uid        types.UID
	generation int64
	plan       *plan.Plan
	applier    *apply.Applier
	reporter   *status.Reporter
	nodes      nodeView
	rebalances atomic.Bool
	// series are replaced together, so that no scrape misses one and restarts an alert's wait.
	series atomic.Pointer[[]prometheus.Metric]
}

type memos struct {
	mu     sync.Mutex
	byName map[string]*memo
}

// get returns an empty memo for a profile that is new.
func (m *memos) get(name string) *memo {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byName[name] == nil {
		m.byName[name] = &memo{}
	}
	return m.byName[name]
}

func (m *memos) forget(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.byName, name)
}

func (m *memos) all() map[string]*memo {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.byName)
}

func (m *memos) anyRebalances() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(m.all())), func(known *memo) bool { return known.rebalances.Load() })
}
