package simulate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
)

func plannedPods(t *testing.T, cluster []string, workloads ...string) []*newPod {
	t.Helper()
	in := scenario{cluster: cluster, workloads: workloads}.input(t)
	p, err := newPlan(t.Context(), &in)
	if err != nil {
		t.Fatal(err)
	}
	return p.pods
}

func TestControllersPods(t *testing.T) {
	t.Parallel()
	plain, once := podSpec("1", ""), podSpec("1", "restartPolicy: Never")
	const jobLabels = "app batch.kubernetes.io/controller-uid batch.kubernetes.io/job-name controller-uid job-name"
	for name, test := range map[string]struct{ workload, names, owner, labels string }{
		"Deployment":         {controllerOf("Deployment", "web", "replicas: 2", plain), "web-0 web-1", "ReplicaSet", "app pod-template-hash"},
		"replicas defaulted": {controllerOf("ReplicaSet", "web", "", plain), "web-0", "ReplicaSet", "app"},
		"name taken":         {controllerOf("ReplicaSet", "taken", "replicas: 2", plain), "taken-1 taken-2", "ReplicaSet", "app"},
		"StatefulSet": {
			controllerOf("StatefulSet", "db", "replicas: 2, ordinals: {start: 5}", plain), "db-5 db-6", "StatefulSet",
			"app apps.kubernetes.io/pod-index controller-revision-hash statefulset.kubernetes.io/pod-name",
		},
		"Job":                     {controllerOf("Job", "j", "completions: 9", once), "j-0", "Job", jobLabels},
		"Job's parallelism":       {controllerOf("Job", "j", "completions: 9, parallelism: 2", once), "j-0 j-1", "Job", jobLabels},
		"Job's fewer completions": {controllerOf("Job", "j", "completions: 2, parallelism: 9", once), "j-0 j-1", "Job", jobLabels},
		"work queue":              {controllerOf("Job", "j", "parallelism: 3", once), "j-0 j-1 j-2", "Job", jobLabels},
		"indexed Job": {
			controllerOf("Job", "j", "completions: 1, completionMode: Indexed", once), "j-0", "Job",
			strings.Replace(jobLabels, "uid ", "uid batch.kubernetes.io/job-completion-index ", 1),
		},
		"generateName": {strings.Replace(controllerOf("Job", "j", "", once), "{name: j}", "{generateName: j-}", 1), "j-0-0", "Job", jobLabels},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pods := plannedPods(t, threeNodes(pod("name: taken-0", "1", "nodeName: a")), test.workload)
			var names []string
			for _, pod := range pods {
				names = append(names, pod.Name)
			}
			expect(t, "the names", strings.Join(names, " "), test.names)
			expect(t, "the owner", metav1.GetControllerOf(pods[0]).Kind, test.owner)
			expect(t, "the labels", strings.Join(slices.Sorted(maps.Keys(pods[0].Labels)), " "), test.labels)
		})
	}
}

func TestPodsAreDefaultedAndAdmitted(t *testing.T) {
	t.Parallel()
	cluster := threeNodes(
		"{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, default: {cpu: 300m}}]}}",
		"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 7, globalDefault: true}",
		"{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: vm}, handler: vm, overhead: {podFixed: {cpu: 50m}}, "+
			"scheduling: {nodeSelector: {runtime: vm}}}",
	)
	got := plannedPods(t, cluster, controllerOf("Deployment", "web", "", `{
  runtimeClassName: vm, hostNetwork: true,
  containers: [
    {name: limited, image: i, resources: {limits: {cpu: "2"}}, ports: [{containerPort: 80}]},
    {name: silent, image: i, securityContext: {privileged: true}}],
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
    {topologyKey: kubernetes.io/hostname, labelSelector: {}, matchLabelKeys: [pod-template-hash]}]}}}`))[0]

	cpu := resourcehelper.PodRequests(got.Pod, resourcehelper.PodResourcesOptions{})[corev1.ResourceCPU]
	expect(t, "the CPU request", cpu.String(), "2350m")
	expect(t, "the host port", got.Spec.Containers[0].Ports[0].HostPort, 80)
	expect(t, "the priority", *got.Spec.Priority, 7)
	expect(t, "the node selector", got.Spec.NodeSelector, map[string]string{"runtime": "vm"})
	expect(t, "the number of default tolerations", len(got.Spec.Tolerations), 2)
	expect(t, "the anti-affinity's selector",
		metav1.FormatLabelSelector(got.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].LabelSelector),
		"pod-template-hash in ("+got.Labels["pod-template-hash"]+")")
}

const vmClass = "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: vm}, handler: vm}"

func service(fields string) string {
	return "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {" + fields + "}}"
}

func TestValidSupportingObjectsAreTaken(t *testing.T) {
	t.Parallel()
	plannedPods(t, threeNodes(), deployment("web", 1, "1", ""), urgentClass, vmClass,
		service("clusterIP: None"),
		service("type: ExternalName, externalName: a.example"),
		service("type: NodePort, clusterIP: 10.0.0.7, ports: [{port: 80}]"),
		service("type: LoadBalancer, externalTrafficPolicy: Local, ipFamilyPolicy: PreferDualStack, ports: [{port: 80}]"),
		claim("data", ""), volumeOn("v", "a", ""), storageClass("s", "provisioner: a.io/b"),
		"{apiVersion: v1, kind: Namespace, metadata: {name: shop}}",
		"{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: a.io}, spec: {}}",
		"{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: a}, spec: {drivers: [{name: a.io, nodeID: a}]}}",
		"{apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {generateName: c-}, storageClassName: s}",
		"{apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: v}, spec: {attacher: a.io, nodeName: a, source: {persistentVolumeName: v}}}",
	)
}

