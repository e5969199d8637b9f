package apply

import (
	"strings"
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
	// conflictSettleTime is how long a write must last to end a conflict.
	conflictSettleTime = 5 * time.Second
)

// writeHistory is what an Applier knows about its writes of one wanted state.
type writeHistory struct {
	want client.Object
	// version is the resource version at which the object was last written, or found to need no write.
	version string
	// written is the ownership that the last write left.
	written *ownership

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

// isUndisturbed is true if no one has touched the applied fields since the last write. Their values may
// still differ from the wanted ones, if admission has changed them. Applying again would not help then.
func (h *writeHistory) isUndisturbed(stored *ownership) bool {
	return h.written != nil && h.written.applied.Equals(stored.applied) && h.written.appliedAt.Equal(stored.appliedAt)
}

// noteUnchanged records that the object needs no write.
func (h *writeHistory) noteUnchanged(version string, now time.Time) {
	h.version = version
	if now.Sub(h.writtenAt) >= conflictSettleTime {
		h.conflict = nil
	}
}

// allowWrite reports whether an object may be written now. stored is nil if it does not exist.
func (h *writeHistory) allowWrite(stored *ownership, now time.Time) bool {
	if now.Sub(h.writtenAt) >= conflictInterval {
		h.writes = 0
		return true
	}
	if h.conflict == nil && h.writes >= maxRepeatedWrites {
		h.conflict = applyConflict("another controller or an admission policy keeps %s %s", h.describeChange(stored), describe(h.want))
	}
	return h.conflict == nil
}

func (h *writeHistory) noteWrite(version string, written *ownership, now time.Time) {
	h.version, h.written, h.writtenAt = version, written, now
	h.writes++
}

func (h *writeHistory) describeChange(stored *ownership) string {
	if stored == nil {
		return "deleting"
	}
	for path := range h.written.applied.Difference(stored.applied).All() {
		return "changing " + strings.TrimPrefix(path.String(), ".") + " of"
	}
	return "adding to the spec of"
}

func applyConflict(format string, args ...any) BlockedError {
	return blocked(v1alpha1.ReasonApplyConflict, format+"; exempt that object, and make the change in the profile or the operator's settings instead", args...)
}
