package targetloadpacking

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestObservedPacksByUsageAndNotByLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startObserving(t)
		// The node a is at 1100m, because web-1 uses more than the mean. The target is 2000m.
		for i, node := range []string{"a", "a", "b"} {
			name := fmt.Sprint("new-", i)
			r.create(replica(name, "v2", "1", "4"))
			r.wantOn(name, node)
		}
	})
}

func TestStartupPeakLimitsThePodsThatStartOnOneNode(t *testing.T) {
	for name, test := range map[string]struct {
		startup float64
		want    []string
	}{
		"a moderate peak":                         {1000, []string{"a", "a", "b", "b"}},
		"a peak above the target and the maximum": {3900, []string{"a", "b"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, map[string]float64{"a": 10, "b": 1})
				r.source.pods = map[string]float64{"web-0": test.startup}
				r.start(`{"targetUtilization":70,"maxUtilization":90,"targetMemoryUtilization":0}`)
				r.create(replica("web-0", "v1", "100m", "").Node("a"))
				r.run("web-0")
				r.pass(20 * time.Second)
				r.measure(10, map[string]float64{"web-0": 60})
				r.pass(establishedAfter)
				for i, node := range test.want {
					name := fmt.Sprint("new-", i)
					r.create(replica(name, "v1", "100m", ""))
					r.wantOn(name, node)
				}
			})
		})
	}
}

func TestRejectedPodIsRetriedWhenItsWorkloadGetsAHistory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, map[string]float64{"a": 10})
		r.source.pods = map[string]float64{"web-0": 400}
		r.start(`{"prediction":"Observed","maxUtilization":60}`)
		for _, name := range []string{"web-0", "web-1"} {
			r.create(replica(name, "v1", "1", ""))
		}
		r.run("web-0")
		r.pass(time.Minute)
		r.wantOn("web-1", "")
		r.pass(establishedAfter)
		r.wantOn("web-1", "a")
	})
}
