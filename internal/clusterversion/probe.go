package clusterversion

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	apiversion "k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"plimsoll.dev/plimsoll/internal/featuregates"
)

const (
	// samples is enough to reach one API server of three in 998 polls of 1,000.
	samples = 16
	// pollsToSettle is how many polls in a row make a change a lasting one.
	pollsToSettle = 8
	sampleTimeout = 5 * time.Second
)

// Probe asks a cluster's API servers for their version and their APIs.
type Probe struct {
	ask func(context.Context) (Info, error)
}

// NewProbe returns a probe that connects anew for each sample, since a load
// balancer keeps a connection on one API server.
func NewProbe(config *rest.Config) (*Probe, error) {
	config = rest.CopyConfig(config)
	config.NextProtos = []string{"http/1.1"}
	config.Timeout, config.QPS = sampleTimeout, -1
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Probe{ask: func(ctx context.Context) (Info, error) { return Read(ctx, client.RESTClient()) }}, nil
}

// Read asks one API server. It closes the connection, so that the next call can reach another.
func Read(ctx context.Context, client rest.Interface) (Info, error) {
	apis, err := readAPIs(ctx, client)
	if err != nil {
		return Info{}, err
	}
	var info apiversion.Info
	if err := readJSON(ctx, client.Get().AbsPath("/version").SetHeader("Connection", "close"), &info); err != nil {
		return Info{}, fmt.Errorf("reading the API server's version: %w", err)
	}
	version, err := parse(&info)
	return Info{version, apis}, err
}

// readAPIs asks for each group version on its own. Aggregated discovery is large, and includes the APIs of a server's peers.
func readAPIs(ctx context.Context, client rest.Interface) (sets.Set[featuregates.API], error) {
	optional, groupVersions := featuregates.OptionalAPIs(), sets.New[schema.GroupVersion]()
	for api := range optional {
		groupVersions.Insert(schema.GroupVersionResource(api).GroupVersion())
	}
	served := sets.New[featuregates.API]()
	for gv := range groupVersions {
		var list metav1.APIResourceList
		// Only 404 means that an API is not served. Any other failure says nothing about it.
		if err := readJSON(ctx, client.Get().AbsPath("/apis", gv.Group, gv.Version), &list); err != nil && !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("discovering the resources of %s: %w", gv, err)
		}
		for _, resource := range list.APIResources {
			served.Insert(featuregates.API(gv.WithResource(resource.Name)))
		}
	}
	return served.Intersection(optional), nil
}

func readJSON(ctx context.Context, request *rest.Request, into any) error {
	body, err := request.SetHeader("Accept", "application/json").DoRaw(ctx)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

// Lowest returns the lowest version that any API server reports, and the APIs that all of them serve.
// They disagree while they are upgraded or reconfigured, and a scheduler must work with each of them.
func (p *Probe) Lowest(ctx context.Context) (Info, error) {
	var lowest Info
	for i := range samples {
		seen, err := p.ask(ctx)
		if err != nil {
			return Info{}, err
		}
		if i == 0 {
			lowest = seen
		}
		if seen.semantic().LessThan(lowest.semantic()) {
			lowest.Version = seen.Version
		}
		lowest.APIs = lowest.APIs.Intersection(seen.APIs)
	}
	return lowest, nil
}

// AwaitChange returns once every poll has given one and the same other result
// for the length of settle, or with false when ctx ends.
func (p *Probe) AwaitChange(ctx context.Context, current Info, settle time.Duration) (Info, bool) {
	candidate, since := current, time.Now()
	for {
		select {
		case <-ctx.Done():
			return current, false
		case <-time.After(settle / pollsToSettle):
		}
		seen, err := p.Lowest(ctx)
		if err != nil {
			// The server that does not answer may be the one that is behind.
			log.FromContext(ctx).Error(err, "Keeping the cluster's last known version and APIs", "version", current.String())
			seen = current
		}
		if !seen.equal(candidate) {
			candidate, since = seen, time.Now()
		}
		if !candidate.equal(current) && time.Since(since) >= settle {
			return candidate, true
		}
	}
}
