package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

// Plugins changes the default plugins, at every extension point or at one.
//
// An extension point runs its plugins in this order: those enabled there that multiPoint
// also has, then multiPoint's plugins (defaults first), then the others enabled there.
// To move a default plugin to the end, disable and enable it at the same extension point.
type Plugins struct {
	// multiPoint enables or disables a plugin at every extension point that it has.
	// +optional
	MultiPoint PluginSet `json:"multiPoint,omitzero"`

	// preEnqueue plugins decide whether a pod may enter the queue.
	// +optional
	PreEnqueue PluginSet `json:"preEnqueue,omitzero"`

	// queueSort orders the queue. Exactly one plugin runs here.
	// +optional
	QueueSort PluginSet `json:"queueSort,omitzero"`

	// preFilter plugins prepare for filtering, once per pod.
	// +optional
	PreFilter PluginSet `json:"preFilter,omitzero"`

	// filter plugins rule out the nodes that cannot run the pod.
	// +optional
	Filter PluginSet `json:"filter,omitzero"`

	// postFilter plugins try to free resources when no node fits, for example by preemption.
	// +optional
	PostFilter PluginSet `json:"postFilter,omitzero"`

	// preScore plugins prepare for scoring, once per pod.
	// +optional
	PreScore PluginSet `json:"preScore,omitzero"`

	// score plugins rank the nodes that fit. The highest weighted sum wins.
	// +optional
	Score PluginSet `json:"score,omitzero"`

	// reserve plugins set resources aside on the chosen node.
	// +optional
	Reserve PluginSet `json:"reserve,omitzero"`

	// permit plugins may delay or refuse the binding.
	// +optional
	Permit PluginSet `json:"permit,omitzero"`

	// preBind plugins prepare the binding, for example by provisioning volumes.
	// +optional
	PreBind PluginSet `json:"preBind,omitzero"`

	// bind plugins bind the pod. At least one runs here; the first that accepts the pod binds it.
	// +optional
	Bind PluginSet `json:"bind,omitzero"`

	// postBind plugins are told that the pod is bound.
	// +optional
	PostBind PluginSet `json:"postBind,omitzero"`

	// placementGenerate plugins propose sets of nodes for a pod group.
	// +optional
	PlacementGenerate PluginSet `json:"placementGenerate,omitzero"`

	// placementScore plugins rank the sets of nodes proposed for a pod group.
	// +optional
	PlacementScore PluginSet `json:"placementScore,omitzero"`

	// podGroupPostFilter plugins try to free resources when a pod group does not fit.
	// If DefaultPreemption is disabled at postFilter, it is disabled here too, unless it is enabled here.
	// +optional
	PodGroupPostFilter PluginSet `json:"podGroupPostFilter,omitzero"`
}

// PluginSet changes the plugins of one extension point.
type PluginSet struct {
	// enabled lists plugins to run, in order. Listing a default plugin replaces its weight.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Enabled []Plugin `json:"enabled,omitempty"`

	// disabled lists default plugins to turn off. The name "*" turns off all of them.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Disabled []Plugin `json:"disabled,omitempty"`
}

// Plugin names a scheduler plugin.
type Plugin struct {
	// name is the plugin's name, such as NodeResourcesFit.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Name string `json:"name"`

	// weight multiplies a scoring plugin's score. Defaults to 1, also for a default
	// plugin whose own weight is higher.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Weight *int32 `json:"weight,omitempty"`
}

// PluginConfig gives arguments to one plugin.
type PluginConfig struct {
	// name is the plugin's name.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Name string `json:"name"`

	// args are the plugin's arguments, as in a KubeSchedulerConfiguration. An unknown
	// argument is an error. If unset, the plugin uses its defaults. They may take 64 KiB, and nest 32 levels deep.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Args runtime.RawExtension `json:"args,omitzero"`
}

// EffectivePlugins lists the plugins that run at each extension point, in the order
// in which they are called. An extension point with no plugin is left out.
type EffectivePlugins struct {
	// preEnqueue plugins decide whether a pod may enter the queue.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	PreEnqueue []EffectivePlugin `json:"preEnqueue,omitempty"`

	// queueSort orders the queue. Exactly one plugin runs here.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	QueueSort []EffectivePlugin `json:"queueSort,omitempty"`

	// preFilter plugins prepare for filtering, once per pod.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	PreFilter []EffectivePlugin `json:"preFilter,omitempty"`

	// filter plugins rule out the nodes that cannot run the pod.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Filter []EffectivePlugin `json:"filter,omitempty"`

	// postFilter plugins try to free resources when no node fits, for example by preemption.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	PostFilter []EffectivePlugin `json:"postFilter,omitempty"`

	// preScore plugins prepare for scoring, once per pod.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	PreScore []EffectivePlugin `json:"preScore,omitempty"`

	// score plugins rank the nodes that fit. The highest weighted sum wins.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Score []EffectivePlugin `json:"score,omitempty"`

	// reserve plugins set resources aside on the chosen node.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Reserve []EffectivePlugin `json:"reserve,omitempty"`

	// permit plugins may delay or refuse the binding.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Permit []EffectivePlugin `json:"permit,omitempty"`

	// preBind plugins prepare the binding, for example by provisioning volumes.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	PreBind []EffectivePlugin `json:"preBind,omitempty"`

	// bind plugins bind the pod. At least one runs here; the first that accepts the pod binds it.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Bind []EffectivePlugin `json:"bind,omitempty"`

	// postBind plugins are told that the pod is bound.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	PostBind []EffectivePlugin `json:"postBind,omitempty"`

	// placementGenerate plugins propose sets of nodes for a pod group.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	PlacementGenerate []EffectivePlugin `json:"placementGenerate,omitempty"`

	// placementScore plugins rank the sets of nodes proposed for a pod group.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	PlacementScore []EffectivePlugin `json:"placementScore,omitempty"`

	// podGroupPostFilter plugins try to free resources when a pod group does not fit.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	PodGroupPostFilter []EffectivePlugin `json:"podGroupPostFilter,omitempty"`
}

// EffectivePlugin is a plugin that runs at an extension point.
type EffectivePlugin struct {
	// name is the plugin's name.
	// +required
	// +kubebuilder:validation:MaxLength=128
	Name string `json:"name"`

	// weight multiplies the plugin's score. It is absent at extension points that do not score.
	// +optional
	Weight int32 `json:"weight,omitempty"`
}
