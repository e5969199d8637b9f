package cost

import (
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

const (
	// livePodInterval is the time between two pods, or 25 pods a second.
	livePodInterval = 40 * time.Millisecond
	// These say how many pods arrive, on average, for one event.
	podsPerRollout, podsPerNodeJoining, podsPerNodeLeaving = 50, 40, 40
	// smallPodsPerNode of size 1 request about 60% of a node's CPU. Where there are fewer pods, they are larger.
	smallPodsPerNode = 40
	// statusInterval is how often each kubelet reports an unchanged status.
	statusInterval = 5 * time.Minute
)

// liveCluster is a scenario with many workloads, rollouts and a node autoscaler.
type liveCluster struct {
	// base makes the nodes and the parts that all pods have.
	base      cluster
	workloads []*workload
	// byReplica has each workload once per replica, so that large workloads send more pods.
	byReplica []*workload
	byApp     map[string]*workload

	// random does not depend on where pods are bound.
	random *rand.Rand
	// nodes has the nodes that are there, the next to leave first.
	nodes      []*liveNode
	nodeByName map[string]*liveNode
	joined     int
	// statusesDue is the number of nodes whose turn it is to report.
	statusesDue float64
	// sending is the workload of the last pod.
	sending *workload
}

type liveNode struct {
	index int
	pods  []*runningPod
}

type runningPod struct {
	namespace, name string
	// workload is nil for a DaemonSet's pod.
	workload *workload
	node     *liveNode
}

// newLiveCluster has a DaemonSet's pod on each node, besides the given number of pods.
func newLiveCluster(nodes, pods int, realistic bool) *liveCluster {
	l := &liveCluster{random: seeded(0, 0), joined: nodes, byApp: map[string]*workload{}, nodeByName: map[string]*liveNode{}}
	for len(l.byReplica) < pods {
		w := newWorkload(len(l.workloads), nodes, max(smallPodsPerNode*nodes/pods, 1))
		w.replicas = min(w.replicas, pods-len(l.byReplica))
		l.workloads, l.byApp[appName(w.id)] = append(l.workloads, w), w
		l.byReplica = append(l.byReplica, slices.Repeat([]*workload{w}, w.replicas)...)
	}
	l.base = cluster{nodes: nodes, pods: pods, images: len(l.workloads), realistic: realistic}

	var byCores []*liveNode
	for _, index := range l.random.Perm(nodes) {
		node := l.addNode(index)
		daemon := daemonPod(cluster{}, index)
		node.pods = append(node.pods, &runningPod{namespace: daemon.Namespace, name: daemon.Name, node: node})
		byCores = append(byCores, slices.Repeat([]*liveNode{node}, coresOf(index)/16)...)
	}
	for _, w := range l.byReplica {
		l.run(w.pod(cluster{}, w.created), w, pick(l.random, byCores))
		w.created++
	}
	return l
}

func (l *liveCluster) isRealistic() bool { return l.base.realistic }

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func (l *liveCluster) addNode(index int) *liveNode {
	node := &liveNode{index: index}
	l.nodes, l.nodeByName[nodeName(index)] = append(l.nodes, node), node
	return node
}

func (l *liveCluster) run(pod *corev1.Pod, w *workload, node *liveNode) {
	running := &runningPod{pod.Namespace, pod.Name, w, node}
	node.pods = append(node.pods, running)
	if w != nil {
		w.running = append(w.running, running)
	}
}

func (l *liveCluster) stop(pod *runningPod) change {
	is := func(other *runningPod) bool { return other == pod }
	pod.node.pods = slices.DeleteFunc(pod.node.pods, is)
	if pod.workload != nil {
		pod.workload.running = slices.DeleteFunc(pod.workload.running, is)
	}
	return deletePod(pod.namespace, pod.name)
}

// node also has the images that run on every node.
func (l *liveCluster) node(index int) *corev1.Node {
	node := l.base.node(index)
	for _, image := range []string{agentImage, sidecarImage} {
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{image}, SizeBytes: 90 << 20})
	}
	return node
}

func csiNode(index int) *storagev1.CSINode {
	return &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: nodeName(index)}, Spec: storagev1.CSINodeSpec{
		Drivers: []storagev1.CSINodeDriver{{Name: csiDriver, NodeID: nodeName(index), Allocatable: &storagev1.VolumeNodeResources{Count: new(int32(25))}}},
	}}
}

