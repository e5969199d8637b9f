package targetloadpacking

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/component-base/metrics/legacyregistry"

	"plimsoll.dev/plimsoll/internal/leaseannotation"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

func loadsOf(nodes string) map[string]float64 {
	loads := map[string]float64{}
	for name := range strings.SplitSeq(nodes, "") {
		loads[name] = 10
	}
	return loads
}

func TestReport(t *testing.T) {
	tests := map[string]struct {
		measured  string
		err       error
		offset    time.Duration
		available bool
		reason    string
		message   string
	}{
		"complete": {measured: "abcdefgh", available: true, reason: "MetricsComplete", message: "metrics for 8 of 8 nodes"},
		"partial":  {measured: "cdefgh", available: true, reason: "MetricsPartial", message: "metrics for 6 of 8 nodes; none for a, b"},
		"mostly missing": {
			measured: "c", available: true, reason: "MetricsPartial", message: "metrics for 1 of 8 nodes; none for a, b, d, e, f and 2 more",
		},
		"empty": {
			err: fmt.Errorf("%w: why", load.ErrNoData), reason: "MetricsMissing", message: "metrics for 0 of 8 nodes; no usable measurement: why",
		},
		"stale": {
			measured: "abcdefgh", offset: -time.Hour, reason: "MetricsMissing",
			message: "metrics for 0 of 8 nodes; the source has no sample newer than metricsMaxAge (3m0s); check the source and its clock, or raise metricsMaxAge",
		},
		"failed":           {err: errors.New("down"), reason: "SourceFailed", message: "down"},
		"failed at length": {err: errors.New(strings.Repeat("é", 5000)), reason: "SourceFailed", message: strings.Repeat("é", 800)},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, loadsOf("abcdefgh"))
				r.source.offset = test.offset
				r.source.set(loadsOf(test.measured), test.err)
				r.start(cpuOnly)
				want := leaseannotation.LoadMetrics{Available: test.available, Reason: test.reason, Message: test.message}
				for range 3 {
					if diff := cmp.Diff(want, r.state()); diff != "" {
						t.Fatalf("(-want +got):\n%s", diff)
					}
					r.pass(time.Minute)
				}
			})
		})
	}
}

func TestSampleIsUsedUntilMetricsMaxAge(t *testing.T) {
	for name, offset := range map[string]time.Duration{"clocks agree": 0, "the source's clock is ahead": time.Hour} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, map[string]float64{"a": 90})
				r.source.offset = offset
				r.start(`{"prediction":"Declared","targetMemoryUtilization":0,"maxUtilization":60,"metricsMaxAge":"30s"}`)
				r.source.set(nil, errors.New("down"))
				r.create(podOf("pod", "400m"))
				r.pass(29 * time.Second)
				r.wantOn("pod", "")
				r.pass(8 * time.Second)
				r.wantOn("pod", "a")
			})
		})
	}
}

func TestPrometheusMetrics(t *testing.T) {
	gather := func() map[string]float64 {
		families, err := legacyregistry.DefaultGatherer.Gather()
		if err != nil {
			t.Error(err)
		}
		values := map[string]float64{}
		for _, family := range families {
			if name, ours := strings.CutPrefix(family.GetName(), "plimsoll_load_"); ours {
				for _, metric := range family.GetMetric() {
					values[name+"/"+metric.GetLabel()[0].GetValue()] = float64(int(metric.GetGauge().GetValue() + metric.GetCounter().GetValue()))
				}
			}
		}
		return values
	}
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, loadsOf("abc"))
		r.source.set(loadsOf("a"), nil)
		stop := r.start(cpuOnly)
		r.source.set(nil, errors.New("down"))
		r.pass(35 * time.Second)
		want := map[string]float64{"data_age_seconds/packer": 35, "fetch_errors_total/packer": 3, "nodes_without_data/packer": 2}
		if diff := cmp.Diff(want, gather()); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
		stop()
		if left := gather(); len(left) > 0 {
			t.Errorf("metrics outlive the plugin: %v", left)
		}
	})
}
