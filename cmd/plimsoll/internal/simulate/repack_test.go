package simulate

import (
	"fmt"
	"strings"
	"testing"
)

// ownedPod is a running pod. Its owner is written as Kind/name.
func ownedPod(name, owner, nodeName, cpu, metadata, fields string) string {
	kind, ownerName, _ := strings.Cut(owner, "/")
	return pod(fmt.Sprintf("name: %s, ownerReferences: [{apiVersion: apps/v1, kind: %s, name: %s, uid: u, controller: true}], %s",
		name, kind, ownerName, metadata), cpu, "nodeName: "+nodeName+", "+fields)
}

// replica is a running pod of the Deployment whose name comes before the dash.
func replica(name, nodeName, cpu, fields string) string {
	app, _, _ := strings.Cut(name, "-")
	return ownedPod(name, "ReplicaSet/"+app+"-abc", nodeName, cpu, "labels: {app: "+app+", pod-template-hash: abc}", fields)
}

func freed(o Outcome) string {
	var names []string
	for _, node := range o.FreedNodes {
		names = append(names, node.Name)
	}
	return strings.Join(names, " ")
}

func boundVolume(key, value string) []string {
	return []string{
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: disk}}`,
		fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {local: {path: /d},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}}}}`, key, value),
	}
}

func TestRepack(t *testing.T) {
	t.Parallel()
	const (
		claim = "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"
		gone  = `deletionTimestamp: "2020-01-01T00:00:00Z"`
	)
	// Each case adds a pod on c. A bare pod keeps a in use, and draws the others there.
	base := []string{node("a", "za"), node("b", "zb"), node("c", "zc"), running("bare", "a", "1"), replica("web-1", "b", "1", "")}
	for name, test := range map[string]struct {
		added      []string
		namespaces []string
		// results are those of the pods that move, and stays is the reason of the added pod if it does not.
		results    string
		stays      StayReason
		now, after int
		freed      string
	}{
		"a Deployment's": {added: []string{replica("web-2", "c", "1", "")}, results: "web-1=a web-2=a", now: 3, after: 1, freed: "b c"},
		"larger first":   {added: []string{ownedPod("x", "Job/x", "c", "2", "", "")}, results: "x=a web-1=a", now: 3, after: 1, freed: "b c"},
		"a DaemonSet's":  {added: []string{ownedPod("x", "DaemonSet/x", "c", "1m", "", "")}, results: "web-1=a", stays: StayDaemonSetOrStatic, now: 2, after: 1, freed: "b"},
		"static": {
			added:   []string{pod("name: x, annotations: {kubernetes.io/config.mirror: abc}", "1m", "nodeName: c")},
			results: "web-1=a", stays: StayDaemonSetOrStatic, now: 2, after: 1, freed: "b",
		},
		"another namespace": {
			added: []string{ownedPod("x", "Job/x", "c", "1m", "namespace: other", "")}, namespaces: []string{"default"},
			results: "web-1=a", stays: StayOtherNamespace, now: 3, after: 2, freed: "b",
		},
		"terminating": {added: []string{ownedPod("x", "Job/x", "c", "3", gone, "")}, results: "web-1=a", now: 2, after: 1, freed: "b"},
		"finished": {
			added:   []string{strings.TrimSuffix(ownedPod("x", "Job/x", "c", "3", "", ""), "}") + ", status: {phase: Succeeded}}"},
			results: "web-1=a", now: 2, after: 1, freed: "b",
		},
		"local volume": {
			added:   append(boundVolume("kubernetes.io/hostname", "c"), ownedPod("x", "StatefulSet/x", "c", "1m", "", claim)),
			results: "web-1=a", stays: StayPinned, now: 3, after: 2, freed: "b",
		},
		"zonal volume": {
			added: append(boundVolume("topology.kubernetes.io/zone", "zc"), ownedPod("x", "StatefulSet/x", "c", "1m", "", claim),
				node("d", "zc"), running("on-d", "d", "500m")),
			results: "x=d web-1=a", now: 4, after: 2, freed: "b c",
		},
		"unknown volume": {
			added:   []string{ownedPod("x", "StatefulSet/x", "c", "1m", "", claim)},
			results: "web-1=a", stays: StayUnknownVolume, now: 3, after: 2, freed: "b",
		},
		"devices": {
			added:   []string{ownedPod("x", "Job/x", "c", "1m", "", "resourceClaims: [{name: gpu, resourceClaimName: gpu}]")},
			results: "web-1=a", stays: StayDevices, now: 3, after: 2, freed: "b",
		},
		"unknown group": {
			added:   []string{ownedPod("x", "Job/x", "c", "1m", "", "schedulingGroup: {podGroupName: g}")},
			results: "web-1=a", stays: StayUnknownPodGroup, now: 3, after: 2, freed: "b",
		},
		"no node matches any more": {
			added:   []string{replica("old-1", "c", "1m", "nodeSelector: {pool: removed}")},
			results: "old-1=Unschedulable web-1=a", now: 3, after: 2, freed: "b",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := scenario{spec: packing, cluster: append(test.added, base...), repack: &RepackOptions{Namespaces: test.namespaces}}.run(t)
			expect(t, "the results", results(result.Profile), test.results)
			expect(t, "nodes in use", [2]int{result.Repack.NodesInUse, result.Profile.NodesInUse}, [2]int{test.now, test.after})
			expect(t, "the freed nodes", freed(result.Profile), test.freed)
			stays := map[StayReason]int{}
			for _, s := range result.Repack.Staying {
				stays[s.Reason] = s.Pods
			}
			if test.stays != "" && stays[test.stays] == 0 {
				t.Errorf("got the staying pods %v, want one with %s", stays, test.stays)
			}
		})
	}
}

