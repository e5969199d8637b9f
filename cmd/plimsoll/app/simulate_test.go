package app

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate"
)

const (
	exampleProfile   = "-f config/samples/bin-packing.yaml"
	exampleWorkloads = "-f docs/examples/simulate/workloads.yaml"
	exampleSnapshot  = "--snapshot docs/examples/simulate/snapshot.yaml"
	exampleRun       = exampleProfile + " " + exampleWorkloads + " " + exampleSnapshot
	repackRun        = exampleProfile + " --repack --snapshot docs/examples/repack/snapshot.yaml"
)

// simulateAtRoot runs the command from the top of the repository, with no cluster configured.
func simulateAtRoot(t *testing.T, args, stdin string) outcome {
	t.Helper()
	if _, err := os.Stat("go.mod"); err != nil {
		t.Chdir("../../..")
	}
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	return typed(t, "plimsoll simulate "+args, stdin)
}

// The JSON is a compatibility promise: whatever the saved result has must stay.
func TestSimulateJSON(t *testing.T) {
	want, err := os.ReadFile("testdata/simulate.json")
	if err != nil {
		t.Fatal(err)
	}
	run := simulateAtRoot(t, exampleProfile+" -f cmd/plimsoll/app/testdata/simulate-workloads.yaml -n shop --why web -o json "+exampleSnapshot, "")
	if diff := cmp.Diff(string(want), run.stdout); diff != "" {
		t.Errorf("%s(-want +got):\n%s", run.stderr, diff)
	}
}

