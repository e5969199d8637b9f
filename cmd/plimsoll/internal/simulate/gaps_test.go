package simulate

import (
	"fmt"
	"strings"
	"testing"
)

// gapCase is a run of the packing profile, which prefers a to b and b to c.
type gapCase struct {
	cluster, workloads []string
	results            string
	notes              []string
}

func runGapCases(t *testing.T, cases map[string]gapCase) {
	t.Helper()
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := scenario{spec: packing, cluster: test.cluster, workloads: test.workloads}.run(t)
			expect(t, "the results", results(result.Profile), test.results)
			expectNotes(t, result, test.notes...)
		})
	}
}

func TestSnapshotsPods(t *testing.T) {
	t.Parallel()
	web := []string{deployment("web", 1, "2", "")}
	const disk = "volumes: [{name: tmp, emptyDir: {}}, {name: d, iscsi: {targetPortal: 127.0.0.1, iqn: 'iqn.2001-04.com.example:d', lun: 0}}]"
	inPhase := func(phase string) string {
		return strings.TrimSuffix(pod("name: old", "2", "nodeName: a"), "}") + ", status: {phase: " + phase + "}}"
	}
	ownedBy := func(apiVersion, kind, name string) string {
		return pod(fmt.Sprintf("name: old, labels: {pod-template-hash: abc}, "+
			"ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: u, controller: true}]", apiVersion, kind, name), "2", "nodeName: a")
	}
	ofWeb := ownedBy("apps/v1", "ReplicaSet", "web-abc")
	setOfWeb := strings.Replace(controllerOf("ReplicaSet", "web", "", podSpec("2", "")), "{name: web}",
		"{name: web-abc, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: u, controller: true}]}", 1)
	runGapCases(t, map[string]gapCase{
		"running":         {threeNodes(inPhase("Running")), web, "web-0=b", nil},
		"starting":        {threeNodes(inPhase("Pending")), web, "web-0=b", nil},
		"succeeded":       {threeNodes(inPhase("Succeeded")), web, "web-0=a", nil},
		"failed":          {threeNodes(inPhase("Failed")), web, "web-0=a", nil},
		"on another node": {threeNodes(pod("name: old", "2", "nodeName: gone")), web, "web-0=a", []string{"MissingObjects: 1 pod on nodes that the cluster does not have"}},
		"without a node":  {threeNodes(pod("name: old", "2", "")), web, "web-0=a", []string{"WaitingPods: 1 pod of the cluster's own"}},

		"refused more CPU": {threeNodes(`{apiVersion: v1, kind: Pod, metadata: {name: old}, spec: ` + podSpec("2", "nodeName: a") + `, status: {
  conditions: [{type: Ready, status: "True"}, {type: PodResizePending, status: "True", reason: Infeasible}],
  containerStatuses: [{name: main, resources: {requests: {cpu: "0"}}, allocatedResources: {cpu: "0"}}]}}`), web, "web-0=a", nil},
		"holding a disk": {
			threeNodes(pod("name: old", "1m", "nodeName: a, "+disk)), []string{deployment("web", 1, "1", disk)}, "web-0=b", nil,
		},

		"of the same Deployment": {threeNodes(ofWeb), web, "web-0=a", []string{"ReplacedPods: Deployment/web: Already in the cluster"}},
		"of a longer name":       {threeNodes(ownedBy("apps/v1", "ReplicaSet", "web-admin-abc")), web, "web-0=b", nil},
		"of another kind":        {threeNodes(ownedBy("apps/v1", "StatefulSet", "web")), web, "web-0=b", nil},
		"of the same StatefulSet": {
			threeNodes(ownedBy("apps/v1", "StatefulSet", "db")), []string{controllerOf("StatefulSet", "db", "", podSpec("2", ""))},
			"db-0=a", []string{"ReplacedPods: StatefulSet/db: Already in the cluster"},
		},
		"of a paused Deployment": {
			threeNodes(ofWeb), []string{controllerOf("Deployment", "web", "paused: true", podSpec("2", "")), deployment("api", 1, "2", "")},
			"api-0=b", []string{"NoPods: spec.paused is true"},
		},
		"of an autoscaled Deployment": {
			threeNodes(ofWeb, strings.Replace(ofWeb, "name: old", "name: older", 1)), []string{controllerOf("Deployment", "web", "", podSpec("2", ""))},
			"web-0=a", []string{"ReplacedPods: Already in the cluster", "ReplacedPods: Deployment/web: Shrunk from 2 running pods to 1"},
		},
		"saved with their controllers": {
			threeNodes(ofWeb), []string{ofWeb, web[0], setOfWeb},
			"web-0=a", []string{"SkippedObjects: Pod/old, ReplicaSet/web-abc: Skipped, as the controller", "ReplacedPods: Deployment/web"},
		},
		"saved as the workload": {
			threeNodes(ofWeb),
			[]string{strings.NewReplacer("name: old", "name: old, uid: u1", "nodeName: a", "nodeName: c, priority: 5").Replace(ofWeb)},
			"old=a", []string{"ReplacedPods: Pod/old", `NodeName: the node is "c"`, "MissingObjects: belongs to ReplicaSet/web-abc"},
		},

		"none":             {[]string{node("a", "za")}, web, "web-0=a", []string{"MissingObjects: The snapshot has no pods"}},
		"of one namespace": {[]string{node("a", "za"), inPhase("Running")}, web, "web-0=a", []string{`MissingObjects: in the namespace "default"; if it was taken without -A`}},
	})
}

