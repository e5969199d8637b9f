package status

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
)

// expired returns a scene whose leader has just missed its last renewal.
func expired(t *testing.T) *scene {
	t.Helper()
	s := settled(t, "{}")
	s.seen.lease.UID, s.seen.now = "lease", leaseannotation.Expiry(s.seen.lease)
	return s
}

func TestLastingLackOfLeader(t *testing.T) {
	for name, tc := range map[string]struct {
		meanwhile func(*scene)
		refusal   error
		want      string
	}{
		"no renewal":     {func(*scene) {}, nil, "are not renewing it; check that the pods can reach the API server"},
		"policy":         {func(*scene) {}, errors.New("denied by policy"), "refuses to update the Lease (denied by policy)"},
		"another holder": {func(s *scene) { s.lead("laptop") }, nil, `"laptop" holds it, and is not one of this profile's pods`},
		"slow clock": {func(s *scene) {
			s.lead("a")
			s.seen.lease.Spec.RenewTime.Time = s.seen.now.Add(-time.Minute)
		}, nil, "pod a renews it with times that have already expired"},
		"no replicas": {func(s *scene) {
			s.seen.pods, s.seen.Deployment.Spec.Replicas = nil, new(int32(0))
			s.seen.Deployment.Status.Reset()
		}, nil, "admission scales Deployment scheduler-packer to 0"},
	} {
		t.Run(name, func(t *testing.T) {
			s, period := expired(t), &leaderless{}
			if period.exceedsGracePeriod(s.seen) {
				t.Error("a failover counts as lasting")
			}
			s.seen.now = s.seen.now.Add(gracePeriod / 2)
			period.exceedsGracePeriod(s.seen)
			s.seen.now = s.seen.now.Add(gracePeriod / 2)
			if tc.meanwhile(s); !period.exceedsGracePeriod(s.seen) || s.seen.StaleAfter() != RecheckInterval {
				t.Fatal("it does not count as lasting, or is not checked again")
			}
			s.seen.electionFailure = period.explain(s.seen, tc.refusal)
			stalled := meta.FindStatusCondition(s.status().Conditions, v1alpha1.ConditionStalled)
			wantText(t, string(stalled.Status)+" "+stalled.Reason+" "+stalled.Message, "True NoLeader", tc.want)
		})
	}
}

func TestLackOfLeaderWithAnotherCause(t *testing.T) {
	for name, arrange := range map[string]func(*testing.T, *scene){
		"a replica leads":            func(_ *testing.T, s *scene) { s.lead("b") },
		"a permission is missing":    func(_ *testing.T, s *scene) { s.seen.Denied = "update leases" },
		"a new pod fills its caches": func(t *testing.T, s *scene) { s.roll(t, tunedSpec) },
	} {
		s, period := expired(t), &leaderless{}
		period.exceedsGracePeriod(s.seen)
		s.seen.now = s.seen.now.Add(RecheckInterval)
		if arrange(t, s); period.exceedsGracePeriod(s.seen) || !period.since.IsZero() {
			t.Errorf("%s: the period goes on", name)
		}
	}
}

// leaseServer answers the two requests that findElectionFailure sends.
type leaseServer struct {
	client.Client
	lease            *coordinationv1.Lease
	getErr, patchErr error
}

func (s *leaseServer) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	s.lease.DeepCopyInto(into.(*coordinationv1.Lease))
	return s.getErr
}

func (s *leaseServer) Patch(context.Context, client.Object, client.Patch, ...client.PatchOption) error {
	return s.patchErr
}

func TestLackOfLeaderAndTheAPIServer(t *testing.T) {
	const notRenewing, refused = "are not renewing it", "refuses to update the Lease"
	for name, tc := range map[string]struct {
		server leaseServer
		// renewed is true if the stored Lease is fresh, although the cached one has expired.
		renewed bool
		step    time.Duration
		want    string
	}{
		"healthy":         {step: RecheckInterval, want: notRenewing},
		"down":            {step: RecheckInterval, server: leaseServer{getErr: errors.New("connection refused")}},
		"was frozen":      {step: 2 * gracePeriod},
		"watch is behind": {step: RecheckInterval, renewed: true},
		"overloaded":      {step: RecheckInterval, server: leaseServer{patchErr: apierrors.NewTooManyRequests("", 1)}, want: notRenewing},
		"policy denies":   {step: RecheckInterval, server: leaseServer{patchErr: apierrors.NewBadRequest("denied")}, want: refused},
		"webhook is down": {
			step: RecheckInterval, want: refused,
			server: leaseServer{patchErr: apierrors.NewInternalError(errors.New(`failed calling webhook "policy"`))},
		},
	} {
		s, got := expired(t), ""
		cached := s.seen.lease
		r := &Reporter{Client: &tc.server, Live: &tc.server}
		for range 1 + gracePeriod/RecheckInterval {
			s.seen.lease, s.seen.now, tc.server.lease = cached, s.seen.now.Add(tc.step), cached.DeepCopy()
			if tc.renewed {
				tc.server.lease.Spec.RenewTime.Time = s.seen.now
			}
			got = r.findElectionFailure(t.Context(), s.seen)
		}
		if !strings.Contains(got, tc.want) || tc.want == "" && got != "" {
			t.Errorf("%s: the failure is %q, want %q", name, got, tc.want)
		}
	}
}
