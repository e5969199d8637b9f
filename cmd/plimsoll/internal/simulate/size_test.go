package simulate

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

func TestInputLimit(t *testing.T) {
	t.Parallel()
	large := "tolerations: [" + strings.Repeat("{key: a, operator: Exists}, ", 500) + "]"
	var workloads, defaults []string
	for i := range 20 {
		workloads = append(workloads, deployment(fmt.Sprint("w", i), 5000, "1", large))
	}
	for i := range 2000 {
		defaults = append(defaults, fmt.Sprintf("example.com/r%d: 1", i))
	}
	limitRange := "{apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: {limits: [{type: Container, default: {" + strings.Join(defaults, ", ") + "}}]}}"
	claims := "replicas: 5000, volumeClaimTemplates: [{metadata: {name: v, annotations: {a: " + strings.Repeat("a", 120_000) +
		"}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}}}]"

	for name, s := range map[string]scenario{
		"many workloads":     {cluster: threeNodes(), workloads: workloads},
		"grown by admission": {cluster: threeNodes(limitRange), workloads: []string{deployment("web", 5000, "1", "")}},
		"claims":             {cluster: threeNodes(), workloads: []string{controllerOf("StatefulSet", "db", claims, podSpec("1", ""))}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const want = "with its 5000 pods, the cluster's objects and the pods to place take more than the limit of 512 MiB"
			if _, err := Run(t.Context(), s.input(t)); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got the error %v, want %q", err, want)
			}
		})
	}
}

func TestLargeSnapshotIsRefused(t *testing.T) {
	t.Parallel()
	cluster, text := snapshot.New(profile.BuiltInRegistry()), strings.Repeat("a", 1<<20)
	for i := range 512 {
		if err := cluster.CheckSize(); err != nil {
			t.Fatalf("with %d MiB: %v", i, err)
		}
		cluster.Add(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(i), Labels: map[string]string{"a": text}}})
	}
	if err := cluster.CheckSize(); !strings.Contains(fmt.Sprint(err), "more than the limit of 512 MiB") {
		t.Errorf("got the error %v", err)
	}
}

func TestLongMessagesAreCut(t *testing.T) {
	t.Parallel()
	message := newPending(PendingUnschedulable, "a"+strings.Repeat("é", 1000)).Message
	if len(message) != 1023+len(" ...") || !utf8.ValidString(message) {
		t.Errorf("got %d bytes: %q", len(message), message)
	}
}
