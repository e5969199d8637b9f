package assemble

import (
	"context"
	"errors"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/checkpoint"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance"
)

// startCheckpoints restores the scheduler's state, if it has any, and then saves the state until ctx ends.
func (s *server) startCheckpoints(ctx context.Context) error {
	name := s.Config.Profiles[0].SchedulerName // The operator's schedulers have one profile each.
	states := map[string]checkpoint.State{}
	for pluginName, instance := range s.BuiltIn[name] {
		if stateful, ok := instance.Plugin.(plugin.Stateful); ok && stateful.State() != nil {
			states[pluginName] = stateful.State()
		}
	}
	if s.Rebalancer.Enabled() {
		states[rebalance.CheckpointEntry] = s.Rebalancer.State()
	}
	if len(states) == 0 {
		return nil
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(coordinationv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	connection := rest.AddUserAgent(rest.CopyConfig(s.upstream.KubeConfig), "checkpoint")
	connection.ContentConfig = rest.ContentConfig{} // kube-scheduler asks for protobuf, in which custom resources are not served.
	connection.Timeout = checkpoint.Timeout         // Discovery requests ignore the context.
	c, err := client.New(connection, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	lease := s.Config.LeaderElection
	checkpointer := &checkpoint.Checkpointer{
		Client:   c,
		Recorder: s.upstream.EventBroadcaster.NewRecorder(name),
		Lease:    client.ObjectKey{Namespace: lease.ResourceNamespace, Name: lease.ResourceName},
		States:   states,
	}
	checkpointer.Restore(ctx)
	go checkpointer.Run(ctx, s.isLeader)
	if s.Rebalancer.Enabled() {
		return s.startRebalancing(ctx, checkpointer)
	}
	return nil
}
