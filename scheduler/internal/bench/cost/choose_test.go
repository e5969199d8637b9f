package cost

import (
	"fmt"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

const (
	podsPerNode, livePodsPerNode = 10, 4
	// A run on the static cluster is staticPodsPerRun pods. On the live one it covers two refreshes of the load, of which one fetches pod metrics.
	staticPodsPerRun = 100
	livePodsPerRun   = int(2 * load.MaxInterval / livePodInterval)
	// warmUpPods come before the first run, and are not measured.
	warmUpPods = 2 * templates

	everyNode = "percentageOfNodesToScore: 100\n"
	hardZone  = "defaultConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}]"
)

// work is a row of the table in docs/reference/performance.md.
type work struct {
	name string
	// plimsoll is a SchedulerProfile's spec, and upstream a KubeSchedulerConfiguration's profile.
	plimsoll, upstream []byte
	// plimsollOnly is set for a row that shares upstream's figures with another.
	plimsollOnly bool
	// pod is nil on the live cluster.
	pod func(c cluster, serial int) *corev1.Pod
}

func replica(c cluster, serial int) *corev1.Pod {
	return c.pod(serial%templates, fmt.Sprint("new-", serial))
}

func ownerless(c cluster, serial int) *corev1.Pod {
	pod := replica(c, serial)
	pod.OwnerReferences = nil
	return pod
}

func unlike(c cluster, serial int) *corev1.Pod {
	pod := ownerless(c, serial)
	pod.Spec.Containers[0].Resources.Requests = resources(100, 100+serial)
	return pod
}

// unique differs from every other pod in its requests, image, labels and tolerations.
func unique(c cluster, serial int) *corev1.Pod {
	pod := unlike(c, serial)
	pod.Spec.Containers[0].Image += fmt.Sprint("-", serial)
	pod.Labels["run"] = fmt.Sprint(serial)
	pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: fmt.Sprint("example.com/run-", serial), Operator: corev1.TolerationOpExists})
	return pod
}

func alike(c cluster, serial int) *corev1.Pod { return c.pod(0, fmt.Sprint("new-", serial)) }

// withAffinity wants the zone of another workload's pod, and a node without one of its own.
func withAffinity(c cluster, serial int) *corev1.Pod {
	pod := replica(c, serial)
	term := func(workload int, key string) corev1.PodAffinityTerm {
		return corev1.PodAffinityTerm{TopologyKey: key, Namespaces: []string{namespaceName(workload)}, LabelSelector: &metav1.LabelSelector{MatchLabels: appLabels(workload)}}
	}
	pod.Spec.Affinity = &corev1.Affinity{
		PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{term((serial+1)%templates, corev1.LabelTopologyZone)}},
		PodAntiAffinity: &corev1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{
			{Weight: 100, PodAffinityTerm: term(serial%templates, corev1.LabelHostname)},
		}},
	}
	return pod
}

func loadPackingSpec(b *testing.B) []byte {
	file, err := os.ReadFile("../../../../config/samples/load-packing.yaml")
	must(b, err)
	var sample struct{ Spec runtime.RawExtension }
	must(b, yaml.Unmarshal(file, &sample))
	return sample.Spec.Raw
}

func works(b *testing.B) []work {
	spec := func(s string) []byte { return []byte(s) }
	upstreamSpread := func(list string) []byte {
		return spec("pluginConfig: [{name: PodTopologySpread, args: {defaultingType: List, " + list + "}}]\n")
	}
	var rendered struct{ Profiles []runtime.RawExtension }
	must(b, yaml.Unmarshal(resolve(b, loadPackingSpec(b)).Config, &rendered))
	upstreamLoad, err := yaml.JSONToYAML(rendered.Profiles[0].Raw)
	must(b, err)

	return []work{
		{name: "live", plimsoll: spec(everyNode)},
		{name: "live-load-packing", plimsoll: loadPackingSpec(b), plimsollOnly: true},
		{name: "live-adaptive", plimsollOnly: true},
		{name: "ownerless", pod: ownerless, plimsoll: spec(everyNode)},
		{name: "replicas", pod: replica, plimsoll: spec(everyNode)},
		{name: "hard-zone", pod: replica, plimsoll: spec(everyNode + "topologySpread: {" + hardZone + "}"), upstream: append(upstreamSpread(hardZone), everyNode...)},
		{name: "load-packing", pod: replica, plimsoll: loadPackingSpec(b), upstream: append(upstreamLoad, everyNode...)},
		{name: "unlike", pod: unlike},
		{name: "unique", pod: unique, plimsoll: spec(everyNode)},
		{name: "pod-affinity", pod: withAffinity},
		{name: "batched", pod: alike, plimsoll: spec("topologySpread: {defaultConstraints: []}"), upstream: upstreamSpread("defaultConstraints: []")},
	}
}

func resolve(b *testing.B, specYAML []byte) *profile.Resolved {
	var spec v1alpha1.SchedulerProfileSpec
	must(b, yaml.UnmarshalStrict(specYAML, &spec))
	resolved, errs := profile.Resolve(schedulerName, &spec, profile.Options{})
	must(b, errs.ToAggregate())
	return resolved
}

func upstreamConfig(b *testing.B, profileYAML []byte) *config.KubeSchedulerConfiguration {
	asJSON, err := yaml.YAMLToJSON(profileYAML)
	must(b, err)
	var decoded config.KubeSchedulerConfiguration
	must(b, runtime.DecodeInto(scheme.Codecs.UniversalDecoder(),
		fmt.Appendf(nil, `{"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration", "profiles": [%s]}`, asJSON), &decoded))
	decoded.Profiles[0].SchedulerName = schedulerName
	return &decoded
}

// BenchmarkChoose reports the CPU time that it takes to choose a node for a pod, in process.
func BenchmarkChoose(b *testing.B) {
	for _, w := range works(b) {
		for _, nodes := range []int{500, 5000} {
			name := fmt.Sprintf("work=%s/nodes=%d/scheduler=", w.name, nodes)
			run := engineRun{warmUp: warmUpPods, pods: livePodsPerRun, podInterval: livePodInterval}
			run.scenario = func() scenario { return newLiveCluster(nodes, livePodsPerNode*nodes, false) }
			if w.pod != nil {
				run.pods, run.podInterval = staticPodsPerRun, 0
				run.scenario = func() scenario { return newStaticCluster(cluster{nodes: nodes, pods: nodes * podsPerNode}, w.pod) }
			}
			if !w.plimsollOnly {
				run.benchmark(b, name+"upstream", assemble.NewUpstream, upstreamConfig(b, w.upstream))
			}
			run.benchmark(b, name+"plimsoll", assemble.New, resolve(b, w.plimsoll).Effective)
		}
	}
}

// BenchmarkScale is BenchmarkChoose for Plimsoll alone, scoring every node of live clusters of several sizes.
func BenchmarkScale(b *testing.B) {
	for _, size := range []struct{ nodes, pods int }{{500, 2000}, {2000, 8000}, {5000, 20000}, {15000, 60000}, {5000, 150000}} {
		run := engineRun{warmUp: warmUpPods, pods: 2 * livePodsPerRun, podInterval: livePodInterval}
		run.scenario = func() scenario { return newLiveCluster(size.nodes, size.pods, false) }
		run.benchmark(b, fmt.Sprintf("nodes=%d/pods=%d/scheduler=plimsoll", size.nodes, size.pods), assemble.New, resolve(b, []byte(everyNode)).Effective)
	}
}
