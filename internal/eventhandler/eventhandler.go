// Package eventhandler gives types to an informer's callbacks.
package eventhandler

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
)

// Object is what an informer caches.
type Object interface {
	cache.Object
	GetUID() types.UID
}

// ByUID calls update for each object that is added or changes, and remove for each that is gone.
func ByUID[T Object](update, remove func(T)) cache.TypedResourceEventHandler[T] {
	return cache.TypedResourceEventHandlerFuncs[T]{
		AddFunc: update,
		UpdateFunc: func(before, after T) {
			// After a relist, an object that was recreated under the same name arrives as an update.
			if before.GetUID() != after.GetUID() {
				remove(before)
			}
			update(after)
		},
		DeleteFunc: func(deleted cache.DeletedObject[T]) {
			var unknown T
			if deleted.OptionalObj != unknown {
				remove(deleted.OptionalObj)
			}
		},
	}
}

// Transform returns a transform from an API type to a cached one. An informer may apply it to its own result.
func Transform[From, To any](convert func(*From) *To) cache.TransformFunc {
	return func(obj any) (any, error) {
		if original, ok := obj.(*From); ok {
			return convert(original), nil
		}
		return obj, nil
	}
}
