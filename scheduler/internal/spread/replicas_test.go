package spread_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/controller/deployment/util"

	"plimsoll.dev/plimsoll/scheduler/internal/spread"
	"plimsoll.dev/plimsoll/test/fixture"
)

func TestANodesShareOfAControllersPods(t *testing.T) {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: "web"}
	rollingOut := metav1.ObjectMeta{Namespace: namespace, Name: "web", Annotations: map[string]string{util.DesiredReplicasAnnotation: "5"}}
	terminating := func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.Unix(1, 0)) }
	oneCPU := fixture.Capacity(corev1.ResourceCPU, "1")
	four, five := new(int32(4)), new(int32(5))
	packing := configv1.KubeSchedulerProfile{SchedulerName: new(ours), PluginConfig: append(spread.Args{KeepReplicasApart: true}.PluginConfig(),
		configv1.PluginConfig{Name: "NodeResourcesFit", Args: runtime.RawExtension{Raw: []byte(`{"scoringStrategy":{"type":"MostAllocated"}}`)}})}

	// One of the controller's pods runs on "used". A second may join it from five replicas up.
	for name, tc := range map[string]struct {
		kind       string
		controller runtime.Object
		old        []fixture.PodOption
		want       string
	}{
		"a ReplicaSet of four":             {"ReplicaSet", &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: four}}, nil, "empty"},
		"a ReplicaSet of five":             {"ReplicaSet", &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: five}}, nil, "used"},
		"a rollout on its way to five":     {"ReplicaSet", &appsv1.ReplicaSet{ObjectMeta: rollingOut, Spec: appsv1.ReplicaSetSpec{Replicas: four}}, nil, "used"},
		"a StatefulSet of five":            {"StatefulSet", &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: five}}, nil, "used"},
		"a ReplicationController of four":  {"ReplicationController", &corev1.ReplicationController{ObjectMeta: meta, Spec: corev1.ReplicationControllerSpec{Replicas: four}}, nil, "empty"},
		"a ReplicationController of five":  {"ReplicationController", &corev1.ReplicationController{ObjectMeta: meta, Spec: corev1.ReplicationControllerSpec{Replicas: five}}, nil, "used"},
		"a controller that is not seen":    {"ReplicaSet", nil, nil, "empty"},
		"a custom controller":              {"StrimziPodSet", nil, nil, "empty"},
		"a Job":                            {"Job", nil, nil, "used"},
		"a custom controller's batch work": {"SparkApplication", nil, nil, "used"},
		"a DaemonSet":                      {"DaemonSet", nil, nil, "used"},
		"a terminating pod does not count": {"ReplicaSet", nil, []fixture.PodOption{terminating}, "used"},
		"nor does another revision's":      {"ReplicaSet", nil, []fixture.PodOption{ownedBy("ReplicaSet", "web-old")}, "used"},
	} {
		t.Run(name, func(t *testing.T) {
			owner := ownedBy(tc.kind, "web")
			old := pod("old", nil, append([]fixture.PodOption{owner, on("used")}, tc.old...)...)
			incoming := pod("new", nil, owner)
			incoming.Spec.RestartPolicy = corev1.RestartPolicyAlways
			if tc.kind == "Job" || tc.kind == "SparkApplication" {
				incoming.Spec.RestartPolicy = corev1.RestartPolicyNever
			}
			objects := []runtime.Object{fixture.Node("empty", oneCPU), fixture.Node("used", oneCPU), old, incoming}
			if tc.controller != nil {
				objects = append(objects, tc.controller)
			}
			c := startCluster(t, decode(t, packing), objects...)
			if chosen, _ := c.try("new"); chosen != tc.want {
				t.Errorf("chose %s, want %s", chosen, tc.want)
			}
		})
	}
}
