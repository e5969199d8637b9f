package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"plimsoll.dev/plimsoll/internal/eventhandler"
)

const (
	// unfinishedPods is the field selector of the pods that use resources.
	unfinishedPods = "status.phase!=" + string(corev1.PodSucceeded) + ",status.phase!=" + string(corev1.PodFailed)
	expiryPeriod   = time.Second

	// reviewTimeout bounds the reads for one decision, and leaves time to answer within the webhook's timeout.
	reviewTimeout = 800 * time.Millisecond
	// confirmTimeout is shorter, because a refusal that came too late would let a conflict through.
	confirmTimeout = 250 * time.Millisecond
	// backgroundTimeout bounds a request that no decision waits for.
	backgroundTimeout = 2 * time.Second
)

// view is what the guard knows of the cluster.
type view struct {
	client kubernetes.Interface

	pods, nodes, namespaces, claims *informer
	// podsSynced and claimsSynced are true once the accounts have seen the first list.
	podsSynced, claimsSynced func() bool

	nodeAccounts   *nodeAccounts
	deviceAccounts *deviceAccounts
	ports          *portRepairer
}

func newView(client kubernetes.Interface, leader *leadership) (*view, error) {
	core := client.CoreV1()
	c := &view{
		client:         client,
		pods:           newInformer(client, "pods", core.Pods(metav1.NamespaceAll), &corev1.Pod{}, unfinishedPods),
		nodes:          newInformer(client, "nodes", core.Nodes(), &corev1.Node{}, ""),
		namespaces:     newInformer(client, "namespaces", core.Namespaces(), &corev1.Namespace{}, ""),
		claims:         newInformer(client, "resource claims", client.ResourceV1().ResourceClaims(metav1.NamespaceAll), &resourcev1.ResourceClaim{}, ""),
		deviceAccounts: newDeviceAccounts(),
		ports:          newPortRepairer(client),
	}
	c.nodeAccounts = newNodeAccounts(c.namespaceLabels)
	// One handler, so that the accounts are never behind what the leadership has seen.
	podHandler, podErr := cache.NewTypedSharedIndexInformer[*cachedPod](c.pods).AddTypedEventHandler(eventhandler.ByUID(
		func(pod *cachedPod) { c.nodeAccounts.update(pod); leader.observe(pod, true) },
		func(pod *cachedPod) { c.nodeAccounts.remove(pod); leader.observe(pod, false) }))
	claimHandler, claimErr := cache.NewTypedSharedIndexInformer[*cachedClaim](c.claims).
		AddTypedEventHandler(eventhandler.ByUID(c.deviceAccounts.update, c.deviceAccounts.remove))
	if err := errors.Join(podErr, claimErr); err != nil {
		return nil, err
	}
	c.podsSynced, c.claimsSynced = podHandler.HasSynced, claimHandler.HasSynced
	return c, errors.Join(
		c.pods.SetTransform(eventhandler.Transform(newCachedPod)),
		c.nodes.SetTransform(eventhandler.Transform(newCachedNode)),
		c.namespaces.SetTransform(eventhandler.Transform(newCachedNamespace)),
		c.claims.SetTransform(eventhandler.Transform(newCachedClaim)),
	)
}

// Start keeps the view current until ctx ends.
func (c *view) Start(ctx context.Context) error {
	for _, informer := range []*informer{c.pods, c.nodes, c.namespaces, c.claims} {
		go informer.RunWithContext(ctx)
	}
	go c.ports.run(ctx)
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		// If the API server does not answer, the reservation expires: the guard fails open.
		c.nodeAccounts.expire(func(pod *cachedPod) bool { return c.usesNode(ctx, pod) })
		c.deviceAccounts.reserved.expire(time.Now(), func(claim *cachedClaim) bool {
			holds, _ := c.holdsDevices(ctx, claim)
			return holds
		})
	}, expiryPeriod)
	return nil
}

// hasSynced leaves the claims out, so that bindings are checked even if the cluster does not serve ResourceClaims.
func (c *view) hasSynced() bool {
	return c.podsSynced() && c.nodes.HasSynced() && c.namespaces.HasSynced()
}

// checkCurrent returns an error if a cache that bindings are checked against is known to be behind.
func (c *view) checkCurrent() error {
	if !c.hasSynced() {
		return errors.New("its caches have not synced")
	}
	for _, informer := range []*informer{c.pods, c.nodes, c.namespaces} {
		if informer.isBehind() {
			return fmt.Errorf("its cache of %s is behind", informer.resource)
		}
	}
	return nil
}

// hasRequestsInFlight is true if the watch has yet to show the outcome of a request that was admitted just now.
func (c *view) hasRequestsInFlight() bool {
	return c.nodeAccounts.reserved.anyRecent() || c.deviceAccounts.reserved.anyRecent()
}

func lookUp[T any](from *informer, name cache.ObjectName) (*T, bool) {
	obj, _, _ := from.GetStore().GetByKey(name.String()) // An informer's store does not fail.
	cached, found := obj.(*T)
	return cached, found
}

func (c *view) namespaceLabels(name string) labels.Set {
	if namespace, found := lookUp[cachedNamespace](c.namespaces, cache.ObjectName{Name: name}); found {
		return namespace.Labels
	}
	return labels.Set{corev1.LabelMetadataName: name}
}

// podOf returns a binding's pod. A scheduler's cache can be ahead of the guard's, so the pod may have to be fetched.
func (c *view) podOf(ctx context.Context, b *corev1.Binding) (*cachedPod, error) {
	pod, found := lookUp[cachedPod](c.pods, cache.MetaObjectToName(b))
	// A cached pod that is bound, or has another UID, can be an earlier pod of the same name.
	if found && pod.scheduling.Node == "" && pod.UID == b.UID {
		return pod, nil
	}
	return c.fetchPod(ctx, b.Namespace, b.Name)
}

func (c *view) node(ctx context.Context, name string) (*cachedNode, error) {
	if node, found := lookUp[cachedNode](c.nodes, cache.ObjectName{Name: name}); found {
		return node, nil
	}
	node, err := c.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading the node: %w", err)
	}
	return newCachedNode(node), nil
}

func (c *view) fetchPod(ctx context.Context, namespace, name string) (*cachedPod, error) {
	pod, err := c.client.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading a pod: %w", err)
	}
	return newCachedPod(pod), nil
}

// usesNode is true if the API server confirms that the pod is bound to its node, and has not finished.
func (c *view) usesNode(ctx context.Context, pod *cachedPod) bool {
	ctx, cancel := context.WithTimeout(ctx, backgroundTimeout)
	defer cancel()
	stored, err := c.client.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
	return err == nil && stored.UID == pod.UID && stored.Spec.NodeName == pod.scheduling.Node && !podutil.IsPodTerminal(stored)
}

// holdsDevices asks the API server whether the claim has these devices.
func (c *view) holdsDevices(ctx context.Context, claim *cachedClaim) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, backgroundTimeout)
	defer cancel()
	stored, err := c.client.ResourceV1().ResourceClaims(claim.Namespace).Get(ctx, claim.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("reading the claim that holds the device: %w", err)
	}
	return stored.UID == claim.UID && slices.Equal(newCachedClaim(stored).devices, claim.devices), nil
}
