package load

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// pollingInformer runs the pollers as one of a factory's informers. It has synced once every subscriber has a snapshot.
//
// A scheduler places no pod before its informers have synced. Otherwise the pods that queued up during a restart would all
// be placed without load metrics. Unlike a preEnqueue plugin, this works whichever extension points a profile enables.
type pollingInformer struct {
	// SharedIndexInformer is never run.
	cache.SharedIndexInformer
	pollers *Pollers
	listed  []cache.InformerSynced
	synced  chan struct{}
}

// pollingKey is the type under which a factory has its pollingInformer.
type pollingKey struct{ metav1.PartialObjectMetadata }

func (i *pollingInformer) RunWithContext(ctx context.Context) {
	// The informers start after every plugin is built, so the subscribers do not change from here on.
	if cache.WaitForCacheSync(ctx.Done(), i.listed...) {
		i.pollers.run(ctx, sync.OnceFunc(func() { close(i.synced) }))
	}
}

func (i *pollingInformer) HasSynced() bool                     { return cache.IsDone(i) }
func (i *pollingInformer) HasSyncedChecker() cache.DoneChecker { return i }
func (i *pollingInformer) Done() <-chan struct{}               { return i.synced }
func (*pollingInformer) Name() string                          { return "load metrics" }
