// Package fakeapi is an in-memory API server for the tests that run a scheduler in their own process.
package fakeapi

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/klog/v2"
)

// New returns a fake client that has the objects. As on an API server, a Binding sets its pod's node.
func New(objects ...runtime.Object) *fake.Clientset {
	client := fake.NewSimpleClientset(objects...)
	pods := corev1.SchemeGroupVersion.WithResource("pods")
	OnBinding(client, func(binding *corev1.Binding) error {
		object, err := client.Tracker().Get(pods, binding.Namespace, binding.Name)
		if err != nil {
			return err
		}
		object.(*corev1.Pod).Spec.NodeName = binding.Target.Name
		return client.Tracker().Update(pods, object, binding.Namespace)
	})
	return client
}

// OnBinding makes handle answer each Binding, in place of any earlier handler.
func OnBinding(client *fake.Clientset, handle func(*corev1.Binding) error) {
	client.PrependReactor("create", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
		binding, ok := action.(clienttesting.CreateAction).GetObject().(*corev1.Binding)
		if !ok {
			return false, nil, nil
		}
		return true, binding, handle(binding)
	})
}

// IsWatched reports whether each resource that has been listed is also watched. The fake loses the changes that come between the two.
func IsWatched(client *fake.Clientset) bool {
	actions := client.Actions()
	return !slices.ContainsFunc(actions, func(list clienttesting.Action) bool {
		watches := func(a clienttesting.Action) bool { return a.Matches("watch", list.GetResource().Resource) }
		return list.GetVerb() == "list" && !slices.ContainsFunc(actions, watches)
	})
}

// Await returns once a condition holds, or with an error after a generous time.
func Await(ctx context.Context, holds func() bool) error {
	return wait.PollUntilContextTimeout(ctx, time.Millisecond, wait.ForeverTestTimeout, true, func(context.Context) (bool, error) { return holds(), nil })
}

// Each scheduler listens for this signal. The goroutine that serves all listeners must start outside any bubble.
var startSignalHandler = sync.OnceFunc(func() { signal.Notify(make(chan os.Signal, 1), syscall.SIGUSR2) })

// InBubble runs test on a clock of its own, where synctest.Wait lets the informers catch up.
func InBubble(t *testing.T, test func(context.Context, *testing.T)) {
	t.Helper()
	startSignalHandler()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(klog.NewContext(t.Context(), logr.Discard()))
		defer time.Sleep(time.Minute) // Upstream's goroutines notice the end at their next tick.
		defer cancel()
		test(ctx, t)
	})
}
