package assemble

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/karpenter"
	"plimsoll.dev/plimsoll/scheduler/internal/checkpoint"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/routing"
)

// requestTimeout also ends an eviction that is held back because this replica no longer leads.
const requestTimeout = 5 * time.Second

// startRebalancing moves pods while this replica leads, until ctx ends.
func (s *server) startRebalancing(ctx context.Context, checkpointer *checkpoint.Checkpointer) error {
	router, err := routing.New(ctx, s.upstream.KubeConfig, s.Informers)
	if err != nil {
		return err
	}
	s.Rebalancer.Environment = rebalance.Environment{
		API:   rebalancingAPI{router, checkpointer, s.Client, s.Config.Profiles[0].SchedulerName},
		Clock: clock.RealClock{}, IsLeader: s.isLeader, Report: s.election.SetRebalancing,
	}
	go s.Rebalancer.Run(ctx)
	return nil
}

// rebalancingAPI implements rebalance.API.
type rebalancingAPI struct {
	*routing.Router
	checkpointer *checkpoint.Checkpointer
	client       kubernetes.Interface
	profile      string
}

func (a rebalancingAPI) StoredSpec(ctx context.Context) (*v1alpha1.Rebalancing, error) {
	var stored v1alpha1.SchedulerProfile
	if err := a.checkpointer.Client.Get(ctx, client.ObjectKey{Name: a.profile}, &stored); err != nil || stored.DeletionTimestamp != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return stored.Spec.Rebalancing, nil
}

func (a rebalancingAPI) Pods(ctx context.Context, namespace string, selector labels.Selector) ([]*corev1.Pod, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	list, err := a.client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, err
	}
	pods := make([]*corev1.Pod, len(list.Items))
	for i := range pods {
		pods[i] = &list.Items[i]
	}
	return pods, nil
}

func (a rebalancingAPI) ConsolidatingPools(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return karpenter.ConsolidatingPools(ctx, a.client.CoreV1().RESTClient())
}

func (a rebalancingAPI) Evict(ctx context.Context, pod *corev1.Pod) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// Without retries, because a later attempt would not have been checked.
	return a.client.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").MaxRetries(0).
		Body(&policyv1.Eviction{
			ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
			DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
		}).Do(ctx).Error()
}

func (a rebalancingAPI) SaveCheckpoint(ctx context.Context) error { return a.checkpointer.Save(ctx) }
