package guard

import (
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// reservationTTL outlasts any request. Other webhooks may hold one for 30 s, and the API server gives up after 34 s.
	reservationTTL = 35 * time.Second
	// usualStoreTime is ample for a request that nothing holds up. One that takes longer has probably failed.
	usualStoreTime = 2 * time.Second
)

// reservations hold objects as they will be once an admitted request is stored, until the watch shows that.
// An object can have several: when a scheduler retries, the guard cannot tell whether the first request failed.
type reservations[T metav1.Object] struct {
	mu    sync.Mutex
	byUID map[types.UID][]*reservation[T]
}

type reservation[T metav1.Object] struct {
	object         T
	added, expires time.Time
}

func newReservations[T metav1.Object]() *reservations[T] {
	return &reservations[T]{byUID: map[types.UID][]*reservation[T]{}}
}

func (r *reservations[T]) add(object T, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.byUID[object.GetUID()] = append(r.byUID[object.GetUID()], &reservation[T]{object, now, now.Add(reservationTTL)})
}

// find returns the reserved objects that match, each at most once.
func (r *reservations[T]) find(matches func(T) bool) []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	var found []T
	for _, all := range r.byUID {
		if i := slices.IndexFunc(all, func(res *reservation[T]) bool { return matches(res.object) }); i >= 0 {
			found = append(found, all[i].object)
		}
	}
	return found
}

// anyRecent is true if a reservation is younger than usualStoreTime.
func (r *reservations[T]) anyRecent() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, all := range r.byUID {
		if time.Since(all[len(all)-1].added) < usualStoreTime {
			return true
		}
	}
	return false
}

// release drops all reservations of an object.
func (r *reservations[T]) release(uid types.UID) {
	r.releaseIf(uid, func(*reservation[T]) bool { return true })
}

func (r *reservations[T]) releaseIf(uid types.UID, matches func(*reservation[T]) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if left := slices.DeleteFunc(r.byUID[uid], matches); len(left) > 0 {
		r.byUID[uid] = left
	} else {
		delete(r.byUID, uid)
	}
}

// expire drops the reservations that have expired, unless isStored says that the request has
// succeeded. The watch is then behind, and the reservation is all that the guard knows of it.
func (r *reservations[T]) expire(now time.Time, isStored func(T) bool) {
	for _, expired := range r.renewExpired(now) {
		if !isStored(expired.object) {
			r.releaseIf(expired.object.GetUID(), func(res *reservation[T]) bool { return res == expired })
		}
	}
}

func (r *reservations[T]) renewExpired(now time.Time) []*reservation[T] {
	r.mu.Lock()
	defer r.mu.Unlock()
	var expired []*reservation[T]
	for _, all := range r.byUID {
		for _, res := range all {
			if !now.Before(res.expires) {
				res.expires = now.Add(reservationTTL)
				expired = append(expired, res)
			}
		}
	}
	return expired
}
