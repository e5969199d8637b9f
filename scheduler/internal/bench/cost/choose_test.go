package cost

import (
	"fmt"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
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
	staticPodsPerRun = 300
	livePodsPerRun   = int(2 * load.MaxInterval / livePodInterval)
	// warmUpPods come before the first run, and are not measured.
	warmUpPods = 2 * templates

	everyNode = "percentageOfNodesToScore: 100\n"
)

func replica(c cluster, serial int) *corev1.Pod {
	return c.pod(serial%templates, fmt.Sprint("new-", serial))
}

// unique has no owner, and differs from every other pod in its requests, image, labels and tolerations.
func unique(c cluster, serial int) *corev1.Pod {
	pod := replica(c, serial)
	pod.OwnerReferences = nil
	pod.Spec.Containers[0].Resources.Requests = resources(100, 100+serial)
	pod.Spec.Containers[0].Image += fmt.Sprint("-", serial)
	pod.Labels["run"] = fmt.Sprint(serial)
	pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: fmt.Sprint("example.com/run-", serial), Operator: corev1.TolerationOpExists})
	return pod
}

func alike(c cluster, serial int) *corev1.Pod { return c.pod(0, fmt.Sprint("new-", serial)) }

func loadPackingSpec(b *testing.B) []byte {
	file, err := os.ReadFile("../../../../config/samples/load-packing.yaml")
	must(b, err)
	var sample struct{ Spec runtime.RawExtension }
	must(b, yaml.Unmarshal(file, &sample))
	spec, err := yaml.JSONToYAML(sample.Spec.Raw)
	must(b, err)
	return spec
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

func staticRun(pod func(cluster, int) *corev1.Pod) engineRun {
	const nodes = 5000
	return engineRun{pods: staticPodsPerRun, scenario: func() scenario { return newStaticCluster(cluster{nodes: nodes, pods: nodes * podsPerNode}, pod) }}
}

func liveRun(nodes, pods int) engineRun {
	return engineRun{pods: livePodsPerRun, podInterval: livePodInterval, scenario: func() scenario { return newLiveCluster(nodes, pods, false) }}
}

// BenchmarkChoose reports the CPU time that it takes to choose among 5,000 nodes, in process, for the pods that the fast path helps least.
func BenchmarkChoose(b *testing.B) {
	const noSpreading = "defaultConstraints: []"
	for _, work := range []struct {
		name string
		engineRun
		// plimsoll is a SchedulerProfile's spec, and upstream a KubeSchedulerConfiguration's profile.
		plimsoll, upstream string
		target             float64
	}{
		{"unique", staticRun(unique), everyNode, "", 1},
		{"batched", staticRun(alike), "topologySpread: {" + noSpreading + "}", "pluginConfig: [{name: PodTopologySpread, args: {defaultingType: List, " + noSpreading + "}}]", 1.1},
	} {
		name := "work=" + work.name + "/scheduler="
		upstream := work.benchmark(b, name+"upstream", assemble.NewUpstream, upstreamConfig(b, []byte(work.upstream)), nil)
		work.benchmark(b, name+"plimsoll", assemble.New, resolve(b, []byte(work.plimsoll)).Effective, &goals{upstream, figures{cpuPerPod: work.target}})
	}
}

// BenchmarkScale is BenchmarkChoose on live clusters of several sizes. Plimsoll scores every node, and kube-scheduler its usual sample.
func BenchmarkScale(b *testing.B) {
	for _, size := range []struct{ nodes, pods int }{{500, 2000}, {2000, 8000}, {5000, 20000}, {15000, 60000}, {5000, 150000}} {
		run, name := liveRun(size.nodes, size.pods), fmt.Sprintf("nodes=%d/pods=%d/scheduler=", size.nodes, size.pods)
		run.benchmark(b, name+"upstream", assemble.NewUpstream, upstreamConfig(b, nil), nil)
		run.benchmark(b, name+"plimsoll", assemble.New, resolve(b, []byte(everyNode)).Effective, nil)
	}
}