func TestSimulateRefuses(t *testing.T) {
	const (
		ownWorkloads = exampleProfile + " -f - " + exampleSnapshot
		ownSnapshot  = exampleProfile + " " + exampleWorkloads + " --snapshot -"
		node         = "apiVersion: v1\nkind: Node\nmetadata: {name: a}\n"
		job          = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: j}\nspec:\n  template:\n    spec:\n      containers: [{name: c, image: i}]\n"
	)
	hugeJob := job + "      restartPolicy: Never\n      tolerations: [" + strings.Repeat("{operator: Exists}, ", 1000) + "]\n  parallelism: 150000\n"
	for name, test := range map[string]struct {
		args, stdin string
		status      int
		want        string
	}{
		"no profile":         {exampleWorkloads + " " + exampleSnapshot, "", 1, "no SchedulerProfile found"},
		"two profiles":       {exampleRun + " -f config/samples/zone-spread.yaml", "", 2, "several profiles (bin-packing, zone-spread); choose one with --profile"},
		"unknown profile":    {exampleRun + " --profile packer", "", 2, `no profile "packer" in the input, which has bin-packing`},
		"no workload":        {ownWorkloads, "{apiVersion: apps/v1, kind: DaemonSet}", 1, "or CronJob; skipped 1 DaemonSet (apps/v1)"},
		"misspelt kind":      {exampleRun + " -f -", "{apiVersion: apps/v1, kind: deployment}", 1, `<stdin>:1: error: kind: apps/v1 has no kind "deployment"`},
		"misspelt node":      {exampleRun + " --snapshot -", "{apiVersion: v1, kind: Nodes}", 1, `<stdin>:1: error: kind: v1 has no kind "Nodes"`},
		"removed version":    {exampleRun + " -f -", "{apiVersion: extensions/v1beta1, kind: Deployment}", 1, `<stdin>:1: error: apiVersion: Kubernetes serves no Deployment in "extensions/v1beta1"; write apps/v1`},
		"misspelt group":     {exampleRun + " -f -", "{apiVersion: storage.k8.io/v1, kind: StorageClass}", 1, "write storage.k8s.io/v1"},
		"another group":      {exampleRun + " -f -", "{apiVersion: apps/v1, kind: Job}", 1, "write batch/v1"},
		"custom resource":    {ownWorkloads, "{apiVersion: batch.volcano.sh/v1alpha1, kind: Job}", 1, "skipped 1 Job (batch.volcano.sh/v1alpha1)"},
		"node's version":     {ownSnapshot, "{apiVersion: V1, kind: Node}", 1, `no Node in "V1"; write v1`},
		"node's key":         {ownSnapshot, node + "spec: {Taints: []}", 1, "<stdin>:4: error: spec.Taints: keys are case-sensitive"},
		"taint's effect":     {ownSnapshot, node + "spec: {taints: [{key: a, effect: noschedule}]}", 1, `<stdin>:4: error: spec.taints[0].effect: Unsupported value: "noschedule"`},
		"resource's name":    {ownSnapshot, node + "status: {capacity: {CPU: 1}}", 1, "<stdin>:4: error: status.capacity[CPU]: "},
		"pod's phase":        {ownSnapshot, "{apiVersion: v1, kind: Pod, metadata: {name: a}, status: {phase: Completed}}", 1, "status.phase: Unsupported value"},
		"invalid Service":    {exampleRun + " -f -", "apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec: {}", 1, "<stdin>:4: error: spec.ports: Required"},
		"misspelt field":     {ownWorkloads, job + "      nodeSelectr: {}\n", 1, "<stdin>:8: error: spec.template.spec.nodeSelectr: "},
		"invalid workload":   {ownWorkloads, job + "      restartPolicy: Always\n", 1, "<stdin>:8: error: spec.template.spec.restartPolicy: Required value"},
		"snapshot with -f":   {exampleRun + " -f docs/examples/simulate/snapshot.yaml", "", 1, "snapshot.yaml:7: error: kind: Forbidden: a Node describes the cluster"},
		"unknown pod":        {exampleRun + " --why web-12", "", 1, `no pod "web-12" to explain: the workloads make 13 pods, from shop/web-0 to shop/report-0`},
		"empty snapshot":     {ownSnapshot, "", 1, "the cluster has no nodes"},
		"broken snapshot":    {ownSnapshot, "apiVersion: v1\nkind: Node\nmetadata: {name: a}\nstatus: {capacity: {cpu: many}}", 1, "<stdin>:4: error: status.capacity"},
		"huge exponent":      {ownSnapshot, node + `status: {allocatable: {cpu: "1e-999999999"}}`, 1, "<stdin>:4: error: status.allocatable[cpu]: not a quantity"},
		"huge usage":         {exampleRun + " --node-metrics -", `{apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, usage: {cpu: "1e-999999999"}}`, 1, "<stdin>:1: error: usage[cpu]: not a quantity"},
		"nameless node":      {ownSnapshot, strings.Repeat("---\n{apiVersion: v1, kind: Node}\n", 50), 1, "this Node has no name; give it one\nerror: stopped reading here"},
		"copied node":        {ownSnapshot, strings.Repeat("---\n{apiVersion: v1, kind: Node, metadata: {name: a}}\n", 2), 1, `<stdin>:4: error: metadata.name: an earlier Node is also named "a"`},
		"not metrics":        {exampleRun + " --node-metrics docs/examples/simulate/workloads.yaml", "", 1, "this is a Deployment (apps/v1); --node-metrics takes"},
		"empty metrics":      {exampleRun + " --node-metrics -", "", 1, "- holds no NodeMetrics"},
		"stdin twice":        {exampleProfile + " -f - --snapshot -", "", 2, "only one of -f, --snapshot, --node-metrics and --baseline"},
		"unused kubeconfig":  {exampleRun + " --kubeconfig prod", "", 2, "give either --snapshot or a live cluster's --kubeconfig"},
		"two clusters":       {exampleRun + " --context prod", "", 2, "give either --snapshot or a live cluster's --context"},
		"file as --cluster":  {exampleProfile + " --cluster saved.yaml", "", 2, "give a file with --snapshot"},
		"no cluster":         {exampleProfile + " " + exampleWorkloads, "", 1, "set --kubeconfig or $KUBECONFIG, or give a saved cluster with --snapshot"},
		"misspelt namespace": {repackRun + " -n shops", "", 1, `no pod to repack in the namespace "shops"; did you mean "shop"?`},
		"empty namespace":    {repackRun + " --namespace=", "", 2, "--namespace is empty"},
		"pod that stays":     {repackRun + " --why postgres-0", "", 1, `no pod "postgres-0" to explain among the `},
		"nothing to place":   {exampleProfile + " " + exampleSnapshot, "", 1, "to move the running pods, add --repack or --lose"},
		"empty selector":     {repackRun + " --lose=", "", 2, `--lose: "" is not a label selector`},
		"bad selector":       {repackRun + " --lose a=b=c", "", 2, `--lose: "a=b=c" is not a label selector`},
		"one name twice":     {exampleRun + " -f -", profileHead + "metadata: {name: bin-packing}", 2, "give only one of the files, or the other with --baseline"},
		"empty baseline":     {exampleRun + " --baseline -", "", 1, "no SchedulerProfile found: the input is empty"},
		"unnamed baseline":   {exampleRun + " --baseline=", "", 2, "--baseline each need the name of a file"},
		"invalid baseline":   {exampleRun + " --baseline -", profileHead + "metadata: {name: a}\nspec: {plugin: {}}", 1, "<stdin>:4: error: spec.plugin: "},
		"several baselines":  {exampleRun + " --baseline -", profileHead + "metadata: {name: a}\n---\n" + profileHead + "metadata: {name: b}", 2, `(a, b), and none is named "bin-packing"`},
		"too large":          {ownWorkloads, hugeJob, 1, "<stdin>:4: error: spec: Forbidden: with its 150000 pods, the cluster's objects and the pods to place take more than the limit of 512 MiB"},
		"bad namespace":      {exampleRun + " -n Shop", "", 2, `"Shop" is not a namespace's name`},
	} {
		t.Run(name, func(t *testing.T) {
			simulateAtRoot(t, test.args, test.stdin).expect(t, test.status, "", test.want)
		})
	}
}

