package checkpoint

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

var key = client.ObjectKey{Namespace: "system", Name: "scheduler-packer"}

// words is a State that only grows.
type words struct {
	mu  sync.Mutex
	set sets.Set[string]
}

func (w *words) list() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return sets.List(w.set)
}

func (w *words) add(more ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.set.Insert(more...)
}

func (w *words) Save() (v1alpha1.CheckpointEntry, error) { return Encode(1, w.list()) }

func (w *words) Restore(entry v1alpha1.CheckpointEntry) error {
	saved, err := Decode[string](1, entry)
	w.add(saved...)
	return err
}

// rig has a profile's Lease on a fake API server. It belongs in a synctest bubble.
type rig struct {
	*WithT
	ctx        context.Context
	client     client.Client
	recorder   *events.FakeRecorder
	lease      *coordinationv1.Lease
	unreadable atomic.Bool
	// enforcesOwners refuses an update of the owner references, as OwnerReferencesPermissionEnforcement does.
	enforcesOwners atomic.Bool
}

func inRig(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{WithT: NewWithT(t), ctx: klog.NewContext(t.Context(), klog.Logger{}), recorder: events.NewFakeRecorder(100)}
		scheme := runtime.NewScheme()
		r.Expect(errors.Join(coordinationv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme))).To(Succeed())
		r.lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
			Namespace: key.Namespace, Name: key.Name,
			Labels:          map[string]string{v1alpha1.ProfileLabel: "packer"},
			Annotations:     map[string]string{"team": "platform", "plimsoll.dev/last-bind-time": "now"},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(&metav1.ObjectMeta{Name: "packer", UID: "uid"}, v1alpha1.GroupVersion.WithKind(v1alpha1.Kind))},
		}}
		r.client = fake.NewClientBuilder().WithScheme(scheme).WithObjects(r.lease).WithInterceptorFuncs(interceptor.Funcs{
			Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
				if _, isCheckpoint := obj.(*v1alpha1.SchedulerCheckpoint); isCheckpoint && r.unreadable.Load() {
					return errors.New("timed out")
				}
				return c.Get(ctx, key, obj, opts...)
			},
			Update: func(ctx context.Context, c client.WithWatch, obj client.Object, opts ...client.UpdateOption) error {
				if r.enforcesOwners.Load() && len(obj.GetOwnerReferences()) != len(r.stored().OwnerReferences) {
					return errors.New("cannot set an ownerRef on a resource you can't delete")
				}
				return c.Update(ctx, obj, opts...)
			},
		}).Build()
		test(r)
	})
}

// start runs a replica, which has recorded the given words by itself.
func (r *rig) start(leads bool, recorded ...string) (*words, *atomic.Bool) {
	state, leading := &words{set: sets.New(recorded...)}, &atomic.Bool{}
	leading.Store(leads)
	c := &Checkpointer{Client: r.client, Recorder: r.recorder, Lease: key, States: map[string]State{"words": state}}
	c.Restore(r.ctx)
	go c.Run(r.ctx, leading.Load)
	synctest.Wait()
	return state, leading
}

// pass lets simulated time go by.
func (*rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) store(entries map[string]v1alpha1.CheckpointEntry) {
	r.Expect(r.client.Create(r.ctx, &v1alpha1.SchedulerCheckpoint{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}, Entries: entries})).To(Succeed())
}

func (r *rig) stored() *v1alpha1.SchedulerCheckpoint {
	var stored v1alpha1.SchedulerCheckpoint
	r.Expect(r.client.Get(r.ctx, key, &stored)).To(Succeed())
	return &stored
}

func (r *rig) storedWords() ([]string, error) {
	return Decode[string](1, r.stored().Entries["words"])
}

func TestLeaderCreatesTheCheckpointAndSavesEveryMinute(t *testing.T) {
	inRig(t, func(r *rig) {
		state, _ := r.start(true, "a")
		r.Expect(r.recorder.Events).To(Receive(HavePrefix("Normal CheckpointMissing SchedulerCheckpoint system/scheduler-packer did not exist")))
		r.Expect(r.stored().ObjectMeta).To(And(
			HaveField("Labels", r.lease.Labels),
			HaveField("Annotations", map[string]string{"team": "platform"}),
			HaveField("OwnerReferences", ConsistOf(And(HaveField("Name", "packer"), HaveField("BlockOwnerDeletion", BeNil()))))))

		state.add("b")
		r.pass(saveInterval - time.Second)
		r.Expect(r.storedWords()).To(ConsistOf("a"))
		r.pass(time.Second)
		r.Expect(r.storedWords()).To(ConsistOf("a", "b"))
		r.Expect(r.recorder.Events).NotTo(Receive())

		r.Expect(r.client.Delete(r.ctx, r.stored())).To(Succeed())
		r.pass(saveInterval)
		r.Expect(r.storedWords()).To(ConsistOf("a", "b"))
	})
}

