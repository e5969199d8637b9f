// Package outage keeps the operator running while the API server does not answer.
package outage

import (
	"context"
	"os"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	ctrl "sigs.k8s.io/controller-runtime"

	"plimsoll.dev/plimsoll/controllers/internal/objects"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
)

const (
	retryPeriod  = time.Second
	leaseTimeout = 5 * time.Second
)

// Await repeats a request until the API server has answered it, or ctx ends.
// A server that is starting also refuses requests, until it has read its RBAC roles.
func Await(ctx context.Context, request func() error) error {
	for {
		err := request()
		if err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) || ctx.Err() != nil {
			return err
		}
		ctrl.Log.Error(err, "Waiting for the API server")
		select {
		case <-ctx.Done():
			return err
		case <-time.After(retryPeriod):
		}
	}
}

// waitingLock keeps the leading operator running through an outage of the API server. The elector would exit after 10 s.
// If another replica has taken over, the first answer shows that, and this one exits.
type waitingLock struct {
	resourcelock.Interface
	// running ends with the process. The elector's contexts end at its deadline.
	running context.Context
}

// NewLock returns the lock for the operator's leader election. It waits for the API server until ctx ends.
func NewLock(ctx context.Context, config *rest.Config, namespace string, labels map[string]string) (resourcelock.Interface, error) {
	config = rest.AddUserAgent(rest.CopyConfig(config), "leader-election")
	config.Timeout = leaseTimeout
	leases, err := coordinationclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	host, err := os.Hostname()
	return waitingLock{running: ctx, Interface: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: objects.OperatorName},
		Labels:     labels,
		Client:     leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: leaseannotation.NewIdentity(host)},
	}}, err
}

func (l waitingLock) Get(ctx context.Context) (record *resourcelock.LeaderElectionRecord, raw []byte, err error) {
	err = Await(l.running, func() (err error) {
		record, raw, err = l.Interface.Get(context.WithoutCancel(ctx))
		return err
	})
	return record, raw, err
}

func (l waitingLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return Await(l.running, func() error {
		record.RenewTime = metav1.Now()
		return l.Interface.Update(context.WithoutCancel(ctx), record)
	})
}
