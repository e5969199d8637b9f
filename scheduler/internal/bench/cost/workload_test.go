package cost

import (
	"fmt"
	"math"
	"math/rand/v2"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

const (
	liveNamespaces = 100
	csiDriver      = "disk.example.com"
	agentImage     = "registry.example.com/system/agent:3.1.0"
)

// workload is a Deployment, StatefulSet or CronJob of the live cluster.
type workload struct {
	id, replicas int
	// kind is that of the pods' controller.
	kind string
	// revision counts the rollouts. resizes counts those that changed the requests.
	revision, resizes int
	// constrain each add a scheduling constraint to a pod.
	constrain []func(*workload, *corev1.Pod)
	// size multiplies the requests.
	size int
	// usedPercent of its requests is what a pod uses on average.
	usedPercent int

	created int
	// running has the pods on nodes, the oldest first.
	running []*runningPod
}

// newWorkload draws a workload. Sizes are log-normal, with a median of 15 replicas and a mean near 40.
func newWorkload(id, nodes, size int) *workload {
	random := seeded(5, id)
	percent := func(p int) bool { return random.IntN(100) < p }
	w := &workload{id: id, kind: "ReplicaSet", size: size, usedPercent: 20 + random.IntN(80)}
	w.replicas = min(1+int(15*math.Exp(1.4*random.NormFloat64())), 1000, nodes/5)
	switch kind := random.IntN(100); {
	case kind < 5:
		w.kind = "StatefulSet"
	case kind < 15:
		w.kind = "Job"
	}

	add := func(constrain func(*workload, *corev1.Pod)) { w.constrain = append(w.constrain, constrain) }
	// In Alibaba's 2025 inference trace, 49% of pods limit how many replicas may share a node.
	switch antiAffinity := random.IntN(100); {
	case antiAffinity < 30:
		add(preferOtherNodes)
	case antiAffinity < 46:
		add(requireOtherNodes(nil))
	case antiAffinity < 50:
		add(requireOtherNodes(&metav1.LabelSelector{MatchLabels: labels.Set{"environment": "production"}}))
	}
	if percent(5) && id > 0 {
		add(preferZoneOf(random.IntN(id)))
	}
	// A StatefulSet's volumes decide its zones.
	switch spread := random.IntN(100); {
	case w.kind == "StatefulSet":
	case spread < 15:
		add(spreadOver(corev1.LabelTopologyZone, corev1.DoNotSchedule))
		add(spreadOver(corev1.LabelHostname, corev1.ScheduleAnyway))
	case spread < 18:
		add(spreadOver(corev1.LabelHostname, corev1.DoNotSchedule))
	}
	switch selector := random.IntN(100); {
	case selector < 20 && w.replicas < nodes/50:
		add(selectNodes("example.com/pool", fmt.Sprint("pool-", random.IntN(8))))
	case selector < 40:
		add(selectNodes(corev1.LabelOSStable, "linux"))
	}
	if percent(10) {
		add(tolerateReserved)
	}
	return w
}

func liveNamespace(workload int) string { return fmt.Sprint("team-", workload%liveNamespaces) }

func selectApp(workload int) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: labels.Set{"app.kubernetes.io/name": appName(workload)}}
}

func affinityOf(pod *corev1.Pod) *corev1.Affinity {
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &corev1.Affinity{}
	}
	return pod.Spec.Affinity
}

func preferOtherNodes(w *workload, pod *corev1.Pod) {
	affinityOf(pod).PodAntiAffinity = &corev1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{
		{Weight: 100, PodAffinityTerm: corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, LabelSelector: selectApp(w.id)}},
	}}
}

func requireOtherNodes(namespaces *metav1.LabelSelector) func(*workload, *corev1.Pod) {
	return func(w *workload, pod *corev1.Pod) {
		affinityOf(pod).PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
			{TopologyKey: corev1.LabelHostname, LabelSelector: selectApp(w.id), NamespaceSelector: namespaces.DeepCopy()},
		}}
	}
}

func preferZoneOf(other int) func(*workload, *corev1.Pod) {
	return func(_ *workload, pod *corev1.Pod) {
		term := corev1.PodAffinityTerm{TopologyKey: corev1.LabelTopologyZone, LabelSelector: selectApp(other), Namespaces: []string{liveNamespace(other)}}
		affinityOf(pod).PodAffinity = &corev1.PodAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{Weight: 50, PodAffinityTerm: term}},
		}
	}
}

func spreadOver(key string, action corev1.UnsatisfiableConstraintAction) func(*workload, *corev1.Pod) {
	return func(w *workload, pod *corev1.Pod) {
		pod.Spec.TopologySpreadConstraints = append(pod.Spec.TopologySpreadConstraints,
			corev1.TopologySpreadConstraint{MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: action, LabelSelector: selectApp(w.id)})
	}
}

func selectNodes(key, value string) func(*workload, *corev1.Pod) {
	return func(_ *workload, pod *corev1.Pod) { pod.Spec.NodeSelector = labels.Set{key: value} }
}

func tolerateReserved(_ *workload, pod *corev1.Pod) {
	pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: reservedTaint, Operator: corev1.TolerationOpExists})
}

// rollOut gives the workload a new image and new labels, and one time in three new requests.
func (w *workload) rollOut(random *rand.Rand) {
	w.revision++
	if random.IntN(3) == 0 {
		w.resizes++
	}
}

