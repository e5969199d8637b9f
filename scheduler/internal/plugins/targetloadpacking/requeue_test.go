package targetloadpacking

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

func TestWhenARejectedPodIsReportedAndRetried(t *testing.T) {
	r := &rejectedPods{
		args: &Args{maxUtilization: percentages{load.CPU: 60}},
		pods: map[types.UID]rejectedPod{}, nodes: [...]map[string]float64{{}, {}},
	}
	r.add(podOf("pod", "400m").Obj(), load.Amounts{400}, "a", load.CPU)
	for _, step := range []struct {
		name              string
		elapsed           time.Duration
		limit             string
		headroom          float64
		retried, reported bool
	}{
		{"the first refresh", 0, "400m", 100, false, true},
		{"the prediction outgrows the new headroom", time.Minute, "600m", 500, false, false},
		{"there is headroom for that too", 2 * time.Minute, "600m", 700, true, false},
		{"the event is getting old", reportInterval, "600m", 700, false, true},
	} {
		snapshot := &load.Snapshot{Time: time.Unix(0, 0).Add(step.elapsed)}
		retryable, unreported := r.takeRetryable([]*corev1.Pod{podOf("pod", step.limit).Obj()},
			&estimates{snapshot: snapshot, model: declaredModel{snapshot: snapshot}}, map[string]load.Amounts{"a": {step.headroom}})
		if retried, reported := len(retryable) > 0, len(unreported) > 0; retried != step.retried || reported != step.reported {
			t.Errorf("%s: retried is %t, and reported is %t", step.name, retried, reported)
		}
	}
}
