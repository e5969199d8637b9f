package objects

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/internal/schedulerpod"
	"plimsoll.dev/plimsoll/internal/secretfile"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// SecretVolumePrefix starts the name of each volume that holds a profile's Secret.
const SecretVolumePrefix = "secret-"

const (
	schedulerContainer = "scheduler"
	schedulerPort      = 10259
	configVolume       = "config"
	configDir          = "/etc/plimsoll/config"
	defaultLogLevel    = 2
)

// schedulerPod returns a scheduler's pod. Any change to it rolls every scheduler in every cluster.
func (i *Installation) schedulerPod(profileName, configMap string, settings *v1alpha1.Deployment, resolved *profile.Resolved) corev1.PodTemplateSpec {
	volumes, mounts := podVolumes(configMap, resolved.Secrets)
	container := corev1.Container{
		Name: schedulerContainer,
		Args: []string{
			"scheduler",
			"--config=" + path.Join(configDir, ConfigKey),
			"--emulated-version=" + resolved.KubeVersion,
			"--bind-address=$(POD_IP)",
			"--authentication-skip-lookup",
			fmt.Sprintf("--v=%d", ptr.Deref(settings.LogLevel, defaultLogLevel)),
		},
		Env:          []corev1.EnvVar{PodField("POD_NAME", "metadata.name"), PodField("POD_IP", "status.podIP")},
		Ports:        []corev1.ContainerPort{{Name: "https", ContainerPort: schedulerPort, Protocol: corev1.ProtocolTCP}},
		Resources:    WithDefaultRequests(settings.Resources, "256Mi"),
		VolumeMounts: mounts,
		// /livez answers while the caches fill, which takes minutes on a large cluster.
		LivenessProbe:  HTTPProbe(corev1.URISchemeHTTPS, schedulerPort, "/livez", 10),
		ReadinessProbe: HTTPProbe(corev1.URISchemeHTTPS, schedulerPort, "/readyz", 2),
	}
	i.proxy.addTo(&container)
	if gates := featuregates.Gates(resolved.FeatureGates); len(gates) > 0 {
		container.Args = append(container.Args, "--feature-gates="+gates.String())
	}
	if len(resolved.Secrets) > 0 {
		container.Args = append(container.Args, "--secrets-dir="+secretfile.MountDir)
	}
	template := i.RestrictedPod(container, SchedulerAccount, selectorLabels(profileName), settings)
	template.Spec.Volumes, template.Labels[RevisionLabel] = volumes, resolved.Revision
	template.Annotations[SpecHashAnnotation] = Hash(template)
	return template
}

// RestrictedPod returns what a scheduler's pod and the guard's have in common. It meets the restricted Pod Security Standard.
func (i *Installation) RestrictedPod(container corev1.Container, account string, selector labels.Set, settings *v1alpha1.Deployment) corev1.PodTemplateSpec {
	container.Image, container.ImagePullPolicy = i.Image, cmp.Or(i.pullPolicy, corev1.PullIfNotPresent)
	container.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	container.SecurityContext = &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false),
		ReadOnlyRootFilesystem:   new(true),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
	if limit := settings.Resources.Limits.Memory(); limit.Sign() > 0 && !hasVariable(&container, goMemoryLimit(limit).Name) {
		container.Env = append(container.Env, goMemoryLimit(limit))
	}
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels.Merge(schedulerpod.Strings(settings.PodLabels), selector), Annotations: schedulerpod.Strings(settings.PodAnnotations)},
		Spec: corev1.PodSpec{
			Containers:         []corev1.Container{container},
			ServiceAccountName: account,
			ImagePullSecrets:   i.pullSecrets,
			EnableServiceLinks: new(false),
			PriorityClassName:  cmp.Or(settings.PriorityClassName, defaultPriorityClass),
			NodeSelector:       labels.Merge(labels.Set{corev1.LabelOSStable: string(corev1.Linux)}, schedulerpod.Strings(settings.NodeSelector)),
			Tolerations:        settings.Tolerations,
			Affinity:           preferSeparateNodes(settings.Affinity, selector),

			TopologySpreadConstraints: spreadOwnPods(settings.TopologySpreadConstraints, selector),
			// No user is named, because OpenShift assigns one.
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot:   new(true),
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
		},
	}
}

