package manifest

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
)

const (
	nodeHead = "apiVersion: v1\nkind: Node\n"
	podHead  = "apiVersion: v1\nkind: Pod\n"
)

func TestDecodeTellsMistakesFromNewerFields(t *testing.T) {
	for text, want := range map[string]string{
		nodeHead + "spec:\n  Taints: []":                                              `f:4: spec.Taints: keys are case-sensitive; write "taints"`,
		nodeHead + "spec:\ntaints: []":                                                "f:4: taints: unknown field here; it belongs further in, as under spec",
		nodeHead + "status: {}\nallocatable: {}":                                      "f:4: allocatable: unknown field here; it belongs further in, as under status",
		nodeHead + "metadata:\n  taints: []":                                          "f:4: metadata.taints: unknown field here; it belongs under spec",
		nodeHead + "metadata:\n  labels:\n  a.io/zone: b":                             `f:5: metadata.a.io/zone: unknown field`,
		nodeHead + "spec:\n  taints:\n  - unschedulable: true":                        "f:5: spec.taints[0].unschedulable: unknown field here; it belongs further out",
		nodeHead + "status: {Capacity: {}}":                                           "f:3: status.Capacity: keys are case-sensitive",
		podHead + "spec: {nodename: a}":                                               "f:3: spec.nodename: keys are case-sensitive",
		podHead + "spec: {containers: [{resources: {requests: {}}}, {requests: {}}]}": "f:3: spec.containers[1].requests: unknown field here; it belongs further in, as under spec.containers[1].resources",
		podHead + "spec: {containers: [{resources: {cpu: 1}}]}":                       "f:3: spec.containers[0].resources.cpu: unknown field",
		podHead + "metadata: {creationTimestamp: yesterday}":                          "f:3: metadata.creationTimestamp: not a time; write it like 2026-",
		podHead + "spec: {overhead: {cpu: much}}":                                     `f:3: spec.overhead[cpu]: not a quantity; write an amount, such as 500m, "1.5" or`,

		podHead + "spec: {sails: 2, containers: [{rigging: {Name: a}}]}": "",
		podHead + "spec: {image: a, containers: [{image: a}]}":           "",
		podHead + "spec: {priority: 1, containers: [{priority: 2}]}":     "",
		podHead + "status: {restartCount: 1, overhead: {}}":              "",
	} {
		var into any = &corev1.Pod{}
		if strings.HasPrefix(text, nodeHead) {
			into = &corev1.Node{}
		}
		err := only(t, text).Decode(into)
		if (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestDecodeRefusesQuantitiesThatTakeForEverToParse(t *testing.T) {
	for text, want := range map[string]string{
		`spec: {overhead: {cpu: "1e-999999999"}}`:                       "f:3: spec.overhead[cpu]: not a quantity",
		`spec: {overhead: {cpu: 1e999999999}}`:                          "f:3: spec.overhead[cpu]: not a quantity",
		`spec: {overhead: {cpu: "` + strings.Repeat("7", 1<<20) + `"}}`: "f:3: spec.overhead[cpu]: not a quantity",
		`spec: {volumes: [{emptyDir: {sizeLimit: " 1E-999999999"}}]}`:   "f:3: spec.volumes[0].emptyDir.sizeLimit: not a quantity",
		`spec: {overhead: {hugepages-1e-999999999: 1}}`:                 "f:3: spec.overhead[hugepages-1e-999999999]: not a page size",
	} {
		if err := only(t, podHead+text).Decode(&corev1.Pod{}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
	const class = `spec: {selectors: [{cel: {expression: 'quantity("1e-999999999").isInteger()'}}]}`
	if err := only(t, head+class).Decode(&resourcev1.DeviceClass{}); err == nil || !strings.Contains(err.Error(), "cel.expression: a quantity in this") {
		t.Errorf("got %v, want the expression to be refused", err)
	}
}
