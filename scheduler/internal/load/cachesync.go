package load

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// holdCacheSync keeps the factory's caches from counting as synced until release is called.
//
// A scheduler places no pod before its caches are synced. Without the hold, the pods that queued
// up during a restart would all be placed without load metrics. The hold is an informer, not a
// preEnqueue plugin, so that it works whichever extension points a profile enables.
func holdCacheSync(factory informers.SharedInformerFactory) (release func()) {
	// A factory has one informer for a type, so all holds on it share one gate.
	gate := factory.InformerFor(&gateObject{}, newSyncGate).(*syncGate)
	gate.holds.Add(1)
	return sync.OnceFunc(gate.holds.Done)
}

// syncGate is an informer without objects. Its first list returns when all holds are released.
type syncGate struct {
	cache.SharedIndexInformer
	holds sync.WaitGroup
}

type gateObject struct{ metav1.PartialObjectMetadata }

func newSyncGate(kubernetes.Interface, time.Duration) cache.SharedIndexInformer {
	gate := &syncGate{}
	nothing := &cache.ListWatch{
		ListWithContextFunc: func(context.Context, metav1.ListOptions) (runtime.Object, error) {
			gate.holds.Wait()
			return &metav1.PartialObjectMetadataList{}, nil
		},
		WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) {
			return watch.NewFake(), nil
		},
	}
	gate.SharedIndexInformer = cache.NewSharedIndexInformer(cache.ToListWatcherWithWatchListSemantics(nothing, gate), &gateObject{}, 0, nil)
	return gate
}

// IsWatchListSemanticsUnSupported makes the informer list, where it would otherwise only watch.
func (*syncGate) IsWatchListSemanticsUnSupported() bool {
	return true
}
