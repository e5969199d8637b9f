package randomcluster

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

const (
	zone    = corev1.LabelTopologyZone
	host    = corev1.LabelHostname
	gpu     = corev1.ResourceName("example.com/gpu")
	driver  = "example.com"
	feature = "RestartAllContainersOnContainerExits"
)

var (
	namespaces = []string{"shop", "bank"}
	apps       = []string{"web", "db", "cache"}
	tiers      = []string{"gold", "silver"}
	tracks     = []string{"old", "new"}
	zones      = []string{"a", "b", "c"}
	images     = []string{"web:1", "db:1", "model:latest", "model"}
	claims     = []string{"first", "second", "third"}
)

// dice makes objects from few values, so that they often meet.
type dice struct{ *rand.Rand }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) resources() corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse(pick(d, "100m", "500m", "1", "3")),
		corev1.ResourceMemory: resource.MustParse(pick(d, "100Mi", "1Gi", "3Gi")),
	}
}

func (d dice) selector() *metav1.LabelSelector {
	expression := func(operator metav1.LabelSelectorOperator, values ...string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: operator, Values: values}}}
	}
	if d.oneIn(2) {
		return &metav1.LabelSelector{MatchLabels: labels.Set{"app": pick(d, apps...)}}
	}
	return pick(d,
		expression(metav1.LabelSelectorOpNotIn, pick(d, apps...)),
		expression(metav1.LabelSelectorOpIn, apps[d.IntN(len(apps)):]...),
		&metav1.LabelSelector{MatchLabels: labels.Set{"app": pick(d, apps...), "track": pick(d, tracks...)}})
}

// affinityTerm selects pods in its own namespace, in listed ones, in labelled ones or in all.
func (d dice) affinityTerm() corev1.PodAffinityTerm {
	return corev1.PodAffinityTerm{
		TopologyKey:       pick(d, zone, "disk", host, host),
		LabelSelector:     pick(d, d.selector(), d.selector(), d.selector(), d.selector(), nil, &metav1.LabelSelector{}),
		Namespaces:        pick(d, nil, nil, nil, namespaces[:1], namespaces),
		NamespaceSelector: pick(d, nil, nil, &metav1.LabelSelector{}, d.tierSelector(), d.tierSelector()),
	}
}

func (d dice) tierSelector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: labels.Set{"tier": pick(d, tiers...)}}
}

func inZone(name string) corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: zone, Operator: corev1.NodeSelectorOpIn, Values: []string{name}}}}
}

// nodeChanges relabel, taint, cordon and resize a node, and change its images and features.
var nodeChanges = []func(dice, *corev1.Node){
	func(d dice, n *corev1.Node) {
		n.Labels = labels.Set{host: n.Name, "disk": pick(d, "ssd", "hdd")}
		if !d.oneIn(8) {
			n.Labels[zone] = pick(d, zones...)
		}
		if d.oneIn(10) {
			n.Labels[host] = "shared"
		} else if d.oneIn(10) {
			delete(n.Labels, host)
		}
	},
	func(d dice, n *corev1.Node) {
		if n.Spec.Taints = nil; d.oneIn(3) {
			n.Spec.Taints = []corev1.Taint{{Key: "reserved", Effect: pick(d, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule)}}
		}
	},
	func(d dice, n *corev1.Node) { n.Spec.Unschedulable = d.oneIn(8) },
	func(d dice, n *corev1.Node) {
		n.Status.Allocatable = corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse(pick(d, "2", "4", "8")),
			corev1.ResourceMemory: resource.MustParse(pick(d, "4Gi", "16Gi")),
			corev1.ResourcePods:   resource.MustParse(pick(d, "4", "110", "110")),
			gpu:                   resource.MustParse(pick(d, "0", "2")),
		}
		n.Status.Capacity = n.Status.Allocatable
	},
	func(d dice, n *corev1.Node) {
		n.Status.Images = nil
		for range d.IntN(3) {
			n.Status.Images = append(n.Status.Images, corev1.ContainerImage{Names: []string{pick(d, images...)}, SizeBytes: pick[int64](d, 1<<30, 2<<30)})
		}
	},
	func(d dice, n *corev1.Node) { n.Status.DeclaredFeatures = pick(d, nil, []string{feature}) },
}

