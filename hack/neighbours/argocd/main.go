// Argocd-engine calls Argo CD's engine with the options of config/gitops/argocd, on the cluster of $KUBECONFIG.
// It reads manifests from standard input. "argocd-engine sync" applies them, and "argocd-engine status SCRIPT"
// prints each one's sync status and health, with SCRIPT as the health check for profiles.
//
// The engine's own agent would not do: it listens on every interface, and has neither server-side apply nor health checks.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/argoproj/gitops-engine/pkg/cache"
	"github.com/argoproj/gitops-engine/pkg/diff"
	"github.com/argoproj/gitops-engine/pkg/engine"
	"github.com/argoproj/gitops-engine/pkg/health"
	"github.com/argoproj/gitops-engine/pkg/sync"
	"github.com/argoproj/gitops-engine/pkg/sync/common"
	"github.com/argoproj/gitops-engine/pkg/utils/kube"
	"github.com/argoproj/gitops-engine/pkg/utils/tracing"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const fieldManager = "argocd-controller"

// application is a set of manifests and the cluster that should have them.
type application struct {
	manifests []*unstructured.Unstructured
	config    *rest.Config
	cluster   cache.ClusterCache
}

func main() {
	log.SetFlags(0)
	app, err := load()
	switch args := os.Args[1:]; {
	case err != nil:
	case len(args) == 1 && args[0] == "sync":
		err = app.sync()
	case len(args) == 2 && args[0] == "status":
		err = app.printStatus(healthScript(args[1]))
	default:
		err = errors.New("usage: argocd-engine sync | status SCRIPT")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func load() (*application, error) {
	text, readErr := io.ReadAll(os.Stdin)
	manifests, parseErr := kube.SplitYAML(text)
	kubeconfig, err := clientcmd.LoadFromFile(os.Getenv("KUBECONFIG"))
	if err := errors.Join(readErr, parseErr, err); err != nil {
		return nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(*kubeconfig, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	cacheManifests := func(*unstructured.Unstructured, bool) (any, bool) { return nil, true }
	cluster := cache.NewClusterCache(config, cache.SetLogr(logr.Discard()), cache.SetPopulateResourceInfoHandler(cacheManifests))
	if err := cluster.EnsureSynced(); err != nil {
		return nil, err
	}
	// Argo CD's controller does this before it calls the engine. Kustomize gives FlowSchemas a namespace.
	for _, manifest := range manifests {
		if !kube.IsNamespacedOrUnknown(cluster, manifest.GroupVersionKind().GroupKind()) {
			manifest.SetNamespace("")
		}
	}
	return &application{manifests, config, cluster}, nil
}

// isManaged would tell the engine which objects to prune.
func isManaged(*cache.Resource) bool { return false }

func (a *application) sync() error {
	results, err := engine.NewEngine(a.config, a.cluster, engine.WithLogr(logr.Discard())).Sync(context.Background(), a.manifests, isManaged, "main", "",
		sync.WithServerSideApply(true), sync.WithServerSideApplyManager(fieldManager), sync.WithLogr(logr.Discard()))
	for _, result := range results {
		if result.Status == common.ResultCodeSyncFailed {
			err = errors.Join(err, fmt.Errorf("%s/%s %s: %s", result.ResourceKey.Kind, result.ResourceKey.Name, result.Status, result.Message))
		}
	}
	return err
}

func (a *application) printStatus(script healthScript) error {
	live, err := a.cluster.GetManagedLiveObjs(a.manifests, isManaged)
	if err != nil {
		return err
	}
	applier, cleanUp, err := kube.ManageServerSideDiffDryRuns(a.config, a.cluster.GetOpenAPISchema(), tracing.NopTracer{}, logr.Discard(), nil)
	if err != nil {
		return err
	}
	defer cleanUp()
	for _, manifest := range a.manifests {
		object := live[kube.GetResourceKey(manifest)]
		if object == nil {
			fmt.Printf("%s/%s OutOfSync %s\n", manifest.GetKind(), manifest.GetName(), health.HealthStatusMissing)
			continue
		}
		difference, diffErr := diff.Diff(manifest, object, diff.WithLogr(logr.Discard()), diff.WithManager(fieldManager), diff.WithGVKParser(a.cluster.GetGVKParser()),
			diff.WithServerSideDiff(true), diff.WithServerSideDryRunner(diff.NewK8sServerSideDryRunner(applier)))
		result, err := health.GetResourceHealth(object, script)
		if err := errors.Join(diffErr, err); err != nil {
			return err
		}
		status := "Synced"
		if difference.Modified {
			status = "OutOfSync"
		}
		if result != nil { // Most kinds have no health.
			status += fmt.Sprintf(" %s %s", result.Status, result.Message)
		}
		fmt.Printf("%s/%s %s\n", manifest.GetKind(), manifest.GetName(), status)
	}
	return nil
}
