package election

import (
	"context"
	"errors"
	"os"
	"sync/atomic"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	serverconfig "k8s.io/kubernetes/cmd/kube-scheduler/app/config"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
)

// New returns a replica's part in the configured election. podName tells the operator which pod holds the Lease; empty means the host's name.
// version is Plimsoll's.
func New(config *serverconfig.CompletedConfig, podName, version string) (*Election, error) {
	if podName == "" {
		var err error
		if podName, err = os.Hostname(); err != nil {
			return nil, err
		}
	}
	settings := config.ComponentConfig.LeaderElection

	// A client of its own, so that a burst of bindings cannot throttle a renewal,
	// and one hung request does not use up the whole deadline.
	connection := rest.AddUserAgent(rest.CopyConfig(config.KubeConfig), "leader-election")
	connection.QPS = -1
	connection.Timeout = settings.RenewDeadline.Duration / 2
	client, err := coordinationclient.NewForConfig(connection)
	if err != nil {
		return nil, err
	}
	pending := &annotations{version: version}
	e := newElection(*config.LeaderElection, &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: settings.ResourceNamespace, Name: settings.ResourceName},
		Client:     annotatingLeases{client.Leases(settings.ResourceNamespace), pending},
		LockConfig: resourcelock.ResourceLockConfig{Identity: leaseannotation.NewIdentity(podName)},
	})
	e.annotations = pending
	return e, nil
}

// annotations go on the Lease with the next renewal.
type annotations struct {
	version      string
	nodesInUse   atomic.Pointer[int32]
	rebalancing  atomic.Pointer[v1alpha1.RebalancingStatus]
	loadMetrics  atomic.Pointer[leaseannotation.LoadMetrics]
	lastBindTime atomic.Pointer[metav1.Time]
}

// SetLoadMetrics sets the state of the load source that the Lease reports.
func (e *Election) SetLoadMetrics(state leaseannotation.LoadMetrics) {
	e.annotations.loadMetrics.Store(&state)
}

// SetNodesInUse sets status.nodes.inUse.
func (e *Election) SetNodesInUse(count int32) { e.annotations.nodesInUse.Store(&count) }

// SetRebalancing sets status.rebalancing.
func (e *Election) SetRebalancing(status *v1alpha1.RebalancingStatus) {
	e.annotations.rebalancing.Store(status.DeepCopy())
}

// annotatingLeases is a client for one namespace's Leases that adds the annotations to each update.
type annotatingLeases struct {
	coordinationclient.LeaseInterface
	*annotations
}

func (c annotatingLeases) Leases(string) coordinationclient.LeaseInterface {
	return c
}

func (c annotatingLeases) Update(ctx context.Context, lease *coordinationv1.Lease, opts metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	report := leaseannotation.Report{Version: c.version, NodesInUse: c.nodesInUse.Load(), Rebalancing: c.rebalancing.Load()}
	if err := errors.Join(leaseannotation.SetLoadMetrics(lease, c.loadMetrics.Load()), leaseannotation.SetReport(lease, report)); err != nil {
		return nil, err
	}
	leaseannotation.SetLastBindTime(lease, c.lastBindTime.Load())
	return c.LeaseInterface.Update(ctx, lease, opts)
}

// recreationLock keeps a standby from acquiring a Lease that was deleted and recreated. The
// leader learns of that only at its next renewal, and until then both would bind pods.
type recreationLock struct {
	resourcelock.Interface
	// record and raw are what was last read, unless this replica has written since.
	record *resourcelock.LeaderElectionRecord
	raw    []byte
}

// Get answers for a Lease that nobody has held yet with the last record of the one before it.
func (l *recreationLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err != nil {
		return nil, nil, err
	}
	if l.record == nil || !record.RenewTime.IsZero() {
		l.record, l.raw = record, raw
	}
	return new(*l.record), l.raw, nil
}

func (l *recreationLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	err := l.Interface.Update(ctx, record)
	if err == nil {
		l.record = nil
	}
	return err
}
