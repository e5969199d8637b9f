package load_test

import (
	"context"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance"
)

// apiServer stands in for what the real rebalancer asks of the API server.
type apiServer struct {
	*simulation
	tb     testing.TB
	spec   *v1alpha1.Rebalancing
	status *v1alpha1.RebalancingStatus
	// evicted are the workloads that have lost a pod since the last step.
	evicted []*workload
}

func (s *simulation) startRebalancing(tb testing.TB, spec *v1alpha1.Rebalancing) *apiServer {
	api := &apiServer{simulation: s, tb: tb, spec: spec}
	s.scheduler.Rebalancer.Environment = rebalance.Environment{
		API: api, Clock: s.clock, IsLeader: func() bool { return true }, Report: func(status *v1alpha1.RebalancingStatus) { api.status = status },
	}
	return api
}

// step lets the rebalancer act, and returns the workloads whose pods it has evicted.
func (a *apiServer) step(ctx context.Context, wanted func(*workload) change) []*workload {
	for _, d := range a.workloads {
		a.writeStatus(d, wanted(d))
	}
	a.evicted = nil
	a.scheduler.Rebalancer.Step(ctx)
	return a.evicted
}

// writeStatus stores the controllers of a workload's last two revisions, as kube-controller-manager would have them.
func (a *apiServer) writeStatus(d *workload, wanted change) {
	for revision := max(wanted.revision-1, 0); revision <= wanted.revision; revision++ {
		var pods, ready, updated int32
		for _, r := range a.replicas[d] {
			if r.revision == revision {
				updated++
			} else if !d.stateful {
				continue
			}
			if pods++; r.ready() {
				ready++
			}
		}
		of := change{revision: revision, replicas: wanted.replicas}
		if revision < wanted.revision {
			of.replicas = int(pods)
		}
		switch owner := d.owner(of).(type) {
		case *appsv1.StatefulSet:
			owner.Spec.Template, owner.Status = d.template(of), appsv1.StatefulSetStatus{Replicas: pods, AvailableReplicas: ready, UpdatedReplicas: updated}
			a.addOwner(a.tb, owner)
		case *appsv1.ReplicaSet:
			owner.Spec.Template, owner.Status = d.template(of), appsv1.ReplicaSetStatus{Replicas: pods, AvailableReplicas: ready}
			owner.OwnerReferences = []metav1.OwnerReference{{Kind: "Deployment", Name: d.name, UID: types.UID(d.name), Controller: new(true)}}
			a.addOwner(a.tb, owner)
		}
	}
}

func (d *workload) template(of change) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: d.labels(of)}, Spec: corev1.PodSpec{SchedulerName: profileName}}
}

func (a *apiServer) StoredSpec(context.Context) (*v1alpha1.Rebalancing, error) {
	return a.spec.DeepCopy(), nil
}

func (a *apiServer) Pods(_ context.Context, _ string, selector labels.Selector) ([]*corev1.Pod, error) {
	return a.scheduler.Informers.Core().V1().Pods().Lister().List(selector)
}

func (*apiServer) SchedulerName(_ context.Context, pod *corev1.Pod) (string, error) {
	return pod.Spec.SchedulerName, nil
}

func (a *apiServer) Evict(ctx context.Context, pod *corev1.Pod) error {
	d := a.workloads[slices.IndexFunc(a.workloads, func(d *workload) bool { return d.name == pod.Labels["app"] })]
	if slices.Contains(a.evicted, d) || slices.ContainsFunc(a.replicas[d], func(r *replica) bool { return !r.ready() }) {
		a.tb.Errorf("%s was evicted while another pod of its workload was down", pod.Name)
	}
	a.stop(ctx, a.tb, d, func(r *replica) bool { return r.UID == pod.UID })
	a.evicted = append(a.evicted, d)
	return nil
}

func (*apiServer) ConsolidatingPools(context.Context) ([]string, error) { return nil, nil }

func (*apiServer) SaveCheckpoint(context.Context) error { return nil }
