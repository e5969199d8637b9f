package simulate

import "testing"

func TestDefaultsWrittenAtAdmissionGiveWayToTheSimulatedProfiles(t *testing.T) {
	t.Parallel()
	const (
		metadata = `labels: {app: web, pod-template-hash: abc}, annotations: {plimsoll.dev/spread-defaults: "topology.kubernetes.io/zone DoNotSchedule 1"}`
		stored   = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]"
	)
	var cluster []string
	for _, n := range []string{"a", "b", "c"} {
		cluster = append(cluster, node(n, "z"+n), ownedPod("web-"+n, "ReplicaSet/web-abc", n, "1", metadata, stored))
	}
	for spec, nodes := range map[string]int{evenOverZones: 3, mostAllocated + "topologySpread: {defaultConstraints: []}": 1} {
		expect(t, "the nodes in use with "+spec, scenario{spec: spec, cluster: cluster, repack: &RepackOptions{}}.run(t).Profile.NodesInUse, nodes)
		expect(t, "Pending after a zone's loss with "+spec, scenario{spec: spec, cluster: cluster, lose: "topology.kubernetes.io/zone=za"}.run(t).Profile.Pending, 0)
	}
}
