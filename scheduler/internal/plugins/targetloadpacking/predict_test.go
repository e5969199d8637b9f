package targetloadpacking

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

func TestPrediction(t *testing.T) {
	p := pluginWith(t, `{"defaultRequests":{"cpu":"300m"},"defaultRequestsMultiplier":"2"}`).args.spec
	const limit = "resources: {limits: {cpu: 100m}}"
	for spec, want := range map[string]float64{
		"containers: [{resources: {limits: {cpu: 500m}, requests: {cpu: 100m}}}]":                            500,
		"containers: [{resources: {limits: {memory: 1Gi}, requests: {cpu: 100m}}}]":                          200,
		"containers: [{}, {" + limit + "}]":                                                                  400,
		"{overhead: {cpu: 50m}, containers: [{" + limit + "}]}":                                              150,
		"{initContainers: [{}, {restartPolicy: Always, " + limit + "}], containers: [{" + limit + "}]}":      200,
		"{resources: {limits: {cpu: 2}, requests: {cpu: 1m}}, overhead: {cpu: 50m}, containers: [{}, {}]}":   2050,
		"{resources: {requests: {cpu: 2}}, initContainers: [{restartPolicy: Always}], containers: [{}, {}]}": 4000,
		"{resources: {limits: {memory: 1Gi}}, containers: [{}]}":                                             300,
	} {
		var pod corev1.Pod
		if err := yaml.UnmarshalStrict([]byte(spec), &pod.Spec); err != nil {
			t.Fatal(err)
		}
		if got := p.limitsFirst(&pod)[load.CPU]; got != want {
			t.Errorf("%s: got %vm, want %vm", spec, got, want)
		}
	}
}

func TestInitContainersCountUntilThePodRuns(t *testing.T) {
	const containers = "containers: [{resources: {limits: {cpu: 100m}}}]"
	const sidecar, build = "{restartPolicy: Always, resources: {limits: {cpu: 50m}, requests: {cpu: 50m}}}", "{resources: {requests: {cpu: 2}}}"
	for text, want := range map[string]float64{
		"{spec: {initContainers: [" + build + "], " + containers + "}}":                           2000,
		"{spec: {initContainers: [" + sidecar + ", " + build + "], " + containers + "}}":          2050,
		"{spec: {initContainers: [" + build + "], " + containers + "}, status: {phase: Running}}": 100,
	} {
		var pod corev1.Pod
		if err := yaml.UnmarshalStrict([]byte(text), &pod); err != nil {
			t.Fatal(err)
		}
		for _, m := range []model{declaredModel{}, &observedModel{spec: specPredictor{multiplier: 1}}} {
			if got := m.predict(&pod).Amounts[load.CPU]; got != want {
				t.Errorf("%T, %s: got %vm, want %vm", m, text, got, want)
			}
		}
	}
}

func TestWhichPodsAreUnseen(t *testing.T) {
	since := time.Date(2025, 1, 1, 12, 0, 0, 0, time.UTC)
	const before, after = `"2025-01-01T11:59:59Z"`, `"2025-01-01T12:00:01Z"`
	const old = "phase: Running, startTime: " + before
	for status, unseen := range map[string]bool{
		"":                                      true,
		"phase: Pending, startTime: " + before:  true,
		"phase: Running, startTime: " + after:   true,
		"phase: Succeeded, startTime: " + after: false,
		"phase: Failed, startTime: " + after:    false,
		"phase: Running":                        false,
		old:                                     false,
		old + ", containerStatuses: [{state: {running: {startedAt: " + before + "}}}]":                 false,
		old + ", containerStatuses: [{}, {state: {running: {startedAt: " + after + "}}}]":              true,
		old + ", containerStatuses: [{restartCount: 1, state: {running: {startedAt: " + after + "}}}]": false,
	} {
		pod := podOf("pod", "1").Obj()
		if err := yaml.UnmarshalStrict([]byte("{"+status+"}"), &pod.Status); err != nil {
			t.Fatal(err)
		}
		if got := load.IsUnmeasured(pod, load.Sample{Since: since}); got != unseen {
			t.Errorf("{%s}: unmeasured is %t", status, got)
		}
	}
}
