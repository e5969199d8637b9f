package controllers

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

const (
	// maxRepeatedWrites is how often an object is written in a row before that counts as a conflict with another writer.
	maxRepeatedWrites = 10
	// conflictInterval is the pause after which writes no longer count as repeated. It is also the time between writes during a conflict.
	conflictInterval = 30 * time.Second
)

// writeHistory is what the reconciler knows about its writes to one object, for one plan. It keeps the
// operator from writing in a loop when admission or another controller changes what was applied.
type writeHistory struct {
	// version is the resource version at which the object was last written, or found to need no write.
	version string
	// admitted is what the last write stored. Admission may have changed what
	// was sent, and then applying that again would never make the two equal.
	admitted fieldHashes

	writes    int
	writtenAt time.Time
	// conflict is set while another writer undoes the writes. It stays set through a retry, so that status does not flap.
	conflict error
}

// isAheadOf is true of a copy from a cache that has not yet seen the last write.
func (h *writeHistory) isAheadOf(cached client.Object) bool {
	order, err := resourceversion.CompareResourceVersion(h.version, cached.GetResourceVersion())
	return err == nil && order > 0
}

// noteUnchanged records that the object needs no write.
func (h *writeHistory) noteUnchanged(version string, now time.Time) {
	h.version = version
	if now.Sub(h.writtenAt) >= recheckInterval {
		h.conflict = nil
	}
}

// allowWrite reports whether an object may be written now. stored has its fields, and is nil if it does not exist.
func (h *writeHistory) allowWrite(want client.Object, stored fieldHashes, now time.Time) bool {
	if now.Sub(h.writtenAt) >= conflictInterval {
		h.writes = 0
		return true
	}
	if h.conflict == nil && h.writes >= maxRepeatedWrites {
		h.conflict = applyConflict("another controller or an admission policy keeps %s %s", h.describeChange(stored), describe(want))
	}
	return h.conflict == nil
}

func (h *writeHistory) noteWrite(version string, admitted fieldHashes, now time.Time) {
	h.version, h.admitted, h.writtenAt = version, admitted, now
	h.writes++
}

func (h *writeHistory) describeChange(stored fieldHashes) string {
	if stored == nil {
		return "deleting"
	}
	for _, path := range slices.Sorted(maps.Keys(h.admitted)) {
		if stored[path] != h.admitted[path] {
			return "changing " + path + " of"
		}
	}
	return "adding to the spec of"
}

func applyConflict(format string, args ...any) blockedError {
	return blockedError{readyState: readyState{
		reason:  v1alpha1.ReasonApplyConflict,
		message: fmt.Sprintf(format, args...) + "; exempt that object, and make the change in the profile or the operator's settings instead",
	}}
}
