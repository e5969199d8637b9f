package cost

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	etcd "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"plimsoll.dev/plimsoll/test/cluster/process"
)

// bindingTimeout is for all the pods of one run.
const bindingTimeout = 10 * time.Minute

// server is a real kube-apiserver over a real etcd, with no controller or kubelet to change the cluster.
//
// Objects are written straight to etcd, which takes seconds rather than minutes and lets a
// burst arrive faster than any scheduler binds it. The API server reads, serves and binds them as usual.
type server struct {
	kubeconfig string
	client     kubernetes.Interface
	etcd       *etcd.Client
	// realistic gives nodes and bound pods a real record of their field managers, as the API server would.
	realistic                 bool
	nodeManagers, podManagers []metav1.ManagedFieldsEntry

	mu sync.Mutex
	// original has the first value of each key that has changed since the start, or nil for a new key.
	original map[string][]byte
}

func startServer(b *testing.B, c interface {
	objects() []object
	isRealistic() bool
}) *server {
	log.SetLogger(logr.Discard())
	env := &envtest.Environment{
		BinaryAssetsDirectory: programs, UseExistingCluster: new(false), CRDDirectoryPaths: []string{"../../../../config/crd/bases"},
		ControlPlaneStartTimeout: 5 * time.Minute, ControlPlaneStopTimeout: 2 * time.Minute,
	}
	config, err := env.Start()
	must(b, err)
	b.Cleanup(func() { must(b, env.Stop()) })
	config.ContentType = runtime.ContentTypeProtobuf

	s := &server{kubeconfig: filepath.Join(b.TempDir(), "kubeconfig"), client: kubernetes.NewForConfigOrDie(config), original: map[string][]byte{}}
	must(b, os.WriteFile(s.kubeconfig, env.KubeConfig, 0o600))
	s.etcd, err = etcd.New(etcd.Config{Endpoints: []string{env.ControlPlane.Etcd.URL.String()}})
	must(b, err)
	b.Cleanup(func() { must(b, s.etcd.Close()) })

	if s.realistic = c.isRealistic(); s.realistic {
		s.recordManagers(b)
	}
	var changes []change
	for _, o := range c.objects() {
		changes = append(changes, change{object: o})
	}
	s.apply(b, changes)
	clear(s.original)
	return s
}

// recordManagers takes one node and one pod through the API, and deletes them again.
func (s *server) recordManagers(b *testing.B) {
	ctx, core, c := b.Context(), s.client.CoreV1(), cluster{nodes: 1, realistic: true}
	_, err := core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespaceName(0)}}, metav1.CreateOptions{})
	must(b, err)
	node, err := core.Nodes().Create(ctx, c.node(0), metav1.CreateOptions{})
	must(b, err)
	pod, err := core.Pods(namespaceName(0)).Create(ctx, c.running(0), metav1.CreateOptions{})
	must(b, err)
	pod.Status = c.running(0).Status
	pod, err = core.Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	must(b, err)
	s.nodeManagers, s.podManagers = node.ManagedFields, pod.ManagedFields
	s.apply(b, []change{{node, true}, {pod, true}})
}

func etcdKey(o object) string {
	folder := resourceOf(o).Resource
	switch folder {
	case "nodes":
		folder = "minions"
	case "services":
		folder = "services/specs"
	}
	return path.Join("/registry", folder, o.GetNamespace(), o.GetName())
}

// apply makes the changes in any order.
func (s *server) apply(b *testing.B, changes []change) {
	encoder, values := protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), map[string][]byte{}
	for _, c := range changes {
		if values[etcdKey(c.object)] = nil; c.deleted {
			continue
		}
		switch o := c.object.(type) {
		case *corev1.Node:
			o.ManagedFields = s.nodeManagers
		case *corev1.Pod:
			if o.Spec.NodeName != "" {
				o.ManagedFields = s.podManagers
			}
		}
		c.SetResourceVersion("")
		c.GetObjectKind().SetGroupVersionKind(kindOf(c.object))
		var err error
		values[etcdKey(c.object)], err = runtime.Encode(encoder, c.object)
		must(b, err)
	}
	s.write(b, values)
}

// write deletes the keys whose value is nil. It gives each key a revision
// of its own, because a watch that resumes within a shared one would miss the rest.
func (s *server) write(b *testing.B, values map[string][]byte) {
	var writers errgroup.Group
	writers.SetLimit(32)
	for key, value := range values {
		writers.Go(func() error {
			change := etcd.OpPut(key, string(value))
			if value == nil {
				change = etcd.OpDelete(key)
			}
			reply, err := s.etcd.Txn(b.Context()).Then(etcd.OpGet(key), change).Commit()
			if err != nil {
				return err
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			if _, changed := s.original[key]; !changed {
				s.original[key] = nil
				for _, before := range reply.Responses[0].GetResponseRange().Kvs {
					s.original[key] = before.Value
				}
			}
			return nil
		})
	}
	must(b, writers.Wait())
}

// restore puts the cluster back as it was at the start.
func (s *server) restore(b *testing.B) {
	original := s.original
	s.original = map[string][]byte{}
	s.write(b, original)
	clear(s.original)
}

// watchBindings returns the pods that are bound from now on, until ctx ends.
func (s *server) watchBindings(ctx context.Context, b *testing.B) <-chan *corev1.Pod {
	now, err := s.etcd.Get(ctx, "/registry")
	must(b, err)
	bound := cache.NewFilteredListWatchFromClient(s.client.CoreV1().RESTClient(), "pods", metav1.NamespaceAll, func(options *metav1.ListOptions) {
		options.FieldSelector = "status.phase=Pending,spec.nodeName!="
	})
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, fmt.Sprint(now.Header.Revision), bound)
	must(b, err)
	pods := make(chan *corev1.Pod)
	go func() {
		defer close(pods)
		for event := range watcher.ResultChan() {
			if event.Type == watch.Added {
				select {
				case pods <- event.Object.(*corev1.Pod):
				case <-ctx.Done():
				}
			}
		}
	}()
	return pods
}

// awaitBinding adds the pods all at once, and waits until all are bound.
func (s *server) awaitBinding(b *testing.B, scheduler *process.Process, pods []change) {
	ctx, cancel := context.WithTimeout(b.Context(), bindingTimeout)
	defer cancel()
	bound := s.watchBindings(ctx, b)
	s.apply(b, pods)
	for pending := len(pods); pending > 0; pending-- {
		if <-bound == nil {
			b.Fatalf("%d pods are not bound\n%s", pending, scheduler.Tail(20))
		}
	}
}