func TestStandbyRestoresAtItsStartAndWhenItTakesOver(t *testing.T) {
	inRig(t, func(r *rig) {
		first, firstLeads := r.start(true, "a")
		second, secondLeads := r.start(false, "own")
		r.Expect(second.list()).To(ConsistOf("a", "own"))

		first.add("b")
		r.pass(saveInterval)
		r.Expect(r.storedWords()).To(ConsistOf("a", "b"))

		firstLeads.Store(false)
		secondLeads.Store(true)
		r.pass(leaderPollInterval)
		r.Expect(r.storedWords()).To(ConsistOf("a", "b", "own"))
	})
}

func TestCheckpointThatCannotBeReadIsNotOverwritten(t *testing.T) {
	inRig(t, func(r *rig) {
		entry, err := Encode(1, []string{"saved"})
		r.Expect(err).NotTo(HaveOccurred())
		r.store(map[string]v1alpha1.CheckpointEntry{"words": entry})
		r.unreadable.Store(true)
		r.start(true, "own")
		r.Expect(r.recorder.Events).To(Receive(Equal("Warning CheckpointFailed SchedulerCheckpoint system/scheduler-packer cannot be saved: timed out; the leader tries again in a minute")))

		r.unreadable.Store(false)
		r.pass(saveInterval)
		r.Expect(r.storedWords()).To(ConsistOf("saved", "own"))
	})
}

func TestAdviceFollowsTheCause(t *testing.T) {
	g, resource := NewWithT(t), v1alpha1.GroupVersion.WithResource("schedulercheckpoints").GroupResource()
	g.Expect(adviceFor(apierrors.NewForbidden(resource, key.Name, errors.New("no role")))).To(ContainSubstring("RBAC permissions"))
	g.Expect(adviceFor(&meta.NoKindMatchError{})).To(ContainSubstring("CRDs"))
	g.Expect(adviceFor(apierrors.NewConflict(resource, key.Name, errors.New("modified")))).To(ContainSubstring("tries again"))
}

func TestDamagedEntryIsReplacedAndOthersAreKept(t *testing.T) {
	inRig(t, func(r *rig) {
		other := v1alpha1.CheckpointEntry{Version: 7, Data: []byte("of a later release")}
		r.store(map[string]v1alpha1.CheckpointEntry{"words": {Version: 1, Data: []byte("this is not gzip")}, "other": other})
		r.start(true, "own")
		r.pass(2 * saveInterval)
		r.Expect(r.recorder.Events).To(Receive(And(HavePrefix("Warning CheckpointDamaged"), HaveSuffix("its entry words cannot be read: gzip: invalid header"))))
		r.Expect(r.recorder.Events).NotTo(Receive())
		r.Expect(r.storedWords()).To(ConsistOf("own"))
		r.Expect(r.stored().Entries).To(HaveKeyWithValue("other", other))
	})
}

func TestFullCheckpointIsReportedOnce(t *testing.T) {
	inRig(t, func(r *rig) {
		r.store(nil)
		r.start(true, incompressible(2*maxDataBytes)...)
		r.pass(saveInterval)
		r.Expect(r.recorder.Events).To(Receive(MatchRegexp(`^Warning CheckpointFull .* holds only \d+ of the \d+ records of words`)))
		r.Expect(r.recorder.Events).NotTo(Receive())
	})
}

func TestSchedulerThatIsRunByHandHasNoCheckpoint(t *testing.T) {
	inRig(t, func(r *rig) {
		r.lease.OwnerReferences = nil
		r.Expect(r.client.Update(r.ctx, r.lease)).To(Succeed())
		r.start(true, "a")
		r.Expect(r.client.Get(r.ctx, key, &v1alpha1.SchedulerCheckpoint{})).To(MatchError(ContainSubstring("not found")))
		r.Expect(r.recorder.Events).NotTo(Receive())
	})
}

func TestCheckpointThatHasLostItsOwnerIsAdopted(t *testing.T) {
	earlier := *metav1.NewControllerRef(&metav1.ObjectMeta{Name: "packer", UID: "earlier"}, v1alpha1.GroupVersion.WithKind(v1alpha1.Kind))
	for _, owners := range [][]metav1.OwnerReference{nil, {earlier}} {
		inRig(t, func(r *rig) {
			r.start(true, "a")
			orphan := r.stored()
			orphan.OwnerReferences = owners
			r.Expect(r.client.Update(r.ctx, orphan)).To(Succeed())
			r.pass(saveInterval)
			r.Expect(r.stored().OwnerReferences).To(ConsistOf(And(HaveField("UID", BeEquivalentTo("uid")), HaveField("BlockOwnerDeletion", BeNil()))))
		})
	}
}

func TestCheckpointThatCannotBeAdoptedIsStillSaved(t *testing.T) {
	inRig(t, func(r *rig) {
		r.store(nil)
		r.enforcesOwners.Store(true)
		r.start(true, "a")
		r.Expect(r.storedWords()).To(ConsistOf("a"))
		r.Expect(r.recorder.Events).To(Receive(And(HavePrefix("Warning CheckpointFailed"), HaveSuffix("delete the checkpoint, and the leader creates it again"))))
	})
}
