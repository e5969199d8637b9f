package controllers

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/schedulerpod"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

const (
	// revisionLabel holds the revision that a pod runs or a ConfigMap holds.
	revisionLabel = "plimsoll.dev/revision"
	// revisionAnnotation describes a ConfigMap's revision, so that status can
	// report one that is no longer the spec's, or that another binary resolved.
	revisionAnnotation = "plimsoll.dev/revision-info"
	// specHashAnnotation identifies a Deployment's spec, or the template that a pod was made from.
	specHashAnnotation = "plimsoll.dev/spec-hash"
	// metadataHashAnnotation identifies the installation's common labels and annotations.
	// With it, one that is dropped counts as a change too.
	metadataHashAnnotation = "plimsoll.dev/metadata-hash"

	configKey       = "config.yaml"
	defaultReplicas = 2
	// progressDeadlineSeconds ends a rollout that is stuck for no cause that can be named.
	progressDeadlineSeconds = 600
)

// revisionInfo is what status says about a revision.
type revisionInfo struct {
	KubeVersion  string                    `json:"kubeVersion"`
	FeatureGates map[string]bool           `json:"featureGates,omitempty"`
	Plugins      v1alpha1.EffectivePlugins `json:"effectivePlugins"`
	Defaults     []v1alpha1.Default        `json:"defaults,omitempty"`
	Sampling     profile.Sampling          `json:"sampling,omitzero"`
}

func infoOf(resolved *profile.Resolved) revisionInfo {
	return revisionInfo{KubeVersion: resolved.KubeVersion, FeatureGates: resolved.FeatureGates, Plugins: resolved.Plugins, Defaults: resolved.Defaults, Sampling: resolved.Sampling()}
}

// objects are what a profile owns.
type objects struct {
	lease      *coordinationv1.Lease
	configMap  *corev1.ConfigMap
	budget     *policyv1.PodDisruptionBudget
	deployment *appsv1.Deployment
}

// inOrder puts the Deployment last, so that its pods find what they need.
func (o *objects) inOrder() []client.Object {
	return []client.Object{o.lease, o.configMap, o.budget, o.deployment}
}

func newObjects(sp *v1alpha1.SchedulerProfile, settings *v1alpha1.Deployment, resolved *profile.Resolved, install installation) *objects {
	name := profile.ObjectName(sp.Name)
	meta := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{
			Name:            name,
			Namespace:       install.namespace,
			Labels:          labels.Merge(selectorLabels(sp.Name), labels.Set{schedulerpod.ManagedByLabel: operatorName}),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(sp, v1alpha1.GroupVersion.WithKind(v1alpha1.Kind))},
		}
	}
	configMap := newConfigMap(meta(name+"-"+resolved.Revision), resolved)
	template := newPodTemplate(sp.Name, configMap.Name, install.defaults.Apply(settings), resolved, install)
	selector := &metav1.LabelSelector{MatchLabels: selectorLabels(sp.Name)}
	owned := &objects{
		lease:      &coordinationv1.Lease{TypeMeta: typeMeta("coordination.k8s.io/v1", "Lease"), ObjectMeta: meta(name)},
		configMap:  configMap,
		budget:     newBudget(meta(name), selector),
		deployment: newDeployment(meta(name), selector, ptr.Deref(settings.Replicas, defaultReplicas), template),
	}
	for _, obj := range owned.inOrder() {
		addCommonMetadata(obj, &install.defaults)
	}
	return owned
}

func addCommonMetadata(obj metav1.Object, defaults *schedulerpod.Defaults) {
	common := metav1.ObjectMeta{Labels: schedulerpod.Strings(defaults.CommonLabels), Annotations: schedulerpod.Strings(defaults.CommonAnnotations)}
	common.Annotations[metadataHashAnnotation] = hashOf(common)
	obj.SetLabels(labels.Merge(common.Labels, obj.GetLabels()))
	obj.SetAnnotations(labels.Merge(common.Annotations, obj.GetAnnotations()))
}

func newConfigMap(meta metav1.ObjectMeta, resolved *profile.Resolved) *corev1.ConfigMap {
	meta.Labels[revisionLabel] = resolved.Revision
	meta.Annotations = map[string]string{revisionAnnotation: string(mustJSON(infoOf(resolved)))}
	return &corev1.ConfigMap{
		TypeMeta:   typeMeta("v1", "ConfigMap"),
		ObjectMeta: meta,
		Immutable:  new(true),
		Data:       map[string]string{configKey: string(resolved.Config)},
	}
}

func newBudget(meta metav1.ObjectMeta, selector *metav1.LabelSelector) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		TypeMeta:   typeMeta("policy/v1", "PodDisruptionBudget"),
		ObjectMeta: meta,
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:                   selector,
			MaxUnavailable:             new(intstr.FromInt32(1)),
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}
}

func newDeployment(meta metav1.ObjectMeta, selector *metav1.LabelSelector, replicas int32, template corev1.PodTemplateSpec) *appsv1.Deployment {
	spec := appsv1.DeploymentSpec{
		Replicas: &replicas,
		Selector: selector,
		Template: template,
		Strategy: appsv1.DeploymentStrategy{
			Type: appsv1.RollingUpdateDeploymentStrategyType,
			RollingUpdate: &appsv1.RollingUpdateDeployment{
				MaxUnavailable: new(intstr.FromInt32(0)),
				MaxSurge:       new(intstr.FromInt32(1)),
			},
		},
		// An old ReplicaSet is of no use without its ConfigMap; the way back is to revert the profile.
		RevisionHistoryLimit:    new(int32(0)),
		ProgressDeadlineSeconds: new(int32(progressDeadlineSeconds)),
	}
	// With the hash, a field that is dropped from the spec counts as a change too.
	meta.Annotations = map[string]string{specHashAnnotation: hashOf(spec)}
	return &appsv1.Deployment{TypeMeta: typeMeta("apps/v1", "Deployment"), ObjectMeta: meta, Spec: spec}
}

// schedulerLabels select the pods of all schedulers.
func schedulerLabels() labels.Set {
	return labels.Set{"app.kubernetes.io/name": "plimsoll", "app.kubernetes.io/component": "scheduler"}
}

// selectorLabels select one profile's pods. A Deployment's selector cannot change, so neither can they.
func selectorLabels(profileName string) labels.Set {
	return labels.Merge(schedulerLabels(), labels.Set{v1alpha1.ProfileLabel: profileName})
}

func typeMeta(apiVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}
}

func hashOf[T any](value T) string {
	sum := sha256.Sum256(mustJSON(value))
	return hex.EncodeToString(sum[:8])
}

// mustJSON encodes API types, which cannot fail.
func mustJSON[T any](value T) []byte {
	encoded, err := json.Marshal(value)
	utilruntime.Must(err)
	return encoded
}
