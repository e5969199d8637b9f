// Package checkpoint saves what must outlive a scheduler's pods in a SchedulerCheckpoint.
//
// Every replica restores the checkpoint when it starts, and again when it becomes the leader. Only the leader saves.
package checkpoint

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

const (
	saveInterval = time.Minute
	// leaderPollInterval is how soon a new leader restores and saves.
	leaderPollInterval = time.Second
	// Timeout bounds one restore or save, and so the delay to a scheduler's start.
	Timeout = 10 * time.Second
)

// State is a part of a scheduler that has an entry in the checkpoint. Its methods must be safe to call while pods are scheduled.
type State interface {
	// Save returns the current state. See Encode.
	Save() (v1alpha1.CheckpointEntry, error)
	// Restore merges an entry into the current state, which may already be newer. After an error, the state is unchanged.
	Restore(v1alpha1.CheckpointEntry) error
}

// Checkpointer restores and saves one scheduler's states.
type Checkpointer struct {
	Client   client.Client
	Recorder events.EventRecorder
	// Lease names the scheduler's Lease. The checkpoint gets the Lease's name, labels and owner.
	// A scheduler whose Lease belongs to no profile has no checkpoint.
	Lease client.ObjectKey
	// States are keyed by the names of their entries.
	States map[string]State

	// mu guards the fields below.
	mu sync.Mutex
	// profile is what events are about. It is nil until the Lease has been read.
	profile *corev1.ObjectReference
	// savedVersion is the resourceVersion of this replica's last save. That version needs no restoring.
	savedVersion string
	// omitting is true if the last save left records out.
	omitting bool
}

// Restore reads the checkpoint into the states. Call it before the scheduler places a pod.
// It only logs a problem. The leader restores again before it saves, and records the events then.
func (c *Checkpointer) Restore(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	var stored v1alpha1.SchedulerCheckpoint
	if err := c.Client.Get(ctx, c.Lease, &stored); err != nil {
		klog.FromContext(ctx).Info("Starting without a checkpoint", "cause", err)
	}
	for _, err := range c.restore(&stored) {
		klog.FromContext(ctx).Error(err, "Cannot restore the checkpoint")
	}
}

// Run saves the states every minute while this replica leads, until ctx ends.
func (c *Checkpointer) Run(ctx context.Context, isLeader func() bool) {
	var attempted time.Time
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if !isLeader() || time.Since(attempted) < saveInterval {
			return
		}
		attempted = time.Now()
		if err := c.Save(ctx); err != nil && ctx.Err() == nil {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.report(ctx, corev1.EventTypeWarning, v1alpha1.ReasonCheckpointFailed, fmt.Sprintf("cannot be saved: %v; %s", err, adviceFor(err)))
		}
	}, leaderPollInterval)
}

func adviceFor(err error) string {
	switch {
	case apierrors.IsForbidden(err):
		return "check that the RBAC permissions of this release are installed"
	case meta.IsNoMatchError(err), apierrors.IsNotFound(err):
		return "check that the CRDs of this release are installed"
	default:
		return "the leader tries again in a minute"
	}
}

// Save writes the states. If another replica has written the checkpoint since, Save first restores that version.
func (c *Checkpointer) Save(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	var lease coordinationv1.Lease
	if err := c.Client.Get(ctx, c.Lease, &lease); err != nil {
		return err
	}
	owner := metav1.GetControllerOf(&lease)
	if owner == nil || owner.Kind != v1alpha1.Kind {
		return nil
	}
	c.profile = &corev1.ObjectReference{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name, UID: owner.UID}

	var stored v1alpha1.SchedulerCheckpoint
	err := c.Client.Get(ctx, c.Lease, &stored)
	missing := apierrors.IsNotFound(err)
	if err != nil && !missing {
		return err
	}
	if stored.ResourceVersion != c.savedVersion {
		for _, err := range c.restore(&stored) {
			c.report(ctx, corev1.EventTypeWarning, v1alpha1.ReasonCheckpointDamaged, fmt.Sprintf("is replaced with what this replica has recorded, because %v", err))
		}
	}
	if err := c.fill(ctx, &stored, &lease); err != nil {
		return err
	}
	owner.BlockOwnerDeletion = nil // Setting it would need a permission on the profile.
	if missing {
		stored.Name, stored.Namespace, stored.OwnerReferences = lease.Name, lease.Namespace, []metav1.OwnerReference{*owner}
		if err = c.Client.Create(ctx, &stored); err == nil {
			c.report(ctx, corev1.EventTypeNormal, v1alpha1.ReasonCheckpointMissing, "did not exist, so it starts from what this replica has recorded; that is expected for a new profile")
		}
	} else {
		err = c.Client.Update(ctx, &stored)
	}
	if err != nil {
		return err
	}
	c.adopt(ctx, &stored, owner)
	c.savedVersion = stored.ResourceVersion
	return nil
}

