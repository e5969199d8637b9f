package app

import (
	"strings"
	"testing"
)

func TestFeatureGatesFlag(t *testing.T) {
	const (
		gangProfile       = profileHead + "metadata: {name: a}\nspec: {plugins: {multiPoint: {enabled: [{name: GangScheduling}]}}}\n"
		gangConfiguration = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n" +
			"clientConnection: {qps: 500, burst: 1000}\nprofiles: [{schedulerName: a, plugins: {multiPoint: {enabled: [{name: GangScheduling}]}}}]\n"
	)
	for command, c := range map[string]struct{ stdin, want string }{
		"validate -o json": {gangProfile, `"GenericWorkload": true`},
		"explain":          {gangProfile, "Feature gates: GenericWorkload=true"},
		"render":           {gangProfile, "GangScheduling"},
		"import":           {gangConfiguration, "GangScheduling"},
	} {
		t.Run(command, func(t *testing.T) {
			typed(t, "plimsoll "+command+" -f - --feature-gates GenericWorkload=true", c.stdin).expect(t, 0, c.want, "")
			without := typed(t, "plimsoll "+command+" -f -", c.stdin)
			if without.status != exitFailure || !strings.Contains(without.stdout+without.stderr, "--feature-gates=GenericWorkload=true") {
				t.Errorf("without the gate, got %+v", without)
			}
		})
	}
	for args, want := range map[string]string{
		"validate -f - --feature-gates GenericWorkloads=true":                    `--feature-gates: no feature gate "GenericWorkloads"`,
		"validate -f - --feature-gates GenericWorkload=true --kube-version 1.34": "--feature-gates: GenericWorkload does not exist in Kubernetes 1.34",
		"validate -f - --feature-gates GenericWorkload=true --kube-version 1.36": "which Kubernetes 1.36 does not have; remove the gate, or use --kube-version 1.37",
		"explain packer --feature-gates GenericWorkload=true":                    "--kube-version and --feature-gates are for files",
	} {
		t.Run(args, func(t *testing.T) { typed(t, "plimsoll "+args, plainProfile).expect(t, exitUsage, "", want) })
	}
}

func TestSimulateTheSampleGang(t *testing.T) {
	const args = "-f config/samples/gpu-packing.yaml -f config/samples/workloads/training-job.yaml --snapshot -"
	var threeNodes string
	for _, name := range []string{"a", "b", "c"} {
		threeNodes += "---\n{apiVersion: v1, kind: Node, metadata: {name: " + name + "}, status: {allocatable: {cpu: 8, memory: 64Gi, pods: 110, nvidia.com/gpu: 8}}}\n"
	}
	simulateAtRoot(t, args+" --feature-gates GenericWorkload=true --why training-0", threeNodes).
		expect(t, 0, "Placed        0 on 0 nodes  0 on 0 nodes", "").
		expect(t, 0, "A node fits, but the pod was not placed: pod group is unschedulable, minCount (4)", "")
	simulateAtRoot(t, args, threeNodes).expect(t, exitFailure, "", "add --feature-gates=GenericWorkload=true")
}
