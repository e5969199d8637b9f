package rebalance_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/fake"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/clock"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance"
	"plimsoll.dev/plimsoll/scheduler/internal/schedulertest"
	"plimsoll.dev/plimsoll/scheduler/profile"
	"plimsoll.dev/plimsoll/test/fakeapi"
	"plimsoll.dev/plimsoll/test/fixture"
)

const (
	profileName = "packing"
	namespace   = metav1.NamespaceDefault
	packing     = `{pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}], topologySpread: {defaultConstraints: []}}`
	spreading   = `{topologySpread: {defaultConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}]}}`
	// syncPeriod is that of the stand-ins for the ReplicaSet controller and the kubelets.
	syncPeriod = 10 * time.Second
)

func number(n int) *intstr.IntOrString  { return new(intstr.FromInt(n)) }
func percent(n int) *intstr.IntOrString { return new(intstr.FromString(fmt.Sprint(n, "%"))) }

// world is a cluster of nodes with 4 CPUs.
type world struct {
	Gomega
	ctx    context.Context
	client *fake.Clientset
	// profile is the spec without its rebalancing, in YAML.
	profile string
	spec    v1alpha1.Rebalancing
	// edited, if set, is what the stored profile says.
	edited            *v1alpha1.Rebalancing
	saveErr, evictErr error

	mu           sync.Mutex
	startsPods   bool
	consolidated []string
	poolsErr     error
	replicaSets  map[string]*appsv1.ReplicaSet
	created      int
	evicted      int
	reported     v1alpha1.RebalancingStatus
	checkpoint   *v1alpha1.CheckpointEntry
}

func newWorld(ctx context.Context, t *testing.T, nodes int, spec v1alpha1.Rebalancing) *world {
	w := &world{Gomega: NewWithT(t), ctx: ctx, client: fakeapi.New(), profile: packing, spec: spec, startsPods: true, replicaSets: map[string]*appsv1.ReplicaSet{}}
	for i := range nodes {
		w.Expect(w.client.Tracker().Add(fixture.Node(fmt.Sprint("node-", i)))).To(Succeed())
	}
	go wait.UntilWithContext(ctx, func(context.Context) { w.set(w.sync) }, syncPeriod)
	return w
}

func (w *world) set(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *world) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// addNode adds a node with a pod that has no controller.
func (w *world) addNode(node *corev1.Node, cpu string) {
	w.Expect(w.client.Tracker().Add(node)).To(Succeed())
	w.set(func() {
		w.create(fixture.Pod(namespace, node.Name, profileName, fixture.Request(corev1.ResourceCPU, cpu), fixture.OnNode(node.Name)))
	})
}

// addWorkload adds a ReplicaSet with a running pod on each of the nodes.
func (w *world) addWorkload(name, cpu string, nodes ...int) {
	w.set(func() {
		deployment := fixture.Deployment(namespace, name, profileName, int32(len(nodes)), fixture.Request(corev1.ResourceCPU, cpu))
		set := &appsv1.ReplicaSet{ObjectMeta: deployment.ObjectMeta, Spec: appsv1.ReplicaSetSpec{Replicas: deployment.Spec.Replicas, Selector: deployment.Spec.Selector, Template: deployment.Spec.Template}}
		w.replicaSets[name] = set
		w.Expect(w.client.Tracker().Add(set)).To(Succeed())
		for _, node := range nodes {
			w.createReplica(set, fmt.Sprint("node-", node))
		}
		w.sync()
	})
}

func (w *world) scale(name string, replicas int32) {
	w.set(func() {
		w.replicaSets[name].Spec.Replicas = &replicas
		w.sync()
	})
}

func (w *world) createReplica(set *appsv1.ReplicaSet, node string) {
	pod := &corev1.Pod{ObjectMeta: set.Spec.Template.ObjectMeta, Spec: set.Spec.Template.Spec}
	pod.Namespace, pod.Name, pod.Spec.NodeName = namespace, fmt.Sprintf("%s-%04d", set.Name, w.created), node
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
	w.create(pod)
}

func (w *world) create(pod *corev1.Pod) {
	w.created++
	pod.UID, pod.CreationTimestamp = types.UID(pod.Name), metav1.Now()
	w.Expect(w.client.Tracker().Add(pod)).To(Succeed())
}