func (d dice) node(name string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"note": "unread"}}}
	for _, change := range nodeChanges {
		change(d, node)
	}
	return node
}

func withHostPort(d dice, s *corev1.PodSpec) {
	s.Containers[0].Ports = []corev1.ContainerPort{{HostPort: pick[int32](d, 80, 443), Protocol: pick(d, corev1.ProtocolTCP, corev1.ProtocolUDP)}}
}

// podTraits each give a pod something that a plugin reads.
var podTraits = []func(dice, *corev1.PodSpec){
	func(d dice, s *corev1.PodSpec) { s.Containers[0].Resources.Requests = pick(d, nil, d.resources()) },
	func(d dice, s *corev1.PodSpec) { s.Containers[0].Resources.Limits = d.resources() },
	func(_ dice, s *corev1.PodSpec) {
		s.Containers[0].Resources.Requests = corev1.ResourceList{gpu: resource.MustParse("1")}
	},
	func(d dice, s *corev1.PodSpec) { s.Containers[0].Image = pick(d, images...) },
	// It is here twice, because a conflict needs two pods that have it.
	withHostPort, withHostPort,
	func(d dice, s *corev1.PodSpec) {
		s.InitContainers = []corev1.Container{{Name: "init", Image: pick(d, images...),
			Resources: corev1.ResourceRequirements{Requests: d.resources()}, RestartPolicy: pick(d, nil, new(corev1.ContainerRestartPolicyAlways))}}
	},
	func(_ dice, s *corev1.PodSpec) {
		s.Containers[0].RestartPolicyRules = []corev1.ContainerRestartRule{{Action: corev1.ContainerRestartRuleActionRestartAllContainers}}
	},
	func(d dice, s *corev1.PodSpec) { s.Overhead = d.resources() },
	func(d dice, s *corev1.PodSpec) { s.Resources = &corev1.ResourceRequirements{Requests: d.resources()} },
	func(d dice, s *corev1.PodSpec) { s.NodeSelector = labels.Set{"disk": pick(d, "ssd", "hdd")} },
	func(d dice, s *corev1.PodSpec) {
		s.Tolerations = []corev1.Toleration{{Key: pick(d, "reserved", corev1.TaintNodeUnschedulable), Operator: corev1.TolerationOpExists}}
	},
	func(d dice, s *corev1.PodSpec) {
		named := corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField,
			Operator: pick(d, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn), Values: []string{"node-0"}}}}
		onSSD := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "disk", Operator: corev1.NodeSelectorOpIn, Values: []string{"ssd"}}}}
		s.Affinity.NodeAffinity = pick(d,
			&corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{pick(d, inZone("a"), onSSD, named)}}},
			&corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 7, Preference: inZone(pick(d, zones...))}}})
	},
	addAffinityTerm, addAffinityTerm, addAffinityTerm, addAffinityTerm,
	spreadOver(zone), spreadOver(zone), spreadOver(host), spreadOver("disk"),
	claimVolume, claimVolume,
	func(d dice, s *corev1.PodSpec) {
		s.Volumes = append(s.Volumes, corev1.Volume{Name: "inline", VolumeSource: pick(d,
			corev1.VolumeSource{ISCSI: &corev1.ISCSIVolumeSource{IQN: "disk"}},
			corev1.VolumeSource{Image: &corev1.ImageVolumeSource{Reference: pick(d, images...)}})})
	},
	func(d dice, s *corev1.PodSpec) {
		s.ResourceClaims = []corev1.PodResourceClaim{{Name: "device", ResourceClaimName: new(pick(d, claims...))}}
	},
}

func addAffinityTerm(d dice, s *corev1.PodSpec) {
	s.Affinity.PodAffinity = cmp.Or(s.Affinity.PodAffinity, &corev1.PodAffinity{})
	s.Affinity.PodAntiAffinity = cmp.Or(s.Affinity.PodAntiAffinity, &corev1.PodAntiAffinity{})
	terms := pick(d, s.Affinity.PodAffinity, (*corev1.PodAffinity)(s.Affinity.PodAntiAffinity))
	if d.oneIn(2) {
		terms.RequiredDuringSchedulingIgnoredDuringExecution = append(terms.RequiredDuringSchedulingIgnoredDuringExecution, d.affinityTerm())
	} else {
		terms.PreferredDuringSchedulingIgnoredDuringExecution = append(terms.PreferredDuringSchedulingIgnoredDuringExecution,
			corev1.WeightedPodAffinityTerm{Weight: pick[int32](d, 9, 50), PodAffinityTerm: d.affinityTerm()})
	}
}

