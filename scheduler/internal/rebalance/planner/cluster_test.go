package planner_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/planner"
	"plimsoll.dev/plimsoll/scheduler/internal/schedulertest"
	"plimsoll.dev/plimsoll/scheduler/profile"
	"plimsoll.dev/plimsoll/test/fakeapi"
	"plimsoll.dev/plimsoll/test/fixture"
)

const (
	profileName = "packing"

	byRequests = `{pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}], rebalancing: {}}`
	// withoutSpreading lets a test put a workload's pods where it likes.
	withoutSpreading = `{pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}], topologySpread: {defaultConstraints: []}, rebalancing: {}}`
	byLoad           = `{plugins: {score: {enabled: [{name: TargetLoadPacking}]}}, pluginConfig: [{name: TargetLoadPacking, args: {targetUtilization: 70, defaultRequestsMultiplier: "1"}}],
		topologySpread: {defaultConstraints: []}, rebalancing: {}}`
)

// testCluster has nodes of 4 CPUs. Each pod uses what it requests.
type testCluster struct {
	nodes       []*corev1.Node
	pods        []*corev1.Pod
	replicaSets []*appsv1.ReplicaSet
	// unmeasured has no metrics.
	unmeasured string
}

func (c *testCluster) addNode(name string, options ...fixture.NodeOption) *corev1.Node {
	c.nodes = append(c.nodes, fixture.Node(name, options...))
	return c.nodes[len(c.nodes)-1]
}

// addWorkload adds an available ReplicaSet with a pod on each of the nodes. Its pods are name-0, name-1 and so on.
func (c *testCluster) addWorkload(name, cpu string, nodes []string, options ...fixture.PodOption) *appsv1.ReplicaSet {
	options = append([]fixture.PodOption{fixture.Request(corev1.ResourceCPU, cpu), fixture.PodLabel(fixture.AppLabel, name)}, options...)
	replicas := int32(len(nodes))
	deployment := fixture.Deployment(metav1.NamespaceDefault, name, profileName, replicas, options...)
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name, UID: types.UID(name)},
		Spec:       appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: deployment.Spec.Selector, Template: deployment.Spec.Template},
		Status:     appsv1.ReplicaSetStatus{Replicas: replicas, AvailableReplicas: replicas},
	}
	c.replicaSets = append(c.replicaSets, set)
	for i, node := range nodes {
		pod := fixture.Pod(set.Namespace, fmt.Sprint(name, "-", i), profileName, append(options, fixture.OnNode(node))...)
		pod.UID, pod.OwnerReferences = types.UID(pod.Name), []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
		pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, StartTime: new(metav1.NewTime(time.Now().Add(-time.Hour)))}
		c.pods = append(c.pods, pod)
	}
	return set
}

func milliCPU(pod *corev1.Pod) int64 {
	return pod.Spec.Containers[0].Resources.Requests.Cpu().MilliValue()
}

func (c *testCluster) Fetch(context.Context, []*corev1.Node) (map[string]load.Sample, error) {
	samples := map[string]load.Sample{}
	for _, node := range c.nodes {
		sample := load.Sample{MemoryPercent: new(1.0), Since: time.Now().Add(-time.Minute), Time: time.Now()}
		for _, pod := range c.pods {
			if pod.Spec.NodeName == node.Name {
				sample.Percent += float64(milliCPU(pod)) / 40
			}
		}
		samples[node.Name] = sample
	}
	delete(samples, c.unmeasured)
	return samples, nil
}

func (c *testCluster) FetchPods(context.Context) (*load.PodSamples, error) {
	samples := &load.PodSamples{ByName: map[types.NamespacedName]load.PodSample{}, Interval: time.Minute}
	for _, pod := range c.pods {
		samples.ByName[types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}] =
			load.PodSample{CPUMillis: float64(milliCPU(pod)), Since: time.Now().Add(-time.Minute), Time: time.Now()}
	}
	return samples, nil
}

// start runs a real scheduler with the spec on the cluster.
func (c *testCluster) start(t *testing.T, specYAML string) (*planner.View, planner.Input, *schedulertest.Scheduler) {
	g := NewWithT(t)
	var spec v1alpha1.SchedulerProfileSpec
	g.Expect(yaml.UnmarshalStrict([]byte(specYAML), &spec)).To(Succeed())
	resolved, errs := profile.Resolve(profileName, &spec, profile.Options{})
	g.Expect(errs).To(BeEmpty())

	var objects []runtime.Object
	for _, node := range c.nodes {
		objects = append(objects, node)
	}
	for _, pod := range c.pods {
		objects = append(objects, pod)
	}
	for _, set := range c.replicaSets {
		objects = append(objects, set)
	}
	s, err := schedulertest.Start(t.Context(), assemble.New, fakeapi.New(objects...), resolved.Effective, assemble.Options{Registry: resolved.Registry(), Usage: load.Options{Source: c}})
	g.Expect(err).NotTo(HaveOccurred())
	return planner.NewView(&s.Scheduler.Scheduler, profileName, &sync.Mutex{}), planner.Input{
		Goals: resolved.RebalancingGoals(), Controllers: planner.NewControllers(c.replicaSets, nil, nil),
		WouldSchedule: func(pod *corev1.Pod) bool { return pod.Spec.SchedulerName == profileName },
	}, s
}

// describe returns each move as "goal pod from>to".
func describe(plans []planner.Plan) (moves []string) {
	for _, plan := range plans {
		for _, move := range plan.Moves {
			moves = append(moves, fmt.Sprintf("%s %s %s>%s", plan.Goal, move.Pod.Name, move.From(), move.To()))
		}
	}
	return moves
}