// adopt gives the checkpoint back to the profile, so that both are deleted together. A restore from a backup, or a deletion
// with --cascade=orphan, removes the owner reference. This is a write of its own, so that a refusal does not stop the saves:
// the admission plugin OwnerReferencesPermissionEnforcement allows it only to those who may delete the checkpoint.
func (c *Checkpointer) adopt(ctx context.Context, stored *v1alpha1.SchedulerCheckpoint, owner *metav1.OwnerReference) {
	if slices.ContainsFunc(stored.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == owner.UID }) {
		return
	}
	stored.OwnerReferences = slices.DeleteFunc(stored.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.Kind == owner.Kind })
	stored.OwnerReferences = append(stored.OwnerReferences, *owner)
	if err := c.Client.Update(ctx, stored); err != nil {
		c.report(ctx, corev1.EventTypeWarning, v1alpha1.ReasonCheckpointFailed,
			fmt.Sprintf("is saved, but cannot be given to the profile as its owner: %v; delete the checkpoint, and the leader creates it again", err))
	}
}

// restore returns an error for each entry that is damaged. The other entries are restored.
func (c *Checkpointer) restore(stored *v1alpha1.SchedulerCheckpoint) (errs []error) {
	for name, state := range c.States {
		if entry, ok := stored.Entries[name]; ok {
			if err := state.Restore(entry); err != nil {
				errs = append(errs, fmt.Errorf("its entry %s cannot be read: %w", name, err))
			}
		}
	}
	return errs
}

// fill puts the states in stored. It keeps all other entries, because the edit or downgrade that removed their states may be reverted.
func (c *Checkpointer) fill(ctx context.Context, stored *v1alpha1.SchedulerCheckpoint, lease *coordinationv1.Lease) error {
	// These carry the installation's common labels and annotations. Plimsoll's own annotations describe the Lease.
	stored.Labels, stored.Annotations = lease.Labels, lease.Annotations
	maps.DeleteFunc(stored.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/") })
	if stored.Entries == nil {
		stored.Entries = map[string]v1alpha1.CheckpointEntry{}
	}
	wasOmitting := c.omitting
	c.omitting = false
	for name, state := range c.States {
		entry, err := state.Save()
		if err != nil {
			return fmt.Errorf("encoding the entry %s: %w", name, err)
		}
		stored.Entries[name] = entry
		c.omitting = c.omitting || entry.OmittedRecords > 0
		if entry.OmittedRecords > 0 && !wasOmitting {
			c.report(ctx, corev1.EventTypeWarning, v1alpha1.ReasonCheckpointFull, fmt.Sprintf("holds only %d of the %d records of %s; the others are lost if all replicas restart",
				entry.Records, entry.Records+entry.OmittedRecords, name))
		}
	}
	return nil
}

// report logs and records a message that is the checkpoint's name followed by text.
func (c *Checkpointer) report(ctx context.Context, eventType, reason, text string) {
	message := fmt.Sprintf("SchedulerCheckpoint %s %.800s", c.Lease, text) // An event's note is limited to 1 KiB.
	klog.FromContext(ctx).Info(message, "reason", reason)
	if c.profile != nil {
		c.Recorder.Eventf(c.profile, nil, eventType, reason, "SaveCheckpoint", "%s", message)
	}
}
