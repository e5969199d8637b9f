package scheduler

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/klog/v2"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"

	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/internal/kubeversion"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// Options are kube-scheduler's own, and what Plimsoll adds to them.
type Options struct {
	*options.Options

	// SecretsDir has a folder for each Secret that plugins read.
	SecretsDir string
	// PodName names this process in the Lease. Empty means the host's name.
	PodName string
	// Kubeconfig is used where the configuration names none. Empty means the pod's service account.
	Kubeconfig string
	// Version is Plimsoll's.
	Version string
	// Registry has the binary's plugins. Nil means profile.BuiltInRegistry.
	Registry *profile.Registry
}

// loadConfig returns upstream's options with the configuration in ComponentConfig, and no ConfigFile.
// When ConfigFile is set, upstream ignores --kubeconfig. Here every client that was not given
// a kubeconfig of its own uses that flag, or else o.Kubeconfig.
func (o *Options) loadConfig(logger klog.Logger) (*options.Options, error) {
	kubeconfig := cmp.Or(o.Deprecated.Kubeconfig, o.Kubeconfig)
	if o.Deprecated.Kubeconfig == "" && len(filepath.SplitList(kubeconfig)) > 1 {
		return nil, fmt.Errorf("$KUBECONFIG lists several files (%s), but a scheduler reads only one; name it with --kubeconfig", kubeconfig)
	}
	config, err := latest.Default()
	if o.ConfigFile != "" {
		config, err = options.LoadConfigFromFile(logger, o.ConfigFile)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", o.ConfigFile, err)
	}
	for _, path := range []*string{&config.ClientConnection.Kubeconfig, &o.Authentication.RemoteKubeConfigFile, &o.Authorization.RemoteKubeConfigFile} {
		*path = cmp.Or(*path, kubeconfig)
	}

	loaded := *o.Options
	loaded.ComponentConfig, loaded.ConfigFile = config, ""
	loaded.ApplyLeaderElectionTo(config)
	if o.ConfigFile != "" {
		// As their help says, the file overrides the deprecated flags.
		loaded.Deprecated = new(*o.Deprecated)
		loaded.Deprecated.DebuggingConfiguration, loaded.Deprecated.ClientConnectionConfiguration = config.DebuggingConfiguration, config.ClientConnection
	}
	return &loaded, nil
}

// revision returns what the operator calls the configuration that this process runs, or "" without a file.
func (o *Options) revision() (string, error) {
	if o.ConfigFile == "" {
		return "", nil
	}
	content, err := os.ReadFile(o.ConfigFile)
	return profile.Revision(kubeversion.Current().String(), featuregates.FromFlags(), content), err
}
