package guard

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	// maxWatchGap allows for reopening a watch, which the API server ends every few minutes.
	maxWatchGap = time.Second
	// reconnectPeriod replaces the informer's backoff during an outage. That backoff
	// grows to a minute, and the burst of bindings after the outage would go unchecked.
	reconnectPeriod = time.Second
)

// listWatcher is a typed client of one resource.
type listWatcher[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// informer knows whether its cache is behind. HasSynced alone stays true for ever, even if no watch can be opened.
type informer struct {
	cache.SharedIndexInformer
	resource string
	// behindSince is nil while a watch is open and has delivered its initial events.
	behindSince atomic.Pointer[time.Time]
}

func newInformer[List runtime.Object](client kubernetes.Interface, resource string, typed listWatcher[List], example runtime.Object, fieldSelector string) *informer {
	i := &informer{resource: resource}
	i.behindSince.Store(new(time.Time))
	i.SharedIndexInformer = cache.NewSharedIndexInformer(cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.FieldSelector = fieldSelector
			return typed.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = fieldSelector
			opened, err := typed.Watch(ctx, options)
			if isOutage(err) {
				log.FromContext(ctx).Error(err, "Cannot watch; trying again every second", "resource", resource)
			}
			for isOutage(err) && ctx.Err() == nil {
				time.Sleep(reconnectPeriod)
				opened, err = typed.Watch(ctx, options)
			}
			if err != nil {
				return nil, err
			}
			return i.follow(opened, ptr.Deref(options.SendInitialEvents, false)), nil
		},
	}, client), example, 0, nil)
	return i
}

// isOutage is true if the API server does not answer, is still starting, or denies the guard its permissions.
func isOutage(err error) bool {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return err != nil && !answered || apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsForbidden(err)
}

// follow passes a watch's events on, and keeps behindSince up to date.
func (i *informer) follow(opened watch.Interface, hasInitialEvents bool) watch.Interface {
	openedAt, behindBefore := time.Now(), i.behindSince.Load()
	if !hasInitialEvents {
		i.behindSince.Store(nil)
	}
	events := make(chan watch.Event)
	proxy := watch.NewProxyWatcher(events)
	go func() {
		<-proxy.StopChan()
		opened.Stop()
	}()
	go func() {
		defer close(events)
		defer func() {
			// A watch that ends at once has shown nothing. The client returns such a watch if the connection fails.
			if time.Since(openedAt) < maxWatchGap && behindBefore != nil {
				i.behindSince.Store(behindBefore)
			}
			i.behindSince.CompareAndSwap(nil, new(time.Now()))
		}()
		for event := range opened.ResultChan() {
			select {
			case events <- event:
			case <-proxy.StopChan():
				return
			}
			if object, ok := event.Object.(metav1.Object); ok && event.Type == watch.Bookmark && object.GetAnnotations()[metav1.InitialEventsAnnotationKey] != "" {
				i.behindSince.Store(nil)
			}
		}
	}()
	return proxy
}

// isBehind is true if the cache is known to be behind.
func (i *informer) isBehind() bool {
	since := i.behindSince.Load()
	return !i.HasSynced() || since != nil && time.Since(*since) > maxWatchGap
}
