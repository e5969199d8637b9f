package spread_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/klog/v2"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	schedulercache "k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/internal/spread"
)

const (
	zone      = corev1.LabelTopologyZone
	host      = corev1.LabelHostname
	ours      = "ours"
	namespace = "shop"
)

type constraint = corev1.TopologySpreadConstraint

func hard(key string) constraint {
	return constraint{MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.DoNotSchedule}
}

func soft(key string) constraint {
	return constraint{MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.ScheduleAnyway}
}

func selecting(c constraint, selector string) constraint {
	parsed, err := metav1.ParseToLabelSelector(selector)
	if err != nil {
		panic(err)
	}
	c.LabelSelector = parsed
	return c
}

func keyed(c constraint, keys ...string) constraint {
	c.MatchLabelKeys = keys
	return c
}

func node(name string, nodeLabels labels.Set) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels.Merge(nodeLabels, labels.Set{host: name})},
		Status:     corev1.NodeStatus{Allocatable: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("110")}},
	}
}

func pod(name string, podLabels labels.Set, changes ...func(*corev1.Pod)) *corev1.Pod {
	p := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(name), Labels: labels.Merge(podLabels, nil)},
		Spec:       corev1.PodSpec{SchedulerName: ours},
	}
	for _, change := range changes {
		change(p)
	}
	return p
}

func on(node string) func(*corev1.Pod) {
	return func(p *corev1.Pod) { p.Spec.NodeName = node }
}

func scheduledBy(name string) func(*corev1.Pod) {
	return func(p *corev1.Pod) { p.Spec.SchedulerName = name }
}

func ownedBy(kind, name string) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		p.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: name, UID: types.UID("uid of " + name), Controller: new(true)}}
	}
}

func having(constraints ...constraint) func(*corev1.Pod) {
	return func(p *corev1.Pod) { p.Spec.TopologySpreadConstraints = constraints }
}

func service(name string, selector labels.Set) *corev1.Service {
	return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: corev1.ServiceSpec{Selector: selector}}
}

func profileWith(t *testing.T, name string, constraints ...constraint) configv1.KubeSchedulerProfile {
	t.Helper()
	return configv1.KubeSchedulerProfile{SchedulerName: &name, PluginConfig: spread.Args{DefaultConstraints: constraints}.PluginConfig()}
}

// decode passes profiles through a configuration file, as they travel to a scheduler.
func decode(t *testing.T, profiles ...configv1.KubeSchedulerProfile) []config.KubeSchedulerProfile {
	t.Helper()
	file, err := json.Marshal(configv1.KubeSchedulerConfiguration{
		TypeMeta: metav1.TypeMeta{APIVersion: configv1.SchemeGroupVersion.String(), Kind: "KubeSchedulerConfiguration"},
		Profiles: profiles,
	})
	must(t, err)
	var decoded config.KubeSchedulerConfiguration
	must(t, runtime.DecodeInto(scheme.Codecs.UniversalDecoder(), file, &decoded))
	return decoded.Profiles
}

// cluster is a real scheduler over a fake API server. Tests step it by hand.
type cluster struct {
	t         *testing.T
	client    *fake.Clientset
	informers informers.SharedInformerFactory
	snapshot  *schedulercache.Snapshot
	sched     *scheduler.Scheduler
}

func quiet(t *testing.T) context.Context {
	return klog.NewContext(t.Context(), logr.Discard())
}

type newScheduler func(context.Context, kubernetes.Interface, *config.KubeSchedulerConfiguration, assemble.Options) (*assemble.Scheduler, error)

// newCluster does not start the informers.
func newCluster(t *testing.T, build newScheduler, profiles []config.KubeSchedulerProfile, objects ...runtime.Object) (*cluster, error) {
	t.Helper()
	configuration, err := latest.Default()
	must(t, err)
	configuration.Profiles = profiles
	client := fake.NewClientset(objects...)
	sched, err := build(quiet(t), client, configuration, assemble.Options{Registry: plugin.NewRegistry()})
	if err != nil {
		return nil, err
	}
	return &cluster{t: t, client: client, informers: sched.Informers, snapshot: sched.Snapshot, sched: sched.Upstream()}, nil
}

func startCluster(t *testing.T, profiles []config.KubeSchedulerProfile, objects ...runtime.Object) *cluster {
	t.Helper()
	c, err := newCluster(t, assemble.New, profiles, objects...)
	must(t, err)
	c.start(objects)
	return c
}

// start waits for the objects themselves, as upstream's way to wait takes 100 ms a time.
func (c *cluster) start(objects []runtime.Object) {
	c.t.Helper()
	services := c.informers.Core().V1().Services().Lister()
	c.informers.Start(c.t.Context().Done())
	c.t.Cleanup(c.informers.Shutdown)
	c.eventually("the scheduler to see every object", func() bool {
		must(c.t, c.sched.Cache.UpdateSnapshot(logr.Discard(), c.snapshot))
		running, _ := c.sched.Cache.PodCount()
		pending, _ := c.sched.SchedulingQueue.PendingPods()
		listed, _ := services.List(labels.Everything())
		return c.snapshot.NumNodesInPlacement()+running+len(pending)+len(listed) == len(objects)
	})
}

func (c *cluster) eventually(what string, holds func() bool) {
	c.t.Helper()
	err := wait.PollUntilContextTimeout(c.t.Context(), time.Millisecond, wait.ForeverTestTimeout, true,
		func(context.Context) (bool, error) { return holds(), nil })
	if err != nil {
		c.t.Fatalf("waiting for %s: %v", what, err)
	}
}

func (c *cluster) queued(name string) *framework.QueuedPodInfo {
	c.t.Helper()
	info, ok := c.sched.SchedulingQueue.GetPod(name, namespace, nil)
	if !ok {
		c.t.Fatalf("pod %s is not in the queue", name)
	}
	return info
}

// try returns the node that the scheduler would choose for a pending pod, and all that it admits.
func (c *cluster) try(name string) (chosen string, admitted []string) {
	c.t.Helper()
	ctx, info, state := quiet(c.t), c.queued(name), framework.NewCycleState()
	profile := c.sched.Profiles[info.Pod.Spec.SchedulerName]
	must(c.t, c.sched.Cache.UpdateSnapshot(logr.Discard(), c.snapshot))
	result, err := c.sched.SchedulePod(ctx, profile, state, info)
	if _, unfit := errors.AsType[*framework.FitError](err); !unfit {
		must(c.t, err)
	}

	nodes, err := c.snapshot.NodeInfos().List()
	must(c.t, err)
	for _, n := range nodes {
		if profile.RunFilterPlugins(ctx, state, info.Pod, n).IsSuccess() {
			admitted = append(admitted, n.Node().Name)
		}
	}
	slices.Sort(admitted)
	return result.SuggestedHost, admitted
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
