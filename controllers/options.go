package controllers

import (
	"errors"
	"fmt"
	"time"

	"plimsoll.dev/plimsoll/controllers/internal/guard"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/internal/schedulerpod"
	"plimsoll.dev/plimsoll/internal/serving"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// Options configure the operator.
type Options struct {
	// Without a WebhookCertDir, the operator issues its own certificate.
	serving.Options
	// Namespace is where the operator and the schedulers run.
	Namespace string
	// SchedulerImage is the image that schedulers run.
	SchedulerImage string
	// InstalledImage is the image that the manifests were rendered with. While SchedulerImage
	// is still that one, schedulers run whatever the operator's own container does.
	InstalledImage string
	// PodName is the operator's own pod, whose pull secrets the schedulers get. It is empty outside a pod.
	PodName string
	// GuardMode says when the binding guard runs: Auto, Always or Never.
	GuardMode string
	// GuardSettings configure the binding guard's pods, as YAML or JSON.
	GuardSettings string
	// ExternalGuardCert is true if something else, such as cert-manager, issues the binding guard's certificate.
	ExternalGuardCert bool
	// SchedulerDefaults are settings for all schedulers, as YAML or JSON.
	SchedulerDefaults string
	// NodeStatusInterval is the least time between two status writes that node changes cause.
	NodeStatusInterval time.Duration
	// KubeVersionSettle is how long the API servers must report a new version, or other APIs, before schedulers follow.
	KubeVersionSettle time.Duration
	// FeatureGates override those that follow from the cluster's APIs, as in "GenericWorkload=false".
	FeatureGates string
	// Registry has the binary's plugins. Nil means profile.BuiltInRegistry.
	Registry *profile.Registry

	// Complete sets these.
	defaults schedulerpod.Defaults
	gates    featuregates.Gates
	guard    guard.Options
}

// Complete checks and parses the options. Its errors call them by their flags.
func (o *Options) Complete() (err error) {
	switch {
	case o.SchedulerImage == "":
		return errors.New("no image for the schedulers; set $RELATED_IMAGE_SCHEDULER or --scheduler-image to the operator's own image")
	case o.Namespace == "":
		return errors.New("--namespace is empty; name the operator's namespace")
	case o.NodeStatusInterval < 0:
		return errors.New("--node-status-interval is negative; use 0 or more")
	case o.KubeVersionSettle < time.Second:
		return errors.New("--kube-version-settle is too short; use 1s or more")
	}
	if o.gates, err = featuregates.Parse(o.FeatureGates); err != nil {
		return fmt.Errorf("--feature-gates: %w", err)
	}
	if o.defaults, err = schedulerpod.ParseDefaults(o.SchedulerDefaults); err != nil {
		return fmt.Errorf("$SCHEDULER_DEFAULTS or --scheduler-defaults: %w", err)
	}
	o.guard = guard.Options{Mode: guard.Mode(o.GuardMode), ExternalCert: o.ExternalGuardCert}
	if err := o.guard.Mode.Validate(); err != nil {
		return fmt.Errorf("$BINDING_GUARD or --binding-guard: %w", err)
	}
	if o.guard.Settings, err = guard.ParseSettings(o.GuardSettings); err != nil {
		return fmt.Errorf("$BINDING_GUARD_SETTINGS or --binding-guard-settings: %w", err)
	}
	return nil
}
