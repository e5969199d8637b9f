// Package differential tests the fast path. It takes two real schedulers, one of them on the
// upstream path, through the same random changes to a cluster, and compares every scheduling cycle.
package differential

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/component-base/metrics/testutil"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/test/fakeapi"
	"plimsoll.dev/plimsoll/test/randomcluster"
)

// Comparison is one random history of a cluster.
type Comparison struct {
	// Config's first profile must be named ProfileName.
	Config   *config.KubeSchedulerConfiguration
	Registry *plugin.Registry
	// Nodes is the cluster's size at the start, and Steps the number of comparisons. Up to three changes come before each.
	Nodes, Steps int
	Random       *rand.Rand

	// Examples, if set, are mixed into the random pods and nodes.
	Examples randomcluster.Examples
	// BeforeCycle, if set, is for the scheduler on the fast path.
	BeforeCycle func(*Scheduler, []fwk.NodeInfo)
	// Rejecters, if set, gains the name of each plugin that rejects a node.
	Rejecters sets.Set[string]
}

// Run returns the first difference between the two schedulers, or "".
func (c Comparison) Run(t *testing.T) (difference string) {
	t.Helper()
	fakeapi.InBubble(t, func(ctx context.Context, t *testing.T) {
		cluster := randomcluster.New(t, c.Random)
		cluster.Examples = c.Examples
		upstream, fast := Start(ctx, t, cluster, c.Config, c.Registry, false), Start(ctx, t, cluster, c.Config, c.Registry, true)
		fast.BeforeCycle = c.BeforeCycle
		cluster.Begin(c.Nodes)
		for step := range c.Steps {
			cluster.Step()
			for pod := range cluster.Replicas {
				want := upstream.Try(ctx, pod)
				if diff := Diff(want, fast.Try(ctx, pod), upstream.batches); diff != "" {
					difference = fmt.Sprintf("step %d (-upstream +fast):\n%s", step, diff)
					return
				}
				for _, result := range want.FilterResults {
					if words := strings.Fields(result); len(words) > 1 && c.Rejecters != nil {
						c.Rejecters.Insert(words[1])
					}
				}
				cluster.Settle(pod, best(want))
			}
		}
	})
	return difference
}

// Diff compares the chosen nodes only if serial is true. When several goroutines filter, chance breaks ties.
func Diff(want, got *Outcome, serial bool) string {
	options := []cmp.Option{cmpopts.IgnoreUnexported(Outcome{})}
	if !serial {
		options = append(options, cmpopts.IgnoreFields(Outcome{}, "Chosen"))
	}
	return cmp.Diff(want, got, options...)
}

// best is Chosen with ties broken by name, so that a seed always gives the same history.
func best(o *Outcome) string {
	chosen := o.Chosen
	for name, total := range o.Totals {
		if total == o.Totals[chosen] {
			chosen = min(chosen, name)
		}
	}
	return chosen
}

// FastPathCounter returns a function that says how much plimsoll_fastpath_NAME has grown since, for one step or reason.
func FastPathCounter(name, labelValue string) func() float64 {
	label := "step"
	if name == "fallbacks_total" {
		label = "reason"
	}
	read := func() float64 {
		// It fails while the metric has no series, and the count is then 0.
		values, _ := testutil.GetCounterValuesFromGatherer(legacyregistry.DefaultGatherer, "plimsoll_fastpath_"+name, map[string]string{"profile": ProfileName}, label)
		return values[labelValue]
	}
	before := read()
	return func() float64 { return read() - before }
}
