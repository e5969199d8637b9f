package loadvariationriskbalancing

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	st "k8s.io/kubernetes/pkg/scheduler/testing"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// percentOfNode returns a pod that requests those percentages of the node in expectScore.
func percentOfNode(cpu, memory float64) *st.PodWrapper {
	return st.MakePod().Req(map[corev1.ResourceName]string{corev1.ResourceCPU: fmt.Sprint(cpu), corev1.ResourceMemory: fmt.Sprint(memory, "Gi")})
}

func balancerWith(t *testing.T, rawArgs []byte, samples ...load.Sample) *balancer {
	t.Helper()
	a, errs := parseArgs(rawArgs, field.NewPath("args"))
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	b := newBalancer(a)
	for _, sample := range samples {
		b.refresh(&load.Snapshot{Samples: map[string]load.Sample{"a": sample}})
	}
	return b
}

func expectScore(t *testing.T, b *balancer, want int64, pod *st.PodWrapper, placed ...*corev1.Pod) {
	t.Helper()
	node := framework.NewNodeInfo(placed...)
	node.SetNode(st.MakeNode().Name("a").Capacity(map[corev1.ResourceName]string{corev1.ResourceCPU: "100", corev1.ResourceMemory: "100Gi"}).Obj())
	if got, status := b.Score(t.Context(), framework.NewCycleState(), pod.Obj(), node); got != want || !status.IsSuccess() {
		t.Errorf("got score %d and status %v, want %d", got, status, want)
	}
}

func TestScoreCases(t *testing.T) {
	type usage struct{ Mean, Deviation, Request float64 }
	var cases []struct {
		CPU                     usage
		Memory                  *usage
		SafeVarianceSensitivity *float64
		Score                   int64
	}
	content, err := os.ReadFile("testdata/risk-scores.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if err := yaml.UnmarshalStrict(content, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("got %d cases and error %v", len(cases), err)
	}
	for i, c := range cases {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			sample, pod := load.Sample{Percent: c.CPU.Mean, Deviation: &c.CPU.Deviation}, percentOfNode(c.CPU.Request, 0)
			if c.Memory != nil {
				sample.MemoryPercent, sample.MemoryDeviation, pod = &c.Memory.Mean, &c.Memory.Deviation, percentOfNode(c.CPU.Request, c.Memory.Request)
			}
			rawArgs, _ := json.Marshal(map[string]*float64{"safeVarianceSensitivity": c.SafeVarianceSensitivity})
			expectScore(t, balancerWith(t, rawArgs, sample), c.Score, pod)
		})
	}
}

func samplesOf(percents ...float64) (samples []load.Sample) {
	for i, percent := range percents {
		at := time.Unix(1000, 0).Add(time.Duration(i) * time.Minute)
		// Each sample arrives twice, as the poller is faster than the source.
		samples = append(samples, load.Sample{Percent: percent, Time: at, Since: at}, load.Sample{Percent: percent, Time: at, Since: at})
	}
	return samples
}

func TestDeviationIsDerivedFromSamples(t *testing.T) {
	swinging := []float64{10, 50, 10, 50}
	expectScore(t, balancerWith(t, nil, samplesOf(50, 50, 50, 50)...), 75, percentOfNode(0, 0))
	expectScore(t, balancerWith(t, nil, samplesOf(swinging...)...), 65, percentOfNode(0, 0))
	expectScore(t, balancerWith(t, []byte(`{"safeVarianceMargin": 0}`), samplesOf(swinging...)...), 75, percentOfNode(0, 0))

	for range 180 {
		swinging = append(swinging, 50)
	}
	expectScore(t, balancerWith(t, nil, samplesOf(swinging...)...), 75, percentOfNode(0, 0))
}

func TestPodsThatNoSampleShowsCountAtTheirRequests(t *testing.T) {
	measured := percentOfNode(30, 0).UID("measured").Phase(corev1.PodRunning).StartTime(metav1.Unix(1, 0)).Obj()
	assumed := percentOfNode(20, 0).UID("assumed").Obj()
	expectScore(t, balancerWith(t, nil, samplesOf(10)...), 85, percentOfNode(0, 0), measured, assumed)
	expectScore(t, balancerWith(t, nil), 75, percentOfNode(0, 0), measured, assumed)
}

func TestNegativeArgumentsAreRefused(t *testing.T) {
	_, errs := parseArgs([]byte(`{"safeVarianceMargin": -1, "safeVarianceSensitivity": -2}`), field.NewPath("args"))
	if len(errs) != 2 || !strings.Contains(errs[0].Error(), "args.safeVarianceMargin: Invalid value: -1: must not be negative") {
		t.Errorf("got %v, want an error for each", errs)
	}
}
