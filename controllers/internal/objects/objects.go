// Package objects builds the Kubernetes objects that the operator runs. It sends no request.
package objects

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
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/schedulerpod"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// accountAnnotation holds the UID of the service account that a scheduler's pod was created for.
//
// A token is valid for one UID, and a reinstall gives the account another. The kubelet keeps a pod's
// token for most of an hour, even if the container restarts. Only a new pod gets a new token at once.
const accountAnnotation = "plimsoll.dev/service-account-uid"

const (
	// RevisionLabel holds the revision that a pod runs or a ConfigMap holds.
	RevisionLabel = "plimsoll.dev/revision"
	// RevisionAnnotation describes a ConfigMap's revision, so that status can
	// report one that is no longer the spec's, or that another binary resolved.
	RevisionAnnotation = "plimsoll.dev/revision-info"
	// SpecHashAnnotation identifies a Deployment's spec, or the template that a pod was made from.
	SpecHashAnnotation = "plimsoll.dev/spec-hash"
	// metadataHashAnnotation identifies the installation's common labels and annotations.
	// With it, one that is dropped counts as a change too.
	metadataHashAnnotation = "plimsoll.dev/metadata-hash"

	// ConfigKey is where a ConfigMap has the scheduler's configuration.
	ConfigKey       = "config.yaml"
	defaultReplicas = 2
	// ProgressDeadlineSeconds ends a rollout that is stuck for no cause that can be named.
	ProgressDeadlineSeconds = 600
)

// RevisionInfo is what status says about a revision.
type RevisionInfo struct {
	KubeVersion  string                    `json:"kubeVersion"`
	FeatureGates map[string]bool           `json:"featureGates,omitempty"`
	Plugins      v1alpha1.EffectivePlugins `json:"effectivePlugins"`
	Defaults     []v1alpha1.Default        `json:"defaults,omitempty"`
	Sampling     profile.Sampling          `json:"sampling,omitzero"`
}

// InfoOf describes a resolved profile.
func InfoOf(resolved *profile.Resolved) RevisionInfo {
	return RevisionInfo{KubeVersion: resolved.KubeVersion, FeatureGates: resolved.FeatureGates, Plugins: resolved.Plugins, Defaults: resolved.Defaults, Sampling: resolved.Sampling()}
}

// Set is what a profile owns.
type Set struct {
	Lease      *coordinationv1.Lease
	ConfigMap  *corev1.ConfigMap
	Budget     *policyv1.PodDisruptionBudget
	Deployment *appsv1.Deployment
}

// InOrder puts the Deployment last, so that its pods find what they need.
func (o *Set) InOrder() []client.Object {
	return []client.Object{o.Lease, o.ConfigMap, o.Budget, o.Deployment}
}

// ForProfile returns the objects of a profile's scheduler. account is the UID of the schedulers' service account.
func (i *Installation) ForProfile(sp *v1alpha1.SchedulerProfile, settings *v1alpha1.Deployment, resolved *profile.Resolved, account types.UID) *Set {
	name := profile.ObjectName(sp.Name)
	meta := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{
			Name:            name,
			Namespace:       i.Namespace,
			Labels:          labels.Merge(selectorLabels(sp.Name), labels.Set{schedulerpod.ManagedByLabel: OperatorName}),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(sp, v1alpha1.GroupVersion.WithKind(v1alpha1.Kind))},
		}
	}
	configMap := newConfigMap(meta(name+"-"+resolved.Revision), resolved)
	template := i.schedulerPod(sp.Name, configMap.Name, i.Defaults.Apply(settings), resolved)
	selector := &metav1.LabelSelector{MatchLabels: selectorLabels(sp.Name)}
	owned := &Set{
		Lease:      Lease(meta(name)),
		ConfigMap:  configMap,
		Budget:     Budget(meta(name), selector),
		Deployment: Deployment(meta(name), selector, settings.Replicas, template),
	}
	metav1.SetMetaDataAnnotation(&owned.Deployment.Spec.Template.ObjectMeta, accountAnnotation, string(account))
	i.AddCommonMetadata(owned.InOrder()...)
	return owned
}

func newConfigMap(meta metav1.ObjectMeta, resolved *profile.Resolved) *corev1.ConfigMap {
	meta.Labels[RevisionLabel] = resolved.Revision
	meta.Annotations = map[string]string{RevisionAnnotation: string(mustJSON(InfoOf(resolved)))}
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: meta,
		Immutable:  new(true),
		Data:       map[string]string{ConfigKey: string(resolved.Config)},
	}
}

// Lease leaves the spec to the pods that elect a leader.
func Lease(meta metav1.ObjectMeta) *coordinationv1.Lease {
	return &coordinationv1.Lease{TypeMeta: metav1.TypeMeta{APIVersion: "coordination.k8s.io/v1", Kind: "Lease"}, ObjectMeta: meta}
}

// Budget allows one eviction, and always that of an unhealthy pod.
func Budget(meta metav1.ObjectMeta, selector *metav1.LabelSelector) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		TypeMeta:   metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
		ObjectMeta: meta,
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:                   selector,
			MaxUnavailable:             new(intstr.FromInt32(1)),
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}
}

// Deployment keeps its old replicas until new ones are ready.
func Deployment(meta metav1.ObjectMeta, selector *metav1.LabelSelector, replicas *int32, template corev1.PodTemplateSpec) *appsv1.Deployment {
	spec := appsv1.DeploymentSpec{
		Replicas: new(ptr.Deref(replicas, defaultReplicas)),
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
		ProgressDeadlineSeconds: new(int32(ProgressDeadlineSeconds)),
	}
	// With the hash, a field that is dropped from the spec counts as a change too.
	meta.Annotations = map[string]string{SpecHashAnnotation: Hash(spec)}
	return &appsv1.Deployment{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}, ObjectMeta: meta, Spec: spec}
}

// SchedulerLabels select the pods of all schedulers.
func SchedulerLabels() labels.Set {
	return labels.Set{"app.kubernetes.io/name": "plimsoll", "app.kubernetes.io/component": "scheduler"}
}

// selectorLabels select one profile's pods. A Deployment's selector cannot change, so neither can they.
func selectorLabels(profileName string) labels.Set {
	return labels.Merge(SchedulerLabels(), labels.Set{v1alpha1.ProfileLabel: profileName})
}

// Hash identifies a value of an API type.
func Hash[T any](value T) string {
	sum := sha256.Sum256(mustJSON(value))
	return hex.EncodeToString(sum[:8])
}

// mustJSON encodes API types, which cannot fail.
func mustJSON[T any](value T) []byte {
	encoded, err := json.Marshal(value)
	utilruntime.Must(err)
	return encoded
}

// IsFromTemplate reports whether a pod was made from a Deployment's present template.
func IsFromTemplate(pod *corev1.Pod, deployment *appsv1.Deployment) bool {
	template := deployment.Spec.Template.Annotations
	return pod.Annotations[SpecHashAnnotation] == template[SpecHashAnnotation] && pod.Annotations[accountAnnotation] == template[accountAnnotation]
}
