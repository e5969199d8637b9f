package spread_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	configv1 "k8s.io/kube-scheduler/config/v1"

	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
)

// TestADefaultAdmitsWhatUpstreamAdmitsForThePodsOwnConstraint runs random clusters
// through two schedulers. Repeat one with -run 'Upstream.*/seed=17$'.
func TestADefaultAdmitsWhatUpstreamAdmitsForThePodsOwnConstraint(t *testing.T) {
	const seeds = 300
	ran, decisive := 0, 0
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprintf("seed=%d", seed), func(t *testing.T) {
			r := dice{rand.New(rand.NewPCG(seed, 0))}
			objects, pending := r.cluster(), r.pod("new")
			defaults := []constraint{r.constraint(zone), r.constraint(pick(r, host, "rack"))}[:1+r.IntN(2)]

			written, plain := pending.DeepCopy(), pending.DeepCopy()
			plain.Name, plain.UID = "plain", "plain"
			for _, c := range defaults {
				written.Spec.TopologySpreadConstraints = append(written.Spec.TopologySpreadConstraints, asWrittenOn(pending, c)...)
			}
			upstreamObjects := append(slices.Clone(objects), written, plain)
			upstream, err := newCluster(t, assemble.NewUpstream, decode(t, configv1.KubeSchedulerProfile{SchedulerName: new(ours)}), upstreamObjects...)
			must(t, err)
			_, want := upstream.try("new")

			c := startCluster(t, decode(t, profileWith(t, ours, defaults...)), append(objects, pending)...)
			if _, got := c.try("new"); !slices.Equal(got, want) {
				t.Errorf("admitted %v, upstream admits %v\ndefaults: %v\npod: %v", got, want, defaults, pending)
			}

			ran++
			if _, unconstrained := upstream.try("plain"); !slices.Equal(unconstrained, want) {
				decisive++
			}
		})
	}
	if ran == seeds && decisive < seeds/3 {
		t.Errorf("the constraints ruled out a node in only %d of %d clusters, which proves too little", decisive, seeds)
	}
}

// asWrittenOn returns what a pod's author would write for a default, or nothing
// if it does not apply. Upstream merges matchLabelKeys into the selector itself.
func asWrittenOn(p *corev1.Pod, c constraint) []constraint {
	switch {
	case c.LabelSelector != nil:
		if app := p.Labels["app"]; !slices.Contains(c.LabelSelector.MatchExpressions[0].Values, app) {
			return nil
		}
	case c.MatchLabelKeys != nil:
		if !slices.ContainsFunc(c.MatchLabelKeys, labels.Set(p.Labels).Has) {
			return nil
		}
		c.LabelSelector = &metav1.LabelSelector{}
	case p.Labels["owner"] == "DaemonSet":
		return nil
	case p.Labels["owner"] != "":
		c = selecting(c, "owner="+p.Labels["owner"])
	case p.Labels["app"] == "web":
		c = selecting(c, "app=web")
	default:
		return nil
	}
	return []constraint{c}
}

type dice struct{ *rand.Rand }

func pick[T any](r dice, choices ...T) T {
	return choices[r.IntN(len(choices))]
}

func (r dice) oneIn(n int) bool {
	return r.IntN(n) == 0
}

// labels gives each key one of the values, but leaves it out one time in absent.
func (r dice) labels(absent int, keys []string, values ...string) labels.Set {
	set := labels.Set{}
	for _, key := range keys {
		if !r.oneIn(absent) {
			set[key] = pick(r, values...)
		}
	}
	return set
}

func (r dice) cluster() []runtime.Object {
	objects := []runtime.Object{service("web", web)}
	for i := range 2 + r.IntN(7) {
		n := node(fmt.Sprint("node-", i), r.labels(15, []string{zone, "rack", "disk"}, "1", "2", "3"))
		if r.oneIn(4) {
			n.Spec.Taints = []corev1.Taint{{Key: "reserved", Effect: corev1.TaintEffectNoSchedule}}
		}
		objects = append(objects, n)
		for j := range r.IntN(16) {
			p := r.pod(fmt.Sprint("pod-", i, "-", j))
			p.Spec.NodeName, p.Spec.SchedulerName = n.Name, pick(r, ours, "other")
			p.Namespace = pick(r, namespace, namespace, namespace, "elsewhere")
			if r.oneIn(10) {
				p.DeletionTimestamp = new(metav1.Unix(1, 0))
			}
			objects = append(objects, p)
		}
	}
	return objects
}

// pod names its controller in the label "owner", for asWrittenOn to select by.
func (r dice) pod(name string) *corev1.Pod {
	p := pod(name, r.labels(4, []string{"rev", "shard"}, "1", "2"))
	p.Labels["app"] = pick(r, "web", "web", "db", "cache")
	if kind := pick(r, "", "", "Job", "Job", "ReplicaSet", "DaemonSet"); kind != "" {
		p.Labels["owner"] = kind
		ownedBy(kind, kind)(p)
	}
	if r.oneIn(3) {
		p.Spec.NodeSelector = labels.Set{"disk": pick(r, "1", "2")}
	}
	if r.oneIn(3) {
		p.Spec.Tolerations = []corev1.Toleration{{Key: "reserved", Operator: corev1.TolerationOpExists}}
	}
	return p
}

func (r dice) constraint(key string) constraint {
	honor, ignore := corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore
	c := hard(key)
	c.MaxSkew = pick[int32](r, 1, 1, 2, 3)
	c.MinDomains = pick(r, nil, nil, new(int32(2)), new(int32(4)))
	c.NodeAffinityPolicy, c.NodeTaintsPolicy = pick(r, nil, &honor, &ignore), pick(r, nil, &honor, &ignore)
	c.MatchLabelKeys = pick(r, nil, nil, []string{"rev"}, []string{"rev", "shard"})
	if r.oneIn(2) {
		c = selecting(c, pick(r, "app in (web)", "app in (web,db)"))
	}
	return c
}