// requests are in steps of 10 millicores and 16 MiB, so that few workloads share theirs.
func (w *workload) requests() (millicores, mebibytes int) {
	random := seeded(6+w.resizes, w.id)
	return w.size * 10 * (5 + random.IntN(100)), w.size * 16 * (4 + random.IntN(128))
}

func (w *workload) templateHash() string { return fmt.Sprintf("%05x%03x", w.id, w.revision) }

func (w *workload) controllerName() string {
	if w.kind == "StatefulSet" {
		return appName(w.id)
	}
	return appName(w.id) + "-" + w.templateHash()
}

// pod returns the nth pod that the workload creates, at its present revision.
func (w *workload) pod(c cluster, n int) *corev1.Pod {
	pod := c.pod(w.id, fmt.Sprint(w.controllerName(), "-", n))
	pod.Namespace, pod.Labels["team"], pod.Labels["pod-template-hash"] = liveNamespace(w.id), liveNamespace(w.id), w.templateHash()
	owner, app := &pod.OwnerReferences[0], &pod.Spec.Containers[0]
	owner.Kind, owner.Name, owner.UID = w.kind, w.controllerName(), types.UID(w.controllerName())
	millicores, mebibytes := w.requests()
	app.Resources = corev1.ResourceRequirements{Requests: resources(millicores, mebibytes), Limits: resources(2*millicores, mebibytes)}
	if w.revision > 0 {
		app.Image += fmt.Sprint("-", w.revision)
	}
	switch w.kind {
	case "Job":
		owner.APIVersion, pod.Labels["batch.kubernetes.io/job-name"] = "batch/v1", owner.Name
	case "StatefulSet":
		pod.Labels[appsv1.StatefulSetPodNameLabel] = pod.Name
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "data", VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: w.claimName(n % w.replicas)},
		}})
	}
	for _, constrain := range w.constrain {
		constrain(w, pod)
	}
	return pod
}

// controllers returns what a scheduler watches of the present revision's controller.
func (w *workload) controllers(c cluster) []object {
	pod := w.pod(c, 0)
	name := metav1.ObjectMeta{Namespace: pod.Namespace, Name: w.controllerName()}
	template, selector := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations}, Spec: pod.Spec}, selectApp(w.id)
	replicas := int32(w.replicas)
	switch w.kind {
	case "ReplicaSet":
		selector.MatchLabels["pod-template-hash"] = w.templateHash()
		return []object{&appsv1.ReplicaSet{
			ObjectMeta: name, Spec: appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: selector, Template: template},
			Status: appsv1.ReplicaSetStatus{Replicas: replicas, AvailableReplicas: replicas},
		}}
	case "StatefulSet":
		return []object{&appsv1.StatefulSet{
			ObjectMeta: name, Spec: appsv1.StatefulSetSpec{Replicas: &replicas, Selector: selector, Template: template},
			Status: appsv1.StatefulSetStatus{Replicas: replicas, AvailableReplicas: replicas, UpdatedReplicas: replicas},
		}}
	}
	return nil
}

// objects returns the workload's controller, Service, claims and volumes.
func (w *workload) objects(c cluster) []object {
	objects := w.controllers(c)
	if w.kind != "Job" {
		objects = append(objects, &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: liveNamespace(w.id), Name: appName(w.id)},
			Spec:       corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Selector: selectApp(w.id).MatchLabels},
		})
	}
	if w.kind == "StatefulSet" {
		for ordinal := range w.replicas {
			objects = append(objects, zonalVolume(liveNamespace(w.id), w.claimName(ordinal), zoneName(ordinal))...)
		}
	}
	return objects
}

func (w *workload) claimName(ordinal int) string {
	return fmt.Sprint("data-", appName(w.id), "-", ordinal)
}

// zonalVolume returns a claim and the volume that it is bound to.
func zonalVolume(namespace, name, zone string) []object {
	modes, size := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("10Gi")}
	inZone := corev1.NodeSelectorRequirement{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}}
	return []object{
		&corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Annotations: map[string]string{"pv.kubernetes.io/bind-completed": "yes"}},
			Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: name, AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}},
			Status:     corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound},
		},
		&corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: corev1.PersistentVolumeSpec{
				AccessModes: modes, Capacity: size,
				PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: csiDriver, VolumeHandle: name}},
				NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
					NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{inZone}}},
				}},
			},
			Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound},
		},
	}
}

// daemonPod returns the DaemonSet's pending pod for a node.
func daemonPod(c cluster, node int) *corev1.Pod {
	pod := c.pod(1, fmt.Sprint("agent-", node))
	pod.Namespace, pod.Labels = metav1.NamespaceSystem, labels.Set{"app.kubernetes.io/name": "agent", appsv1.DefaultDaemonSetUniqueLabelKey: "1"}
	pod.OwnerReferences[0].Kind, pod.OwnerReferences[0].Name, pod.OwnerReferences[0].UID = "DaemonSet", "agent", "agent"
	pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	agent := &pod.Spec.Containers[0]
	agent.Image, agent.Resources = agentImage, corev1.ResourceRequirements{Requests: resources(50, 64)}
	agent.Ports = []corev1.ContainerPort{{ContainerPort: 9100, HostPort: 9100, Protocol: corev1.ProtocolTCP}}
	onNode := corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{nodeName(node)}}
	affinityOf(pod).NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{onNode}}},
	}}
	return pod
}
