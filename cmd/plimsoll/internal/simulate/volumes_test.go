package simulate

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func storageClass(name, fields string) string {
	return fmt.Sprintf(`{apiVersion: storage.k8s.io/v1, kind: StorageClass,
  metadata: {name: %s, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}, %s}`, name, fields)
}

func volumeOn(name, nodeName, fields string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, status: {phase: Available},
  spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, local: {path: /data}, %s
    nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}]}}}}`,
		name, fields, nodeName)
}

func claimSpec(fields string) string {
	return "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, " + fields + "}"
}

func claim(name, fields string) string {
	return "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: " + name + "}, spec: " + claimSpec(fields) + "}"
}

func TestVolumes(t *testing.T) {
	t.Parallel()
	const waiting = "volumeBindingMode: WaitForFirstConsumer, "
	onlyInZoneC := storageClass("zonal", waiting+
		"provisioner: disk.example.com, allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [zc]}]}]")
	local := storageClass("local", waiting+"provisioner: kubernetes.io/no-provisioner")
	const reportingDriver = "{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disk.example.com}, spec: {storageCapacity: true}}"

	user := pod("name: p", "1", "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]")
	scratch := pod("name: p", "1", "volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: "+claimSpec("")+"}}}]")
	set := func(replicas int, fields string) []string {
		return []string{controllerOf("StatefulSet", "db",
			fmt.Sprintf("replicas: %d, volumeClaimTemplates: [{metadata: {name: data}, spec: %s}]", replicas, claimSpec(fields)), podSpec("100m", ""))}
	}
	unchecked := []string{"Volumes: Limits on volumes per node were not checked", "Volumes: Free storage was not checked"}

	runGapCases(t, map[string]gapCase{
		"unknown claim": {threeNodes(), []string{user}, "p=a", []string{`Volumes: without the volume "data": its claim is unknown; add persistentvolumeclaims`}},
		"absent claim":  {threeNodes(claim("other", "")), []string{user}, "p=Unschedulable", unchecked},
		"bound claim":   {threeNodes(claim("data", "volumeName: v"), volumeOn("v", "c", "")), []string{user}, "p=c", unchecked},
		"bound claim, applied again": {
			threeNodes(claim("data", "volumeName: v"), volumeOn("v", "c", "")), []string{claim("data", ""), user}, "p=c", unchecked,
		},
		"unknown volume":   {threeNodes(claim("data", "volumeName: v")), []string{user}, "p=a", []string{"Volumes: add persistentvolumes"}},
		"new claim":        {threeNodes(onlyInZoneC), []string{claim("data", ""), user}, "p=c", unchecked},
		"ephemeral volume": {threeNodes(onlyInZoneC), []string{scratch}, "p=c", unchecked},

		"no default class":       {threeNodes(), set(2, ""), "db-0=a db-1=a", []string{"Volumes: no default one is known; add storageclasses"}},
		"unknown class":          {threeNodes(), set(1, "storageClassName: fast"), "db-0=a", []string{`Volumes: its StorageClass "fast" is unknown`}},
		"class that binds first": {threeNodes(storageClass("eager", "provisioner: disk.example.com")), set(1, ""), "db-0=a", []string{"Volumes: bound before the pod"}},
		"class that waits":       {threeNodes(onlyInZoneC), set(2, ""), "db-0=c db-1=c", unchecked},
		"unknown capacity":       {threeNodes(onlyInZoneC, reportingDriver), set(1, ""), "db-0=c", unchecked},
		"claim from before": {
			threeNodes(onlyInZoneC, claim("data-db-1", "volumeName: v"), volumeOn("v", "b", "")), set(2, ""), "db-0=c db-1=b", unchecked,
		},
		"each local volume is taken once": {
			threeNodes(local, volumeOn("v1", "b", "storageClassName: local,"), volumeOn("v2", "c", "storageClassName: local,")),
			set(3, ""), "db-0=b db-1=c db-2=Unschedulable", unchecked,
		},
		"new local volume": {
			threeNodes(local), append(set(1, ""), strings.Replace(volumeOn("v", "c", "storageClassName: local,"), "Available", "Pending", 1)),
			"db-0=c", unchecked,
		},
		"unknown local volumes": {threeNodes(local), set(1, ""), "db-0=a", []string{"Volumes: that it could take are unknown"}},
		"known capacity": {
			slices.Concat(threeNodes(storageClass("lvm", waiting+"provisioner: disk.example.com"), reportingDriver), []string{
				"{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: b}, spec: {drivers: []}}",
				"{apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: b}, storageClassName: lvm, capacity: 5Gi, " +
					"nodeTopology: {matchLabels: {kubernetes.io/hostname: b}}}",
			}), set(1, ""), "db-0=b", nil,
		},
	})
}
