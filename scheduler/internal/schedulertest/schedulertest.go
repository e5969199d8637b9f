// Package schedulertest starts a real scheduler for a test or a benchmark, on a client of package fakeapi.
// Unlike in package dryrun, the scheduler sees changes to the cluster, and has its own queue and binding cycles.
package schedulertest

import (
	"context"
	"errors"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
	"plimsoll.dev/plimsoll/test/fakeapi"
)

// Build is assemble.New or assemble.NewUpstream.
type Build = func(context.Context, kubernetes.Interface, *config.KubeSchedulerConfiguration, assemble.Options) (*assemble.Scheduler, error)

// Scheduler has seen the whole cluster. It places no pod until the test calls Choose, ScheduleOne or Run.
type Scheduler struct {
	*assemble.Scheduler
	// Ctx is the context of Start, without logging.
	Ctx context.Context
}

// Start returns a scheduler whose informers run until ctx ends.
func Start(ctx context.Context, build Build, client *fake.Clientset, c *config.KubeSchedulerConfiguration, opts assemble.Options) (*Scheduler, error) {
	ctx = klog.NewContext(ctx, logr.Discard())
	s, err := build(ctx, client, c, opts)
	if err != nil {
		return nil, err
	}
	s.Informers.StartWithContext(ctx)
	// With a context that has ended, WaitForHandlersSync checks once. Its own polling would cost each test 100 ms.
	ended, end := context.WithCancel(ctx)
	end()
	return &Scheduler{s, ctx}, errors.Join(s.Informers.WaitForCacheSyncWithContext(ctx).AsError(),
		fakeapi.Await(ctx, func() bool { return s.WaitForHandlersSync(ended) == nil && fakeapi.IsWatched(client) }))
}

// Queued waits until the pod is in the queue, and returns it as the queue has it.
func (s *Scheduler) Queued(pod *corev1.Pod) (queued *framework.QueuedPodInfo, _ error) {
	err := fakeapi.Await(s.Ctx, func() (found bool) {
		queued, found = s.SchedulingQueue.GetPod(pod.Name, pod.Namespace, nil)
		return found
	})
	return queued, err
}

// Choose updates the snapshot and chooses a node for the pod. It reserves and binds nothing.
func (s *Scheduler) Choose(state fwk.CycleState, pod *framework.QueuedPodInfo) (scheduler.ScheduleResult, error) {
	if err := s.Cache.UpdateSnapshot(logr.Discard(), s.Snapshot); err != nil {
		return scheduler.ScheduleResult{}, err
	}
	return s.SchedulePod(s.Ctx, s.Profiles[pod.Pod.Spec.SchedulerName], state, pod)
}
