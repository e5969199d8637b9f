package guard

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/structured"
)

// deviceAccounts knows which claims hold each device: those whose allocation is stored, and those whose allocation was admitted.
type deviceAccounts struct {
	// reserved claims have the resource version that the admitted update replaces.
	reserved *reservations[*cachedClaim]

	// mu makes a check and its reservation one step.
	mu        sync.Mutex
	allocated map[types.UID]*cachedClaim
	holders   map[structured.DeviceID]sets.Set[types.UID]
	// attempts are the admitted allocations of each claim, until the watch shows the claim allocated.
	attempts map[types.UID]retries
}

// allocation is a request to allocate devices to a claim.
type allocation struct {
	claim  *cachedClaim
	dryRun bool
	// released are cached claims that no longer hold their devices, though the watch has not shown that yet.
	released []*cachedClaim
}

func newDeviceAccounts() *deviceAccounts {
	return &deviceAccounts{
		reserved:  newReservations[*cachedClaim](),
		allocated: map[types.UID]*cachedClaim{},
		holders:   map[structured.DeviceID]sets.Set[types.UID]{},
		attempts:  map[types.UID]retries{},
	}
}

// update records a claim that the watch has shown.
func (a *deviceAccounts) update(claim *cachedClaim) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.forgetDevices(claim.UID)
	for _, device := range claim.devices {
		a.allocated[claim.UID] = claim
		delete(a.attempts, claim.UID)
		if a.holders[device.id] == nil {
			a.holders[device.id] = sets.New[types.UID]()
		}
		a.holders[device.id].Insert(claim.UID)
	}
	// Unlike a pod, a claim can be allocated many times. Only a version after the admitted update shows its outcome.
	a.reserved.releaseIf(claim.UID, func(r *reservation[*cachedClaim]) bool {
		order, err := resourceversion.CompareResourceVersion(claim.ResourceVersion, r.object.ResourceVersion)
		return err != nil || order > 0
	})
}

// remove records that a claim was deleted.
func (a *deviceAccounts) remove(claim *cachedClaim) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.forgetDevices(claim.UID)
	a.reserved.release(claim.UID)
	delete(a.attempts, claim.UID)
}

func (a *deviceAccounts) forgetDevices(uid types.UID) {
	old := a.allocated[uid]
	if old == nil {
		return
	}
	delete(a.allocated, uid)
	for _, device := range old.devices {
		if a.holders[device.id].Delete(uid).Len() == 0 {
			delete(a.holders, device.id)
		}
	}
}

// cachedConflicts returns the cached claims that hold a device which the claim needs.
func (a *deviceAccounts) cachedConflicts(claim *cachedClaim) []*cachedClaim {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.cachedConflictsLocked(claim)
}

func (a *deviceAccounts) cachedConflictsLocked(claim *cachedClaim) []*cachedClaim {
	var conflicts []*cachedClaim
	for _, device := range claim.devices {
		for uid := range a.holders[device.id] {
			if other := a.allocated[uid]; claim.conflictsWith(other) && !slices.Contains(conflicts, other) {
				conflicts = append(conflicts, other)
			}
		}
	}
	return conflicts
}

// admit decides on an allocation, and reserves its devices if it admits it.
func (a *deviceAccounts) admit(request allocation) decision {
	a.mu.Lock()
	defer a.mu.Unlock()
	claim := request.claim
	conflicts := slices.DeleteFunc(a.cachedConflictsLocked(claim), func(other *cachedClaim) bool { return slices.Contains(request.released, other) })
	if conflicts = append(conflicts, a.reserved.find(claim.conflictsWith)...); len(conflicts) > 0 {
		device, _ := claim.contestedDevice(conflicts[0])
		return refused(reasonDevice, fmt.Sprintf("device %s is allocated to another claim; the scheduler will try again", device))
	}
	if request.dryRun {
		return admitted(reasonNoConflict)
	}
	// An allocation that keeps failing, as when another webhook denies it, must not hold its devices for ever.
	now := time.Now()
	a.attempts[claim.UID] = a.attempts[claim.UID].add(now)
	if a.attempts[claim.UID].duration() >= maxRefusalPeriod {
		return admitted(reasonUnchecked)
	}
	a.reserved.add(claim, now)
	return admitted(reasonNoConflict)
}

func (c *cachedClaim) conflictsWith(other *cachedClaim) bool {
	_, found := c.contestedDevice(other)
	return found && c.UID != other.UID
}

// contestedDevice returns a device that both claims have, and that one of them has exclusively.
func (c *cachedClaim) contestedDevice(other *cachedClaim) (_ structured.DeviceID, found bool) {
	for _, own := range c.devices {
		for _, theirs := range other.devices {
			if own.id == theirs.id && (own.exclusive || theirs.exclusive) {
				return own.id, true
			}
		}
	}
	return structured.DeviceID{}, false
}