func claimVolume(d dice, s *corev1.PodSpec) {
	s.Volumes = append(s.Volumes, corev1.Volume{Name: "data", VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: pick(d, claims...)},
	}})
}

func spreadOver(key string) func(dice, *corev1.PodSpec) {
	return func(d dice, s *corev1.PodSpec) {
		policy := func() *corev1.NodeInclusionPolicy {
			return pick(d, nil, new(corev1.NodeInclusionPolicyHonor), new(corev1.NodeInclusionPolicyIgnore))
		}
		s.TopologySpreadConstraints = append(s.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
			TopologyKey: key, MaxSkew: pick[int32](d, 1, 2), WhenUnsatisfiable: pick(d, corev1.DoNotSchedule, corev1.ScheduleAnyway),
			LabelSelector:  pick(d, d.selector(), d.selector(), d.selector(), nil, &metav1.LabelSelector{}),
			MatchLabelKeys: pick(d, nil, []string{"track"}), MinDomains: pick(d, nil, nil, new(int32(4))),
			NodeAffinityPolicy: policy(), NodeTaintsPolicy: policy(),
		})
	}
}

// template returns a plain pod, or one that differs from another template in one trait,
// so that a pod signature which misses the trait would mix the two up.
func (d dice) template(others []*corev1.Pod) *corev1.Pod {
	pod := &corev1.Pod{Spec: corev1.PodSpec{SchedulerName: ProfileName, Affinity: &corev1.Affinity{}, Containers: []corev1.Container{{
		Name: "app", Image: pick(d, images...), Env: []corev1.EnvVar{{Name: "UNREAD"}}, Resources: corev1.ResourceRequirements{Requests: d.resources()},
	}}}}
	if len(others) > 0 && !d.oneIn(4) {
		pod = pick(d, others...).DeepCopy()
		pick(d, podTraits...)(d, &pod.Spec)
	}
	app := pick(d, apps...)
	pod.Namespace, pod.Labels, pod.OwnerReferences = pick(d, namespaces...), labels.Set{"app": app, "track": pick(d, tracks...)}, nil
	if !d.oneIn(3) {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: pick(d, "ReplicaSet", "StatefulSet"), Name: app, Controller: new(true)}}
	}
	return pod
}

func (d dice) instance(template *corev1.Pod, serial int) *corev1.Pod {
	pod := template.DeepCopy()
	pod.Name = fmt.Sprint("pod-", serial)
	pod.UID, pod.Status.Phase = types.UID(pod.Name), corev1.PodPending
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "token-" + pod.Name, VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{}}})
	return pod
}

// podChanges start, resize, relabel and terminate a bound pod.
var podChanges = []func(dice, *corev1.Pod){
	func(d dice, p *corev1.Pod) {
		requests := p.Spec.Containers[0].Resources.Requests
		p.Status.Phase, p.Status.StartTime = corev1.PodRunning, &metav1.Time{Time: time.Now().Add(-time.Hour)}
		p.Status.ContainerStatuses = []corev1.ContainerStatus{{
			Name: "app", RestartCount: pick[int32](d, 0, 1), AllocatedResources: requests, Resources: &corev1.ResourceRequirements{Requests: pick(d, requests, d.resources())},
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}},
		}}
	},
	func(d dice, p *corev1.Pod) {
		p.Spec.Containers[0].Resources.Requests = d.resources()
		p.Status.Conditions = pick(d, nil, []corev1.PodCondition{{Type: corev1.PodResizePending, Reason: corev1.PodReasonInfeasible}})
	},
	func(d dice, p *corev1.Pod) { p.Labels["app"] = pick(d, apps...) },
	func(_ dice, p *corev1.Pod) { p.DeletionTimestamp = new(metav1.Now()) },
}