func (l *liveCluster) objects() []object {
	var objects []object
	for i := range liveNamespaces {
		environment := []string{"production", "staging"}[i%2]
		objects = append(objects, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: liveNamespace(i), Labels: labels.Set{"environment": environment}}})
	}
	addRunning := func(pod *corev1.Pod, node *liveNode) {
		pod.Spec.NodeName = nodeName(node.index)
		objects = append(objects, l.base.started(pod, len(objects), longAgo))
	}
	for _, node := range l.nodes {
		objects = append(objects, l.node(node.index), csiNode(node.index))
		addRunning(daemonPod(l.base, node.index), node)
	}
	for _, w := range l.workloads {
		objects = append(objects, w.objects(l.base)...)
		for n, running := range w.running {
			addRunning(w.pod(l.base, n), running.node)
		}
	}
	return objects
}

func (l *liveCluster) next() ([]change, *corev1.Pod) {
	changes := l.reportStatuses()
	if l.random.IntN(podsPerNodeLeaving) == 0 {
		changes = append(changes, l.removeNode()...)
	}
	if l.random.IntN(podsPerNodeJoining) == 0 {
		index := l.addNode(l.joined).index
		l.joined++
		return append(changes, change{object: l.node(index)}, change{object: csiNode(index)}), daemonPod(l.base, index)
	}
	// Pods of one workload arrive in runs of 1.5 on average, as in Alibaba's trace.
	if l.sending == nil || l.random.IntN(3) > 0 {
		l.sending = pick(l.random, l.byReplica)
	}
	w := l.sending
	if l.random.IntN(podsPerRollout) == 0 {
		w.rollOut(l.random)
		for _, controller := range w.controllers(l.base) {
			changes = append(changes, change{object: controller})
		}
	}
	w.created++
	return changes, w.pod(l.base, w.created-1)
}

func (l *liveCluster) reportStatuses() (changes []change) {
	for l.statusesDue += float64(len(l.nodes)) * float64(livePodInterval) / float64(statusInterval); l.statusesDue >= 1; l.statusesDue-- {
		node := l.node(pick(l.random, l.nodes).index)
		for i := range node.Status.Conditions {
			node.Status.Conditions[i].LastHeartbeatTime = metav1.Now()
		}
		changes = append(changes, change{object: node})
	}
	return changes
}

// removeNode drains a node and deletes it.
func (l *liveCluster) removeNode() (changes []change) {
	node := l.nodes[0]
	name := metav1.ObjectMeta{Name: nodeName(node.index)}
	l.nodes = l.nodes[1:]
	delete(l.nodeByName, name.Name)
	for len(node.pods) > 0 {
		changes = append(changes, l.stop(node.pods[0]))
	}
	return append(changes, change{&corev1.Node{ObjectMeta: name}, true}, change{&storagev1.CSINode{ObjectMeta: name}, true})
}

// bound starts the pod. If its workload then has too many pods, the oldest leaves.
func (l *liveCluster) bound(pod *corev1.Pod, now time.Time) []change {
	node, w := l.nodeByName[pod.Spec.NodeName], l.byApp[pod.Labels["app.kubernetes.io/name"]]
	if node == nil {
		return []change{deletePod(pod.Namespace, pod.Name)}
	}
	l.run(pod, w, node)
	changes := []change{{object: l.base.started(new(*pod), node.index, metav1.NewTime(now))}}
	if w != nil && len(w.running) > w.replicas {
		changes = append(changes, l.stop(w.running[0]))
	}
	return changes
}

// usage varies by a fifth either way from one refresh to the next.
func (p *runningPod) usage(now time.Time) (millicores, mebibytes int) {
	if p.workload == nil {
		return 20, 40
	}
	millicores, mebibytes = p.workload.requests()
	percent := p.workload.usedPercent * (80 + seeded(int(now.Unix()), p.node.index).IntN(41)) / 100
	return millicores * percent / 100, mebibytes * percent / 100
}

func (l *liveCluster) nodeUsage(now time.Time) []metricsv1beta1.NodeMetrics {
	var items []metricsv1beta1.NodeMetrics
	for _, node := range l.nodes {
		millicores, mebibytes := 200, 1024
		for _, pod := range node.pods {
			cpu, memory := pod.usage(now)
			millicores, mebibytes = millicores+cpu, mebibytes+memory
		}
		items = append(items, nodeMetrics(nodeName(node.index), resources(millicores, mebibytes), now))
	}
	return items
}

func (l *liveCluster) podUsage(now time.Time) []metricsv1beta1.PodMetrics {
	items := make([]metricsv1beta1.PodMetrics, 0, len(l.byReplica)+len(l.nodes))
	for _, node := range l.nodes {
		for _, pod := range node.pods {
			items = append(items, podMetrics(pod.namespace, pod.name, resources(pod.usage(now)), now))
		}
	}
	return items
}