func TestRefusedObjects(t *testing.T) {
	t.Parallel()
	const small = "{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, min: {cpu: 100m}}]}}"
	web := deployment("web", 1, "1", "")
	for name, test := range map[string]struct {
		// The last of them is refused.
		workloads []string
		want      string
	}{
		"negative replicas":    {[]string{deployment("web", -1, "1", "")}, "spec.replicas: Invalid value: -1: must be greater than or equal to 0"},
		"selector":             {[]string{strings.Replace(web, "{app: web}", "{app: other}", 1)}, "`selector` does not match template `labels`"},
		"Job that restarts":    {[]string{controllerOf("Job", "j", "", podSpec("1", ""))}, "spec.template.spec.restartPolicy: Required value"},
		"pod":                  {[]string{web, pod("name: p", "-1", "")}, "spec.containers[0].resources.requests[cpu]: Invalid value"},
		"LimitRange":           {[]string{small, deployment("web", 2, "1m", "")}, `spec.template.spec: Forbidden: pods "web-0" is forbidden: minimum cpu usage per Container is 100m`},
		"own priority":         {[]string{pod("name: p", "1", "priority: 5")}, "the integer value of priority (5) must not be provided"},
		"own preemption":       {[]string{deployment("web", 1, "1", "preemptionPolicy: Never")}, "PreemptionPolicy (Never) must not be provided"},
		"given twice":          {[]string{web, web}, "an earlier object has the same kind, namespace and name"},
		"pod's name taken":     {[]string{pod("name: db-0", "1", ""), controllerOf("StatefulSet", "db", "", podSpec("1", ""))}, `another pod is already named "db-0"`},
		"too many":             {[]string{deployment("web", 2_000_000_000, "1", "")}, "more than 150000 pods"},
		"a node":               {[]string{web, node("d", "za")}, "a Node describes the cluster, not a workload"},
		"absent PriorityClass": {[]string{deployment("web", 2, "1", "priorityClassName: high")}, `spec.template.spec.priorityClassName: Invalid value: "high": the cluster has no such`},
		"absent RuntimeClass":  {[]string{pod("name: p", "1", "runtimeClassName: wasm")}, `spec.runtimeClassName: Invalid value: "wasm": the cluster has no such`},
		"StorageClass":         {[]string{web, storageClass("s", "provisioner: a.io/b, volumeBindingMode: later")}, `volumeBindingMode: Unsupported value: "later"`},
		"Service":              {[]string{web, service("selector: {app: web}")}, "spec.ports: Required value"},
		"LimitRange's type":    {[]string{web, strings.Replace(small, "Container", "container", 1)}, `spec.limits[0].type: Invalid value: "container"`},
		"no name":              {[]string{pod("", "1", "")}, "metadata.name: Required value"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := scenario{cluster: threeNodes(urgentClass, vmClass), workloads: test.workloads}.input(t)
			_, err := Run(t.Context(), in)
			refused, ok := errors.AsType[*manifest.Problem](err)
			if !ok || refused.Line < in.Objects[len(in.Objects)-1].Position("").Line || strings.Count(err.Error(), test.want) != 1 {
				t.Errorf("got %v, want the last object refused once with %q", err, test.want)
			}
		})
	}
}

func TestNothingToSimulate(t *testing.T) {
	t.Parallel()
	if _, err := Run(t.Context(), scenario{cluster: threeNodes(), workloads: []string{urgentClass}}.input(t)); !strings.Contains(fmt.Sprint(err), "no workload to place") {
		t.Errorf("without a workload, got %v", err)
	}
	_, err := Run(t.Context(), scenario{workloads: []string{deployment("web", 1, "1", "")}}.input(t))
	if err == nil || !strings.Contains(err.Error(), "the cluster has no nodes") {
		t.Errorf("without a node, got %v", err)
	}
}

func TestACronJobCountsAsOneRun(t *testing.T) {
	t.Parallel()
	nightly := func(fields, pod string) scenario {
		return scenario{cluster: threeNodes(), workloads: []string{fmt.Sprintf(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly},
  spec: {schedule: "0 2 * * *", jobTemplate: {spec: {parallelism: 3, template: {spec: %s}}}, %s}}`, podSpec("3", "restartPolicy: Never, "+pod), fields)}}
	}
	result := nightly("", "").run(t)
	expect(t, "the results", results(result.Profile), "nightly-0=c nightly-1=b nightly-2=Unschedulable")
	expect(t, "the workload", result.Profile.Pods[0].Workload, "CronJob/nightly")
	expectNotes(t, nightly("suspend: true", "").run(t), "NoPods: spec.suspend is true")

	refused := nightly("", "runtimeClassName: other")
	refused.cluster = threeNodes(vmClass)
	if _, err := Run(t.Context(), refused.input(t)); !strings.Contains(fmt.Sprint(err), "spec.jobTemplate.spec.template.spec.runtimeClassName: ") {
		t.Errorf("got the error %v", err)
	}
}
