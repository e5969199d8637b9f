package scheduler

import (
	"context"
	"errors"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	serverconfig "k8s.io/kubernetes/cmd/kube-scheduler/app/config"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
	"plimsoll.dev/plimsoll/scheduler/internal/checkpoint"
)

// startCheckpoints restores the scheduler's state, if it has any, and then saves the state until ctx ends.
func startCheckpoints(ctx context.Context, config *serverconfig.CompletedConfig, sched *assemble.Scheduler, isLeader func() bool) error {
	name := config.ComponentConfig.Profiles[0].SchedulerName // The operator's schedulers have one profile each.
	states := sched.States(name)
	if len(states) == 0 {
		return nil
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(coordinationv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	connection := rest.AddUserAgent(rest.CopyConfig(config.KubeConfig), "checkpoint")
	connection.ContentConfig = rest.ContentConfig{} // kube-scheduler asks for protobuf, in which custom resources are not served.
	connection.Timeout = checkpoint.Timeout         // Discovery requests ignore the context.
	c, err := client.New(connection, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	lease := config.ComponentConfig.LeaderElection
	checkpointer := &checkpoint.Checkpointer{
		Client:   c,
		Recorder: config.EventBroadcaster.NewRecorder(name),
		Lease:    client.ObjectKey{Namespace: lease.ResourceNamespace, Name: lease.ResourceName},
		States:   states,
	}
	checkpointer.Restore(ctx)
	go checkpointer.Run(ctx, isLeader)
	return nil
}
