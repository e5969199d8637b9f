package simulate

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
	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// ReadCluster is Cluster.Read for a binary without custom plugins.
func ReadCluster(ctx context.Context, config *rest.Config) (*Cluster, error) {
	c := &Cluster{}
	if err := c.Read(ctx, config); err != nil {
		return nil, err
	}
	return c, nil
}

// Read lists what a simulation needs from a live cluster, and sends no
// other request. It must be allowed to list nodes and pods. Any other kind that
// it may not list becomes a note in the results that it bears on.
func (c *Cluster) Read(ctx context.Context, config *rest.Config) error {
	c.live = true
	for i := range kinds {
		k := &kinds[i]
		if k.role != essential && k.role != supporting || k.resource == podGroups && !featuregates.Enabled(features.GenericWorkload) {
			continue
		}
		err := k.list(ctx, config, c)
		switch {
		case err == nil, k.resource == podGroups && apierrors.IsNotFound(err):
			mark(&c.listed, k.goType())
		case k.role == supporting && apierrors.IsForbidden(err):
			mark(&c.refused, k.goType())
		default:
			return fmt.Errorf("listing the cluster's %s: %w", k.resource, err)
		}
	}
	return nil
}

// MeasureLive reads the usage of nodes and pods from metrics.k8s.io.
func (c *Cluster) MeasureLive(ctx context.Context, config *rest.Config) {
	source := load.MetricsAPI{Config: config}
	c.MeasureWithPods(ctx, source, source)
}

func (k *kind) list(ctx context.Context, config *rest.Config, into *Cluster) error {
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
		return client.Get().Resource(k.resource).VersionedParams(&opts, scheme.ParameterCodec).Do(ctx).Get()
	})
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(obj runtime.Object) error {
		into.Add(obj.(Object))
		return into.CheckSize()
	})
}