func TestSimulateTakesTheLaterSnapshotsObject(t *testing.T) {
	const larger = "{apiVersion: v1, kind: Node, metadata: {name: node-a2}, status: {capacity: {cpu: 64, memory: 256Gi, pods: 110}}}"
	run := simulateAtRoot(t, exampleRun+" --snapshot - -o json", larger)
	if !strings.Contains(run.stdout, `"allocatable": 64000`) || !strings.Contains(run.stdout, `"nodes": 6`) {
		t.Errorf("got %+v, want six nodes, one with 64 CPUs", run)
	}
}

func TestSimulateShowsLoadForAnyProfile(t *testing.T) {
	simulateAtRoot(t, exampleRun+" --node-metrics docs/examples/simulate/node-metrics.yaml", "").expect(t, 0, "53%  38%   67%/34%", "")
}

func TestRepackSomeNamespaces(t *testing.T) {
	simulateAtRoot(t, repackRun+" -n shop -n analytics", "").expect(t, 0, "running pods moved", "").expect(t, 0, "9 OtherNamespace", "")
	simulateAtRoot(t, repackRun+" -n monitoring", "").expect(t, 0, "Nodes in use: 9 now, 9 with bin-packing.\nNo node would be freed.\n", "")
}

func TestRepackHeadlineSaysWhatLimitsIt(t *testing.T) {
	const snapshot = " --repack --snapshot docs/examples/repack/snapshot.yaml"
	simulateAtRoot(t, "-f config/samples/load-packing.yaml"+snapshot, "").expect(t, 0, "There are no node metrics, and a load-aware profile moves no pod without them.", "")
	simulateAtRoot(t, "-f config/samples/node-pool.yaml"+snapshot, "").expect(t, 0, "No node would be freed.\n", "NoMatchingNodes")
}

func TestRepackWithALossAndAWorkload(t *testing.T) {
	const tooLarge = "{apiVersion: v1, kind: Pod, metadata: {name: large}, spec: {containers: [{name: c, image: c, resources: {requests: {cpu: 99}}}]}}"
	run := simulateAtRoot(t, repackRun+" -f - --lose kubernetes.io/hostname=node-c3", tooLarge)
	for _, want := range []string{`leaves 1 pod Pending`, `after losing 1 of them\.\n.*freed.*\nThere is no spec.rebalancing`, `\nPending +2 +2\n`} {
		if !regexp.MustCompile(want).MatchString(run.stdout) || strings.Contains(run.stdout, "Losing the worst") {
			t.Errorf("want %q and no risk; got\n%s%s", want, run.stdout, run.stderr)
		}
	}
}

