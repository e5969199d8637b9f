package importer

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// configuration is one KubeSchedulerConfiguration, of any version.
type configuration struct {
	profilesDocument
	format format
	object *manifest.Object
	result *Result
}

// decodeConfiguration returns nil, after recording why, if o cannot be imported at all.
func decodeConfiguration(o *manifest.Object, result *Result) *configuration {
	version, known := formats[o.APIVersion]
	c := &configuration{format: version, object: o, result: result}
	if !known {
		c.fail("apiVersion", "no version %q of %s; write %s/v1, or v1alpha1, v1alpha2, v1beta1, v1beta2 or v1beta3", o.APIVersion, configKind, configGroup)
		return nil
	}

	var problems manifest.Problems
	if version == formatV1alpha1 {
		var flat flatDocument
		problems = o.DecodeStrict(&flat)
		c.sharedSettings, c.Profiles = flat.sharedSettings, []listedProfile{{profileSettings: flat.profileSettings}}
	} else {
		problems = o.DecodeStrict(&c.profilesDocument)
	}
	if c.AlgorithmSource != nil && hasValue(c.AlgorithmSource.Policy) {
		problems = append(problems, o.Problem("algorithmSource.policy", policyRemoved))
	}
	if result.failed(problems.Err()) {
		return nil
	}
	if len(c.Profiles) == 0 {
		c.Profiles = make([]listedProfile, 1)
	}
	c.noteProcessSettings()
	return c
}

func (c *configuration) note(path, format string, args ...any) {
	c.result.note(c.object.Problem(path, fmt.Sprintf(format, args...)))
}

func (c *configuration) fail(path, format string, args ...any) {
	c.result.failed(c.object.Problem(path, fmt.Sprintf(format, args...)))
}

func (c *configuration) conversions() []*conversion {
	var conversions []*conversion
	for i, p := range c.Profiles {
		path := fmt.Sprintf("profiles[%d].", i)
		if c.format == formatV1alpha1 {
			path = ""
		}
		conversions = append(conversions, &conversion{configuration: c, source: p, path: path, name: cmp.Or(p.SchedulerName, corev1.DefaultSchedulerName)})
	}
	return conversions
}

// noteProcessSettings names the settings that are about running the scheduler, which the operator does now.
func (c *configuration) noteProcessSettings() {
	const (
		ownAccount  = "the scheduler reaches the API server through its service account"
		ownEndpoint = "health and metrics are served over HTTPS on port 10259"
		ownEncoding = "the scheduler always uses protobuf with the API server"
		noProfiling = "profiling is off"
	)
	for _, setting := range []struct {
		path  string
		isSet bool
		now   string
	}{
		{"metadata", hasValue(c.Metadata), "a profile takes its name from schedulerName"},
		{"clientConnection.kubeconfig", c.ClientConnection.Kubeconfig != "", ownAccount},
		{"clientConnection.contentType", c.ClientConnection.ContentType != "", ownEncoding},
		{"clientConnection.acceptContentTypes", c.ClientConnection.AcceptContentTypes != "", ownEncoding},
		{"healthzBindAddress", c.HealthzBindAddress != "", ownEndpoint},
		{"metricsBindAddress", c.MetricsBindAddress != "", ownEndpoint},
		{"enableProfiling", c.EnableProfiling, noProfiling},
		{"enableContentionProfiling", c.EnableContentionProfiling, noProfiling},
		{"delayCacheUntilActive", c.DelayCacheUntilActive, "standby replicas always keep their caches synced, so that they can take over at once"},
		{"failureDomains", c.FailureDomains != "", "each pod affinity term names its own topologyKey"},
	} {
		if setting.isSet {
			c.note(setting.path, "dropped; %s", setting.now)
		}
	}
	if election := c.LeaderElection; election != nil {
		lock := ""
		if name := cmp.Or(election.ResourceName, election.LockObjectName); name != "" {
			lock = fmt.Sprintf(", including the lock %q", name)
		}
		c.note("leaderElection", "dropped%s; each profile always elects a leader, with a Lease of its own", lock)
	}
}

// tuning leaves out what the original left out, so that a profile's own defaults apply.
func (c *configuration) tuning() v1alpha1.Tuning {
	tuning := v1alpha1.Tuning{Parallelism: c.Parallelism, PodInitialBackoffSeconds: c.PodInitialBackoffSeconds, PodMaxBackoffSeconds: c.PodMaxBackoffSeconds}
	if c.ClientConnection.QPS == 0 || c.ClientConnection.Burst == 0 {
		c.note("clientConnection", "Plimsoll's default rate limits are higher: an unset qps is %d, not 50, and an unset burst is %d, not 100; "+
			"set spec.tuning to keep the old limits", profile.DefaultQPS, profile.DefaultBurst)
	}
	switch qps := float64(c.ClientConnection.QPS); {
	case qps == 0:
	case qps < 0 || qps > math.MaxInt32:
		tuning.QPS = ptr.To[int32](math.MaxInt32)
		c.note("clientConnection.qps", "a profile always has a rate limit, so qps is set to the highest value allowed")
	default:
		tuning.QPS = new(int32(math.Ceil(qps)))
		if float64(*tuning.QPS) != qps {
			c.note("clientConnection.qps", "rounded up to %d", *tuning.QPS)
		}
	}
	if c.ClientConnection.Burst != 0 {
		tuning.Burst = &c.ClientConnection.Burst
	}
	return tuning
}

func hasValue(raw []byte) bool {
	return !slices.Contains([]string{"", "null", "{}"}, string(raw))
}
