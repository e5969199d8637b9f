package snapshot

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	"k8s.io/kubernetes/pkg/features"

	"plimsoll.dev/plimsoll/internal/featuregates"
)

// Read lists what a simulation needs from a live cluster, and sends no
// other request. It must be allowed to list nodes and pods. Any other kind that
// it may not list becomes a note in the results that it bears on.
func (s *Snapshot) Read(ctx context.Context, config *rest.Config) error {
	s.Live = true
	for i := range kinds {
		k := &kinds[i]
		if k.Role == Measured || k.Role == Controlling || k.Resource == podGroups && !featuregates.Enabled(features.GenericWorkload) {
			continue
		}
		err := k.list(ctx, config, s)
		switch {
		case err == nil, k.Resource == podGroups && apierrors.IsNotFound(err):
			s.listed.Insert(k.goType())
		case k.Role != Essential && apierrors.IsForbidden(err):
			s.refused.Insert(k.goType())
		default:
			return fmt.Errorf("listing the cluster's %s: %w", k.Resource, err)
		}
	}
	return nil
}

func (k *Kind) list(ctx context.Context, config *rest.Config, into *Snapshot) error {
	config = rest.CopyConfig(config)
	config.GroupVersion = &k.groupVersion
	config.APIPath = "/apis"
	if k.groupVersion == corev1.SchemeGroupVersion {
		config.APIPath = "/api"
	}
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	// Pages are fetched one after another, which is limit enough.
	config.QPS = -1
	client, err := rest.RESTClientFor(config)
	if err != nil {
		return err
	}
	pages := pager.New(func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
		return client.Get().Resource(k.Resource).VersionedParams(&opts, scheme.ParameterCodec).Do(ctx).Get()
	})
	return pages.EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(obj runtime.Object) error {
		into.Add(obj.(Object))
		return into.CheckSize()
	})
}