func TestBaselineOfAnEditToTheDeployment(t *testing.T) {
	sample, err := os.ReadFile("../../../config/samples/bin-packing.yaml")
	if err != nil {
		t.Fatal(err)
	}
	simulateAtRoot(t, exampleRun+" --baseline -", string(sample)+"  deployment: {replicas: 3}\n").
		expect(t, 0, "bin-packing    bin-packing (baseline)\nPlaced        13 on 5 nodes  13 on 5 nodes", "").
		expect(t, 0, "  spec.deployment.replicas: 3 -> (not set)\nThe scheduler's configuration stays at revision", "")
	simulateAtRoot(t, exampleRun+" --baseline config/samples", "").expect(t, 0, "The specs are the same.", "")
}

func TestSimulateAsAnOlderVersion(t *testing.T) {
	run := simulateAtRoot(t, exampleRun+" --kube-version 1.34", "")
	if !strings.Contains(run.stdout, "(Kubernetes 1.34, seed 1)") || !strings.Contains(run.stdout, "13 on 5 nodes") {
		t.Errorf("got %+v, want every pod placed as by Kubernetes 1.34", run)
	}
}

func TestSimulateOnManyNodes(t *testing.T) {
	var snapshot strings.Builder
	for i := range 60 {
		fmt.Fprintf(&snapshot, "---\n{apiVersion: v1, kind: Node, metadata: {name: n%02[1]d, labels: {kubernetes.io/hostname: n%02[1]d}}, "+
			"status: {capacity: {cpu: 8, memory: 32Gi, pods: 110}}}\n", i)
	}
	args := exampleProfile + " " + exampleWorkloads + " --snapshot - "
	report := simulateAtRoot(t, args+"--rows 4", snapshot.String()).stdout
	const histogram = `
NODES THAT GOT  bin-packing  default-scheduler
1 pod            1 █▏        13 ████████████████
3 to 4 pods      4 ████▉      0
`
	nodeRows := regexp.MustCompile(`(?m)^n\d\d +(\d+)`).FindAllStringSubmatch(report, -1)
	if !strings.Contains(report, histogram) || strings.Contains(report, "ZONE") || !strings.Contains(report, "more nodes; --rows 0 lists them all") ||
		len(nodeRows) != 4 || nodeRows[0][1] != "3" {
		t.Errorf("want no zones, the histogram, and four nodes with the fullest first; got\n%s", report)
	}

	var placements [2][]simulate.Pod
	for i, seed := range []string{"1", "2"} {
		run := simulateAtRoot(t, args+"-o json --seed "+seed, snapshot.String())
		var result simulate.Result
		if err := json.Unmarshal([]byte(run.stdout), &result); err != nil {
			t.Fatal(err, run.stderr)
		}
		placements[i] = result.Default.Pods
	}
	if slices.Equal(placements[0], placements[1]) {
		t.Error("--seed changed nothing")
	}
}

func TestGPUPackingSampleKeepsCPUOnlyPodsOffGPUNodes(t *testing.T) {
	const dir = "cmd/plimsoll/app/testdata/gpu-nodes/"
	run := simulateAtRoot(t, "-f config/samples/gpu-packing.yaml -f "+dir+"workloads.yaml --snapshot "+dir+"snapshot.yaml -o json", "")
	var result simulate.Result
	if err := json.Unmarshal([]byte(run.stdout), &result); err != nil || run.stderr != "" {
		t.Fatal(err, run.stderr)
	}
	got := map[string]int{}
	for _, pod := range result.Profile.Pods {
		got[pod.Workload+" on "+pod.Node]++
	}
	want := map[string]int{"Deployment/train on gpu1": 4, "Deployment/etl on cpu1": 4, "Deployment/etl on cpu2": 4, "Deployment/etl on cpu3": 4}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