// pods are in the order of their age.
func (w *world) pods(selector labels.Selector) (pods []*corev1.Pod) {
	list, err := w.client.Tracker().List(corev1.SchemeGroupVersion.WithResource("pods"), corev1.SchemeGroupVersion.WithKind("Pod"), namespace)
	w.Expect(err).NotTo(HaveOccurred())
	for _, pod := range list.(*corev1.PodList).Items {
		if selector.Matches(labels.Set(pod.Labels)) {
			pods = append(pods, &pod)
		}
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return pods
}

func ofApp(name string) labels.Selector { return labels.Set{fixture.AppLabel: name}.AsSelector() }

// sync stands in for the ReplicaSet controller and the kubelets. Scale-in takes pods from each node in turn.
func (w *world) sync() {
	for name, set := range w.replicaSets {
		pods, status := w.pods(ofApp(name)), appsv1.ReplicaSetStatus{Replicas: *set.Spec.Replicas}
		for range int(status.Replicas) - len(pods) {
			w.createReplica(set, "")
		}
		for len(pods) > int(status.Replicas) {
			onNode := map[string]int{}
			for _, pod := range pods {
				onNode[pod.Spec.NodeName]++
			}
			victim := slices.MaxFunc(pods, func(a, b *corev1.Pod) int { return onNode[a.Spec.NodeName] - onNode[b.Spec.NodeName] })
			w.Expect(w.client.CoreV1().Pods(namespace).Delete(w.ctx, victim.Name, metav1.DeleteOptions{})).To(Succeed())
			pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return pod == victim })
		}
		for _, pod := range pods {
			if !podutil.IsPodReady(pod) && pod.Spec.NodeName != "" && w.startsPods {
				pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
				w.Expect(w.client.CoreV1().Pods(namespace).UpdateStatus(w.ctx, pod, metav1.UpdateOptions{})).Error().NotTo(HaveOccurred())
			}
			if podutil.IsPodReady(pod) {
				status.AvailableReplicas++
			}
		}
		if !equality.Semantic.DeepEqual(status, set.Status) {
			set.Status = status
			w.Expect(w.client.AppsV1().ReplicaSets(namespace).Update(w.ctx, set, metav1.UpdateOptions{})).Error().NotTo(HaveOccurred())
		}
	}
}

// place creates a pod without a controller, and returns its node.
func (w *world) place(name string, options ...fixture.PodOption) string {
	w.set(func() {
		w.create(fixture.Pod(namespace, name, profileName, append(options, fixture.PodLabel(fixture.AppLabel, name))...))
	})
	w.wait(time.Second)
	return w.nodesOf(name)[0]
}

func (w *world) nodesOf(app string) (nodes []string) {
	for _, pod := range w.pods(ofApp(app)) {
		nodes = append(nodes, pod.Spec.NodeName)
	}
	return nodes
}

func (w *world) nodesInUse() int {
	nodes := sets.New[string]()
	for _, pod := range w.pods(labels.Everything()) {
		nodes.Insert(pod.Spec.NodeName)
	}
	return len(nodes)
}

func (w *world) evictions() (count int) {
	w.set(func() { count = w.evicted })
	return count
}

func (w *world) status() (status v1alpha1.RebalancingStatus) {
	w.set(func() { status = w.reported })
	return status
}

// startScheduler returns a function that ends the scheduler with no chance to save.
func (w *world) startScheduler() (kill func()) {
	var spec v1alpha1.SchedulerProfileSpec
	w.Expect(yaml.UnmarshalStrict([]byte(w.profile), &spec)).To(Succeed())
	spec.Rebalancing = &w.spec
	resolved, errs := profile.Resolve(profileName, &spec, profile.Options{})
	w.Expect(errs).To(BeEmpty())

	ctx, kill := context.WithCancel(w.ctx)
	s, err := schedulertest.Start(ctx, assemble.New, w.client, resolved.Effective, assemble.Options{Registry: resolved.Registry()})
	w.Expect(err).NotTo(HaveOccurred())
	s.Rebalancer.Environment = rebalance.Environment{
		API: &api{world: w, rebalancer: s.Rebalancer}, Clock: clock.RealClock{}, IsLeader: func() bool { return true },
		Report: func(status *v1alpha1.RebalancingStatus) { w.set(func() { w.reported = *status }) },
	}
	go s.Run(s.Ctx)
	go s.Rebalancer.Run(s.Ctx)
	go wait.UntilWithContext(ctx, func(ctx context.Context) { _ = s.Rebalancer.API.SaveCheckpoint(ctx) }, time.Minute)
	return kill
}

// api implements rebalance.API for one scheduler.
type api struct {
	*world
	rebalancer *rebalance.Rebalancer
	restored   bool
}

func (a *api) StoredSpec(context.Context) (*v1alpha1.Rebalancing, error) {
	return cmp.Or(a.edited, &a.spec).DeepCopy(), nil
}

func (a *api) Pods(_ context.Context, _ string, selector labels.Selector) ([]*corev1.Pod, error) {
	return a.pods(selector), nil
}

func (a *api) SchedulerName(_ context.Context, pod *corev1.Pod) (string, error) {
	return pod.Spec.SchedulerName, nil
}

func (a *api) ConsolidatingPools(context.Context) ([]string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.consolidated, a.poolsErr
}

func (a *api) Evict(ctx context.Context, pod *corev1.Pod) error {
	if a.evictErr != nil {
		return a.evictErr
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	app := pod.Labels[fixture.AppLabel]
	a.Expect(a.pods(ofApp(app))).To(And(HaveLen(int(*a.replicaSets[app].Spec.Replicas)), HaveEach(Satisfy(podutil.IsPodReady))), "no other pod of %s is down", app)
	a.evicted++
	return a.client.CoreV1().Pods(namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{})
}

func (a *api) SaveCheckpoint(context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.restored && a.checkpoint != nil {
		a.Expect(a.rebalancer.State().Restore(*a.checkpoint)).To(Succeed())
	}
	entry, err := a.rebalancer.State().Save()
	a.restored, a.checkpoint = true, &entry
	return cmp.Or(err, a.saveErr)
}