func hasVariable(container *corev1.Container, name string) bool {
	return slices.ContainsFunc(container.Env, func(variable corev1.EnvVar) bool { return variable.Name == name })
}

// podVolumes mounts the configuration, and of each Secret only the keys that the
// profile names, so a pod does not start without them. The references are sorted.
func podVolumes(configMap string, secrets []v1alpha1.SecretKeyReference) ([]corev1.Volume, []corev1.VolumeMount) {
	volumes := []corev1.Volume{{Name: configVolume, VolumeSource: corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: configMap}},
	}}}
	mounts := []corev1.VolumeMount{{Name: configVolume, MountPath: configDir, ReadOnly: true}}

	var source *corev1.SecretVolumeSource
	for _, ref := range secrets {
		if source == nil || source.SecretName != ref.Name {
			source = &corev1.SecretVolumeSource{SecretName: ref.Name}
			name := fmt.Sprint(SecretVolumePrefix, len(volumes)) // A Secret's name may be too long for a volume's.
			volumes = append(volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{Secret: source}})
			mounts = append(mounts, corev1.VolumeMount{Name: name, MountPath: path.Join(secretfile.MountDir, ref.Name), ReadOnly: true})
		}
		source.Items = append(source.Items, corev1.KeyToPath{Key: ref.Key, Path: ref.Key})
	}
	return volumes, mounts
}

// WithDefaultRequests defaults each resource separately, so that a setting for memory does not leave the
// leader without a CPU request. A limit serves as the request, as in any pod.
func WithDefaultRequests(given corev1.ResourceRequirements, memory string) corev1.ResourceRequirements {
	requests := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("100m"),
		corev1.ResourceMemory: resource.MustParse(memory),
	}
	for name := range given.Limits {
		delete(requests, name)
	}
	maps.Copy(requests, given.Requests)
	given.Requests = requests
	return given
}

// goMemoryLimit makes Go collect garbage before the container reaches its limit. Otherwise
// the heap grows to twice what is in use. A tenth is left for memory that Go does not count.
func goMemoryLimit(limit *resource.Quantity) corev1.EnvVar {
	return corev1.EnvVar{Name: "GOMEMLIMIT", Value: fmt.Sprint(limit.Value() / 10 * 9)}
}

// preferSeparateNodes only prefers, so that a rollout can finish on a cluster of one node.
func preferSeparateNodes(given *corev1.Affinity, selector labels.Set) *corev1.Affinity {
	affinity := ptr.Deref(given, corev1.Affinity{})
	if affinity.PodAntiAffinity == nil {
		affinity.PodAntiAffinity = &corev1.PodAntiAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{
				Weight: 100,
				PodAffinityTerm: corev1.PodAffinityTerm{
					TopologyKey:   corev1.LabelHostname,
					LabelSelector: &metav1.LabelSelector{MatchLabels: selector},
					// Replicas that are about to go must not crowd the new ones together.
					MatchLabelKeys: []string{appsv1.DefaultDeploymentUniqueLabelKey},
				},
			}},
		}
	}
	return &affinity
}

// spreadOwnPods gives a selector to each constraint that has none, and so would count no pods.
func spreadOwnPods(given []corev1.TopologySpreadConstraint, selector labels.Set) []corev1.TopologySpreadConstraint {
	constraints := slices.Clone(given)
	for i := range constraints {
		if constraint := &constraints[i]; constraint.LabelSelector == nil {
			constraint.LabelSelector = &metav1.LabelSelector{MatchLabels: selector}
			constraint.MatchLabelKeys = []string{appsv1.DefaultDeploymentUniqueLabelKey}
		}
	}
	return constraints
}

// PodField returns a variable that holds one of the pod's own fields.
func PodField(name, fieldPath string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{
		FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: fieldPath},
	}}
}

// HTTPProbe tolerates six failures, because a busy node can delay an answer.
func HTTPProbe(scheme corev1.URIScheme, port int32, urlPath string, periodSeconds int32) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler: corev1.ProbeHandler{
			HTTPGet: &corev1.HTTPGetAction{Path: urlPath, Port: intstr.FromInt32(port), Scheme: scheme},
		},
		PeriodSeconds:    periodSeconds,
		TimeoutSeconds:   5,
		FailureThreshold: 6,
	}
}
