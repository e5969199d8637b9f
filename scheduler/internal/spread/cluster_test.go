package spread_test

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/internal/schedulertest"
	"plimsoll.dev/plimsoll/scheduler/internal/spread"
	"plimsoll.dev/plimsoll/test/fakeapi"
	"plimsoll.dev/plimsoll/test/fixture"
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
	n := fixture.Node(name)
	maps.Copy(n.Labels, nodeLabels)
	return n
}

func pod(name string, podLabels labels.Set, options ...fixture.PodOption) *corev1.Pod {
	p := fixture.Pod(namespace, name, ours, options...)
	p.UID, p.Labels = types.UID(name), labels.Merge(podLabels, nil)
	return p
}

var on = fixture.OnNode

func scheduledBy(name string) fixture.PodOption {
	return func(p *corev1.Pod) { p.Spec.SchedulerName = name }
}

func ownedBy(kind, name string) fixture.PodOption {
	return func(p *corev1.Pod) {
		p.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: name, UID: types.UID("uid of " + name), Controller: new(true)}}
	}
}

func having(constraints ...constraint) fixture.PodOption {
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

// cluster is a scheduler that tests step by hand, and its API server.
type cluster struct {
	t      *testing.T
	client *fake.Clientset
	sched  *schedulertest.Scheduler
}

func newCluster(t *testing.T, build schedulertest.Build, profiles []config.KubeSchedulerProfile, objects ...runtime.Object) (c *cluster, err error) {
	t.Helper()
	configuration, err := latest.Default()
	must(t, err)
	configuration.Profiles = profiles
	c = &cluster{t: t, client: fakeapi.New(objects...)}
	c.sched, err = schedulertest.Start(t.Context(), build, c.client, configuration, assemble.Options{Registry: plugin.NewRegistry()})
	return c, err
}

func startCluster(t *testing.T, profiles []config.KubeSchedulerProfile, objects ...runtime.Object) *cluster {
	t.Helper()
	c, err := newCluster(t, assemble.New, profiles, objects...)
	must(t, err)
	return c
}

func (c *cluster) eventually(what string, holds func() bool) {
	c.t.Helper()
	if err := fakeapi.Await(c.t.Context(), holds); err != nil {
		c.t.Fatalf("waiting for %s: %v", what, err)
	}
}

func (c *cluster) queued(name string) *framework.QueuedPodInfo {
	c.t.Helper()
	info, err := c.sched.Queued(pod(name, nil))
	must(c.t, err)
	return info
}

// try returns the node that the scheduler would choose for a pending pod, and all that it admits.
func (c *cluster) try(name string) (chosen string, admitted []string) {
	c.t.Helper()
	ctx, info, state := c.sched.Ctx, c.queued(name), framework.NewCycleState()
	profile := c.sched.Profiles[info.Pod.Spec.SchedulerName]
	result, err := c.sched.Choose(state, info)
	if _, unfit := errors.AsType[*framework.FitError](err); !unfit {
		must(c.t, err)
	}

	nodes, err := c.sched.Snapshot.NodeInfos().List()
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