func TestWorkloadNotes(t *testing.T) {
	t.Parallel()
	one := func(fields string) []string { return []string{deployment("web", 1, "1", fields)} }
	avoiding := func(namespaceLabels string) []string {
		return one("affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, " +
			"labelSelector: {matchLabels: {app: noisy}}, namespaceSelector: {matchLabels: {" + namespaceLabels + "}}}]}}")
	}
	noisy := pod("name: noisy, namespace: batch, labels: {app: noisy}", "1m", "nodeName: a")
	const batch = "{apiVersion: v1, kind: Namespace, metadata: {name: batch, labels: {team: data}}}"
	older := strings.Replace(node("d", "za"), "status: {", "status: {nodeInfo: {kubeletVersion: v1.34.3-eks-1}, ", 1)

	runGapCases(t, map[string]gapCase{
		"another scheduler": {
			threeNodes(), append(one("schedulerName: other"), deployment("api", 1, "1", "schedulerName: other")), "web-0=a api-0=a",
			[]string{"SchedulerName: Deployment/web, Deployment/api: To use the profile, set schedulerName: trial"},
		},
		"no replicas": {threeNodes(), []string{deployment("web", 0, "1", "")}, "", []string{"NoPods: Deployment/web: No pod is made, as spec.replicas is 0"}},
		"suspended": {
			threeNodes(), []string{controllerOf("Job", "j", "suspend: true", podSpec("1", "restartPolicy: Never"))}, "", []string{"NoPods: spec.suspend is true"},
		},
		"no requests": {
			threeNodes(), []string{controllerOf("Deployment", "web", "", "{schedulerName: trial, containers: [{name: c, image: i}]}")},
			"web-0=a", []string{"MissingObjects: if the namespace has one, add limitranges to the snapshot"},
		},
		"unknown PriorityClass": {threeNodes(), one("priorityClassName: high"), "web-0=a", []string{`MissingObjects: "high" is unknown; add priorityclasses`}},
		"system PriorityClass":  {threeNodes(), one("priorityClassName: system-node-critical"), "web-0=a", nil},
		"unknown RuntimeClass":  {threeNodes(), one("runtimeClassName: vm"), "web-0=a", []string{`MissingObjects: RuntimeClass "vm"`}},
		"resource claims": {
			threeNodes(), one("resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]"), "web-0=a", []string{"Devices: without resourceClaims"},
		},
		"namespace by name":          {threeNodes(noisy), avoiding("kubernetes.io/metadata.name: batch"), "web-0=b", nil},
		"namespace by label":         {threeNodes(noisy, batch), avoiding("team: data"), "web-0=b", nil},
		"namespace by unknown label": {threeNodes(noisy), avoiding("team: data"), "web-0=a", []string{"MissingObjects: add namespaces to the snapshot"}},
		"older nodes":                {threeNodes(older), one(""), "web-0=a", []string{"KubeVersion: The newest node runs Kubernetes 1.34"}},
	})
}

func TestBatchingIsNotedWhereItMatters(t *testing.T) {
	t.Parallel()
	s := scenario{spec: packing + "percentageOfNodesToScore: 0", cluster: append(manyNodes(150), running("p", "n000", "1")), workloads: []string{deployment("web", 2, "1", "")}}
	expectNotes(t, s.run(t), "Batching: Deployment/web: trial scored a new sample of the nodes for each pod")
	s.spec = mostAllocated + "percentageOfNodesToScore: 0" // Pods that are kept apart are never batched.
	expectNotes(t, s.run(t))
	s.spec = packing
	expectNotes(t, s.run(t))
}
