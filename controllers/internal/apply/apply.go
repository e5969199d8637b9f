// Package apply writes the operator's objects with server-side apply. It undoes others' edits,
// and does not write in a loop when admission or another controller changes what was applied.
package apply

import (
	"context"
	"fmt"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/controllers/internal/objects"
)

// Applier remembers its writes, for one object of each kind. It is not safe for concurrent use.
type Applier struct {
	client    client.Client // Reads from the cache.
	live      client.Reader
	histories map[string]*writeHistory
}

// New returns an Applier. live reads from the API server.
func New(cached client.Client, live client.Reader) *Applier {
	return &Applier{client: cached, live: live, histories: map[string]*writeHistory{}}
}

// historyOf starts a new history when the wanted state changes.
func (a *Applier) historyOf(want client.Object) *writeHistory {
	kind := want.GetObjectKind().GroupVersionKind().Kind
	if known := a.histories[kind]; known == nil || !reflect.DeepEqual(known.want, want) {
		a.histories[kind] = &writeHistory{want: want}
	}
	return a.histories[kind]
}

// Fetch returns the stored counterpart of want, which is empty if there is none. An object
// that the cache lacks is read from the API server, so that someone else's new object is not adopted.
func (a *Applier) Fetch(ctx context.Context, want client.Object, allowCache bool) (client.Object, error) {
	key := client.ObjectKeyFromObject(want)
	if cached := emptyLike(want); allowCache && a.client.Get(ctx, key, cached) == nil && !a.historyOf(want).isAheadOf(cached) {
		return cached, nil
	}
	have := emptyLike(want)
	if err := a.live.Get(ctx, key, have); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading %s: %w", describe(want), err)
	}
	return have, nil
}

// Converge applies want unless have already matches, and updates have to the result.
// While another writer keeps undoing that, it writes seldom, and returns a BlockedError.
func (a *Applier) Converge(ctx context.Context, want, have client.Object) error {
	history := a.historyOf(want)
	if err := a.converge(ctx, have, history); err != nil {
		return fmt.Errorf("applying %s: %w", describe(want), err)
	}
	return history.conflict
}

func (a *Applier) converge(ctx context.Context, have client.Object, history *writeHistory) error {
	now, want := time.Now(), history.want
	var stored *ownership
	if have.GetUID() != "" {
		if history.version == have.GetResourceVersion() && history.conflict == nil {
			return nil
		}
		stored = ownershipOf(have)
		if stored.edits.Empty() && !holdsOtherConfig(want, have) && (history.isUndisturbed(stored) || !stored.appliedAt.IsZero() && contains(have, want)) {
			history.noteUnchanged(have.GetResourceVersion(), now)
			return nil
		}
	}
	if !history.allowWrite(stored, now) {
		return nil
	}
	if err := a.write(ctx, want, have, stored); err != nil {
		return err
	}
	history.noteWrite(have.GetResourceVersion(), ownershipOf(have), now)
	if holdsOtherConfig(want, have) {
		history.conflict = applyConflict("an admission policy changes %s in %s", objects.ConfigKey, describe(want))
	}
	return nil
}

// IsRefusedContent is true if authorization, validation or admission has rejected a write.
func IsRefusedContent(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

func emptyLike(obj client.Object) client.Object {
	empty, _ := reflect.TypeAssert[client.Object](reflect.New(reflect.TypeOf(obj).Elem()))
	return empty
}

// write applies want, and updates have to the result. stored is nil if the object does not exist.
func (a *Applier) write(ctx context.Context, want, have client.Object, stored *ownership) (err error) {
	body := applyBody(want)
	if holdsOtherConfig(want, have) {
		err = DeleteExactly(ctx, a.client, have)
	} else if stored != nil {
		body.SetUID(have.GetUID()) // The object whose owner was checked, and no other.
		if !stored.edits.Empty() {
			before, _ := have.DeepCopyObject().(client.Object)
			have.SetManagedFields(stored.takeOverEdits())
			err = a.client.Patch(ctx, have, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
		}
	}
	if err != nil {
		return err
	}
	ctrl.LoggerFrom(ctx).V(1).Info("Applying", "object", describe(want))
	if err := a.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(body), client.ForceOwnership); err != nil {
		return err
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(body.Object, have)
}

// DeleteExactly leaves alone an object that has replaced obj.
func DeleteExactly(ctx context.Context, c client.Writer, obj client.Object) error {
	return client.IgnoreNotFound(c.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())}))
}

func describe(obj client.Object) string {
	return obj.GetObjectKind().GroupVersionKind().Kind + " " + klog.KObj(obj).String()
}