// A snapshot has no ReplicaSets, and without one the default scheduler would put every replica on the emptiest node.
func TestRepackKeepsDefaultSpreading(t *testing.T) {
	t.Parallel()
	cluster := threeNodes(replica("web-1", "c", "1m", ""), replica("web-2", "c", "1m", ""), replica("web-3", "c", "1m", ""))
	result := scenario{spec: packing, cluster: cluster, repack: &RepackOptions{}, why: "web"}.run(t)
	expect(t, "the default scheduler's zones", perZone(result.Default), []int{1, 1, 1})
	expect(t, "the explained pod", result.Profile.Why.Pod, Pod{Namespace: "default", Name: "web-1", Workload: "Deployment/web", CurrentNode: "c", Node: "a"})
}

func TestRepackWithWorkloads(t *testing.T) {
	t.Parallel()
	cluster := []string{node("a", "za"), node("b", "zb"), running("bare", "a", "1"), replica("web-1", "b", "1", ""), replica("api-1", "b", "1", "")}
	result := scenario{spec: packing, cluster: cluster, repack: &RepackOptions{}, workloads: []string{deployment("web", 2, "500m", "")}}.run(t)
	expect(t, "the results", results(result.Profile), "api-1=a web-0=a web-1=a")
	expect(t, "the freed nodes", result.Profile.FreedNodes, []FreedNode{{Name: "b", Zone: "zb", MilliCPU: 4000, MemoryBytes: 16 << 30}})

	result = scenario{spec: packing, cluster: cluster, repack: &RepackOptions{}, workloads: []string{deployment("web", 1, "5", "")}}.run(t)
	expect(t, "the freed nodes, with web's new pod Pending", freed(result.Profile), "")
}

func TestRepackKeepsTheOldPodOfAPendingReplacement(t *testing.T) {
	t.Parallel()
	for name, stuck := range map[string]string{
		"refused at once": "nodeSelector: {pool: removed}",
		"retried":         "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: gone}}}]}}",
	} {
		cluster := []string{node("a", "za"), node("b", "zb"), replica("big-1", "a", "3", stuck), running("bare", "b", "500m"), replica("web-1", "b", "3", "")}
		result := scenario{spec: packing, cluster: cluster, repack: &RepackOptions{}}.run(t)
		expect(t, name+": the results", results(result.Profile), "big-1=Unschedulable web-1=b")
		expect(t, name+": the nodes afterwards", result.Profile.Occupancy, result.Repack.Nodes)
	}

	// Packing would choose a for web, if the old pod did not take its room.
	cluster := []string{node("a", "za"), node("b", "zb"), running("bare", "a", "500m"), replica("big-1", "a", "3", "nodeSelector: {pool: removed}"), replica("web-1", "b", "3", "")}
	result := scenario{spec: packing, cluster: cluster, repack: &RepackOptions{}}.run(t)
	expect(t, "the results", results(result.Profile), "big-1=Unschedulable web-1=b")
	expect(t, "the freed nodes", freed(result.Profile), "")
}

func TestRepackLeavesSpareNodesEmpty(t *testing.T) {
	t.Parallel()
	cluster := []string{node("a", "za"), node("b", "za"), replica("web-1", "a", "3", ""), replica("web-2", "b", "3", "")}
	for i := range 20 {
		cluster = append(cluster, node(fmt.Sprint("spare-", i), "za"))
	}
	result := scenario{spec: packing, cluster: cluster, repack: &RepackOptions{}}.run(t)
	expect(t, "the freed nodes", freed(result.Profile), "")
}
