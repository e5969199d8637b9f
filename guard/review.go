package guard

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// reviewBinding decides on a request to bind a pod. It returns an error if it cannot check the request.
func (c *view) reviewBinding(ctx context.Context, request *corev1.Binding, dryRun bool) (decision, error) {
	if c.checkCurrent() != nil {
		return admitted(reasonUnchecked), nil //nolint:nilerr // The informer logs the cause once, and the probe reports it.
	}
	pod, err := c.podOf(ctx, request)
	if err != nil {
		return decision{}, err
	}
	if pod.scheduling.Node != "" || request.UID != "" && request.UID != pod.UID {
		return admitted(reasonUnchecked), nil // The API server refuses it, with the real cause.
	}
	node, err := c.node(ctx, request.Target.Name)
	if err != nil {
		return decision{}, err
	}
	b := binding{pod: pod, node: node, dryRun: dryRun}
	if c.nodeAccounts.admitIfFits(b) {
		return admitted(reasonNoConflict), nil
	}
	// The scheduler may have seen a pod exit before the guard has. A preemptor is bound at that very moment.
	if b.stored, err = c.storedPods(ctx, node.Name); err != nil {
		log.FromContext(ctx).Error(err, "Cannot confirm a conflict; deciding from the cache")
	}
	result := c.nodeAccounts.admit(b)
	if !dryRun {
		c.ports.repair(result.portUsers)
	}
	return result, nil
}

// storedPods asks the API server about the pods that the cache has on a node. A pod that has left the node is nil.
func (c *view) storedPods(ctx context.Context, node string) (map[types.UID]*cachedPod, error) {
	// The cache is read first, so that a pod which is bound in between is not taken for one that has left.
	stored := map[types.UID]*cachedPod{}
	for _, uid := range c.nodeAccounts.podsOn(node) {
		stored[uid] = nil
	}
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	onNode := fields.OneTermEqualSelector("spec.nodeName", node).String()
	list, err := c.client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: onNode + "," + unfinishedPods})
	if err != nil {
		return nil, fmt.Errorf("listing a node's pods: %w", err)
	}
	for i := range list.Items {
		stored[list.Items[i].UID] = newCachedPod(&list.Items[i])
	}
	return stored, nil
}

// reviewProbe returns an error unless a conflicting binding would be refused.
func (c *view) reviewProbe(ctx context.Context) error {
	if err := c.checkCurrent(); err != nil {
		return err
	}
	// An open watch outlives the permission to read, which a pod that is not cached yet needs.
	if _, err := c.fetchPod(ctx, metav1.NamespaceDefault, probePod); apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
		return err
	}
	return nil
}

// reviewAllocation decides on an update of a claim's status. It returns an error if it cannot check the request.
func (c *view) reviewAllocation(ctx context.Context, before, after *resourcev1.ResourceClaim, dryRun bool) (decision, error) {
	if !c.claimsSynced() || c.claims.isBehind() || before.Status.Allocation != nil {
		return admitted(reasonUnchecked), nil
	}
	claim := newCachedClaim(after)
	claim.ObjectMeta = identityOf(&before.ObjectMeta)
	// No kubelet would catch a device that is allocated twice, so the guard never gives in on one.
	// Instead, it asks the API server whether each cached holder still has the device.
	request := allocation{claim: claim, dryRun: dryRun}
	for _, holder := range c.deviceAccounts.cachedConflicts(claim) {
		if holds, err := c.holdsDevices(ctx, holder); err != nil {
			return decision{}, err
		} else if !holds {
			request.released = append(request.released, holder)
		}
	}
	return c.deviceAccounts.admit(request), nil
}
