package profile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// TestInTreeDependencies turns off every combination of each in-tree plugin's extension points. The table must refuse
// exactly the combinations with which the real scheduler fails a trial pod.
func TestInTreeDependencies(t *testing.T) {
	plugins, err := NewCatalog(plugin.NewRegistry())
	if err != nil {
		t.Fatal(err)
	}
	var trials errgroup.Group
	trials.SetLimit(32) // They mostly wait for informers.
	for _, plugin := range sets.List(plugins.registered.Clone().Delete(names.PrioritySort, names.DefaultBinder)) {
		// The pod-group points are never reached while their feature gate is off.
		points := slices.DeleteFunc(plugins.points(plugin), func(point string) bool { return point == placementScore || point == "podGroupPostFilter" })
		for combination := 1; combination < 1<<len(points); combination++ {
			var off []string
			for i, point := range points {
				if combination&(1<<i) != 0 {
					off = append(off, point)
				}
			}
			trials.Go(func() error {
				if err := compareTableWithTrial(t.Context(), plugin, off); err != nil {
					t.Errorf("%s without %v: %v", plugin, off, err)
				}
				return nil
			})
		}
	}
	_ = trials.Wait()
}

func compareTableWithTrial(ctx context.Context, plugin string, off []string) error {
	r := &Resolved{registry: BuiltInRegistry(), spec: new(v1alpha1.SchedulerProfileSpec)}
	for point, set := range PluginSets(&r.spec.Plugins) {
		if slices.Contains(off, point) {
			set.Disabled = []v1alpha1.Plugin{{Name: plugin}}
		} else if point == multiPoint {
			set.Enabled = []v1alpha1.Plugin{{Name: plugin}}
		}
	}
	if err := r.build(render("test", DefaultNamespace, &draft{SchedulerProfileSpec: *r.spec})); err != nil {
		return err
	}
	found := resolver{Resolved: r}
	found.checkDependencies()

	switch failure := scheduleTrialPods(ctx, r); {
	case failure != nil && len(found.errors) == 0:
		return fmt.Errorf("accepted, but %w", failure)
	case failure == nil && len(found.errors) > 0:
		return fmt.Errorf("works, but was refused: %w", found.errors.ToAggregate())
	}
	return nil
}

// scheduleTrialPods gives every plugin something to do. A plugin that is off is excused from it.
func scheduleTrialPods(ctx context.Context, r *Resolved) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	t, err := startTrial(ctx, r)
	if err != nil {
		return err
	}
	pods := []*corev1.Pod{trialPod("plain", "10m"), demandingPod()}
	if r.runsAt(postFilter, names.DefaultPreemption) {
		urgent := trialPod("urgent", "3")
		urgent.Spec.Priority = new(int32(1000))
		pods = append(pods, urgent)
	}
	for _, pod := range pods {
		if err := t.schedule(ctx, pod); err != nil {
			return err
		}
	}

	allocates := func(plugin string) bool {
		return r.runsAt(filter, plugin) || r.runsAt(reserve, plugin) || r.runsAt(preBind, plugin)
	}
	volume, volumeErr := t.client.CoreV1().PersistentVolumes().Get(ctx, "disk", metav1.GetOptions{})
	claim, claimErr := t.client.ResourceV1().ResourceClaims("default").Get(ctx, "gpu", metav1.GetOptions{})
	switch {
	case volumeErr != nil || claimErr != nil:
		return errors.Join(volumeErr, claimErr)
	case allocates(names.VolumeBinding) && volume.Spec.ClaimRef == nil:
		return errors.New("the pod was bound without its volume")
	case allocates(names.DynamicResources) && claim.Status.Allocation == nil:
		return errors.New("the pod was bound without its device")
	}
	return nil
}

func demandingPod() *corev1.Pod {
	pod := trialPod("demanding", "10m")
	self := &metav1.LabelSelector{MatchLabels: pod.Labels}
	apart := corev1.PodAffinityTerm{LabelSelector: self, TopologyKey: corev1.LabelHostname}
	zoned := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpExists}}}

	pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
	pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"},
	}}}
	pod.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu", ResourceClaimName: new("gpu")}}
	pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
		{MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: self},
		{MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: self},
	}
	pod.Spec.Affinity = &corev1.Affinity{
		NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution:  &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{zoned}},
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 1, Preference: zoned}},
		},
		PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution:  []corev1.PodAffinityTerm{apart},
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{Weight: 1, PodAffinityTerm: apart}},
		},
	}
	return pod
}
