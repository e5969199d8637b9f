package targetloadpacking

import (
	"context"
	"math"
	"slices"
	"sort"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

const (
	reasonUsagePredicted = "UsagePredicted"
	// reportInterval keeps the prediction in a pod's events current. Events expire after an hour, and
	// the recorder keeps the old message of an event that is repeated within six minutes.
	reportInterval = 15 * time.Minute
)

// rejectedPods tracks the pods that Filter rejected, and the nodes that were too busy for any of them.
type rejectedPods struct {
	args       *Args
	handle     fwk.Handle
	podLister  corelisters.PodLister
	nodeLister corelisters.NodeLister

	mu   sync.Mutex
	pods map[types.UID]rejectedPod
	// nodes has, for each resource, the smallest prediction that may still be waiting for each node.
	nodes [len(load.Resources)]map[string]float64
}

type rejectedPod struct {
	name cache.ObjectName
	// predicted is the pod's prediction at its last rejection or at the last refresh.
	predicted load.Amounts
	// reported is the time of the pod's last event.
	reported time.Time
}

func newRejectedPods(args *Args, handle fwk.Handle) *rejectedPods {
	core := handle.SharedInformerFactory().Core().V1()
	return &rejectedPods{
		args: args, handle: handle, podLister: core.Pods().Lister(), nodeLister: core.Nodes().Lister(),
		pods: map[types.UID]rejectedPod{}, nodes: [...]map[string]float64{load.CPU: {}, load.Memory: {}},
	}
}

func (r *rejectedPods) add(pod *corev1.Pod, predicted load.Amounts, node string, resource load.Resource) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pods[pod.UID] = rejectedPod{cache.MetaObjectToName(pod), predicted, r.pods[pod.UID].reported}
	if smallest, ok := r.nodes[resource][node]; !ok || predicted[resource] < smallest {
		r.nodes[resource][node] = predicted[resource]
	}
}

// reportAndRequeue runs after each refresh. It tells each pod that is still pending its prediction, in an event.
// It puts the pods that now fit back in the queue, where they would otherwise wait for five minutes.
func (r *rejectedPods) reportAndRequeue(ctx context.Context, current *estimates) {
	logger, pending := klog.FromContext(ctx), r.stillPending()
	if len(pending) == 0 {
		return
	}
	retryable, unreported := r.takeRetryable(pending, current, r.headrooms(current))
	for _, pod := range unreported {
		r.handle.EventRecorder().WithLogger(logger).Eventf(pod, nil, corev1.EventTypeNormal, reasonUsagePredicted, "Scheduling",
			"%s", current.model.predict(pod).describe(r.args.Usage.Memory))
	}
	if len(retryable) > 0 {
		r.handle.Activate(logger, retryable)
	}
}

// stillPending forgets the pods that are placed or gone, and returns the others.
func (r *rejectedPods) stillPending() (pending []*corev1.Pod) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for uid, rejected := range r.pods {
		if pod, err := r.podLister.Pods(rejected.name.Namespace).Get(rejected.name.Name); err == nil && pod.UID == uid && pod.Spec.NodeName == "" {
			pending = append(pending, pod)
		} else {
			delete(r.pods, uid)
		}
	}
	if len(pending) == 0 {
		for _, nodes := range r.nodes {
			clear(nodes)
		}
	}
	return pending
}

// headrooms returns, by node name, the largest prediction that Filter would pass.
// It works from the informers, because the scheduler's snapshot may be read only within a scheduling cycle.
func (r *rejectedPods) headrooms(current *estimates) map[string]load.Amounts {
	pods, _ := r.podLister.List(labels.Everything()) // Listing a cache cannot fail.
	nodes, _ := r.nodeLister.List(labels.Everything())
	podsOn := make(map[string][]fwk.PodInfo, len(nodes))
	for _, pod := range pods {
		podsOn[pod.Spec.NodeName] = append(podsOn[pod.Spec.NodeName], barePod{pod: pod})
	}
	headrooms := make(map[string]load.Amounts, len(nodes))
	for _, node := range nodes {
		// AddPod would sum the pods' requests. Those matter only on a node without metrics, whose headroom is unlimited anyway.
		info := framework.NewNodeInfo()
		info.Pods = podsOn[node.Name]
		info.SetNode(node)
		load := current.computeLoad(info)
		headrooms[node.Name] = load.headroom(r.args.maxUtilization)
	}
	return headrooms
}

// barePod is a PodInfo that has only its pod.
type barePod struct {
	fwk.PodInfo
	pod *corev1.Pod
}

func (p barePod) GetPod() *corev1.Pod { return p.pod }

// takeRetryable returns the pods that are worth another attempt, and those that are due an event.
func (r *rejectedPods) takeRetryable(pending []*corev1.Pod, current *estimates, headrooms map[string]load.Amounts) (retryable map[string]*corev1.Pod, unreported []*corev1.Pod) {
	r.mu.Lock()
	defer r.mu.Unlock()
	earlier := make([]load.Amounts, len(pending))
	for i, pod := range pending {
		rejected := r.pods[pod.UID]
		earlier[i], rejected.predicted = rejected.predicted, current.model.predict(pod).Amounts
		if now := current.snapshot.Time; now.Sub(rejected.reported) >= reportInterval {
			unreported, rejected.reported = append(unreported, pod), now
		}
		r.pods[pod.UID] = rejected
	}
	retryable = map[string]*corev1.Pod{}
	for _, resource := range load.Resources {
		if r.args.maxUtilization[resource] == 0 {
			continue
		}
		headroom := r.takeNewHeadroom(resource, headrooms)
		for i, pod := range pending {
			// A pod whose prediction has fallen may fit where nothing else has changed.
			if rejected := r.pods[pod.UID]; rejected.predicted[resource] <= headroom || rejected.predicted[resource] < earlier[i][resource] {
				retryable[rejected.name.String()] = pod
			}
		}
	}
	return retryable, unreported
}

// takeNewHeadroom returns the largest headroom among the nodes that a pod may be waiting for.
// Each node's headroom counts once. Otherwise a node that the pods cannot use, such as one in another pool,
// would requeue them at every refresh. If the node rejects a pod again, add records the node again.
func (r *rejectedPods) takeNewHeadroom(resource load.Resource, headrooms map[string]load.Amounts) float64 {
	var predictions []float64
	for _, pod := range r.pods {
		predictions = append(predictions, pod.predicted[resource])
	}
	slices.Sort(predictions)
	most, nodes := math.Inf(-1), r.nodes[resource]
	for name, smallest := range nodes {
		headroom, exists := headrooms[name]
		if !exists {
			delete(nodes, name)
			continue
		}
		if headroom[resource] < smallest {
			continue
		}
		most = max(most, headroom[resource])
		if larger := sort.Search(len(predictions), func(i int) bool { return predictions[i] > headroom[resource] }); larger < len(predictions) {
			nodes[name] = predictions[larger]
		} else {
			delete(nodes, name)
		}
	}
	return most
}
