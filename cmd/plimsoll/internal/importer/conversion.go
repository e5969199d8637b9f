package importer

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/admission"
	"plimsoll.dev/plimsoll/internal/strictjson"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// conversion turns one profile of a configuration into a SchedulerProfile.
type conversion struct {
	*configuration
	registry *profile.Registry
	source   listedProfile
	// path is what the profile's fields start with, such as "profiles[0].".
	path string
	name string
	// isOnly says that the input has no other profile, so that --name would be for this one.
	isOnly bool
	spec   *v1alpha1.SchedulerProfileSpec
	// spreadFrom is the plugin whose arguments list the default constraints.
	spreadFrom string
	// keepsReplicasApart is true if Plimsoll rendered the original, with the default spreading of a profile that packs.
	keepsReplicasApart bool
}

// at returns the path of one of the profile's fields.
func (c *conversion) at(field string) string {
	return c.path + field
}

func (c *conversion) rename(name string) {
	if name != c.name {
		c.note(c.at("schedulerName"), "renamed from %q; pods choose this scheduler with spec.schedulerName: %s", c.name, name)
	}
	c.name = name
}

func (c *conversion) run(ctx context.Context) {
	errorsBefore := len(c.result.Errors)
	c.spec = (&v1alpha1.SchedulerProfileSpec{
		Plugins:      c.source.Plugins.Plugins,
		PluginConfig: c.source.PluginConfig,
		Tuning:       c.tuning(),
	}).DeepCopy()
	if percentage := ptr.Deref(c.source.PercentageOfNodesToScore, c.PercentageOfNodesToScore); percentage != 0 {
		c.spec.PercentageOfNodesToScore = &percentage
	}
	c.convertExtenders()
	c.convertArguments()
	c.convertOldPoints()
	c.convertOldSettings()
	c.convertOldScorers()
	c.dropIgnoredEntries()
	c.dropZeroWeights()
	c.translateRemovedPlugins()
	c.checkPluginNames()
	if len(c.result.Errors) > errorsBefore {
		return
	}
	c.keepGroupPreemption()

	imported := &v1alpha1.SchedulerProfile{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: c.name},
		Spec:       *c.spec,
	}
	resolve := profile.Options{Registry: c.registry}.Resolve
	resolved, errs := admission.Check(ctx, imported, resolve)
	if len(errs) == 0 {
		if len(resolved.Defaults) > 0 {
			c.keepKubernetesDefaults(resolved)
		}
		c.keepOriginalDefaults(&resolved.Plugins)
		imported.Spec = *c.spec
		resolved, errs = admission.Check(ctx, imported, resolve)
	}
	c.failAll(errs)
	if len(errs) > 0 {
		return
	}
	c.noteNewDefaults(&resolved.Plugins)
	c.result.Warnings[c.name] = resolved.Warnings
	c.result.Profiles = append(c.result.Profiles, imported)
}

func (c *conversion) translateRemovedPlugins() {
	translated, rewrites, errs := profile.Translate(c.spec)
	c.failAll(errs)
	for _, rewrite := range rewrites {
		c.note(c.origin(rewrite.Field), "Kubernetes removed this plugin, so the entry is %s", rewrite.Outcome)
	}
	c.spec = translated
}

func (c *conversion) failAll(errs field.ErrorList) {
	for _, err := range errs {
		problem := admission.Problem(c.object, c.origin(err.Field), err)
		if err.Field == "metadata.name" && c.isOnly {
			problem.Message += "; you can set the name with --name"
		}
		c.result.failed(problem)
	}
}

// entryPath matches a field of an entry in pluginConfig or in a list of plugins.
var entryPath = regexp.MustCompile(`^spec\.(pluginConfig|plugins\.(\w+)\.(enabled|disabled))\[(\d+)\](.*)$`)

// origin returns the field of the original that a field of the spec comes from.
func (c *conversion) origin(path string) string {
	if parts := entryPath.FindStringSubmatch(path); parts != nil {
		list, rest := parts[1], parts[5]
		i, _ := strconv.Atoi(parts[4])
		if plugins := pluginList(&c.spec.Plugins, parts[2], parts[3]); i < len(plugins) {
			return c.entryOrigin(list, plugins[i].Name, i, rest)
		} else if list == "pluginConfig" && i < len(c.spec.PluginConfig) {
			return c.configOrigin(c.spec.PluginConfig[i].Name, rest)
		}
	}
	if rest, found := strings.CutPrefix(path, "spec.topologySpread"); found {
		return c.configOrigin(c.spreadFrom, ".args"+rest)
	}
	switch setting := strings.TrimPrefix(strings.TrimPrefix(path, "spec."), "tuning."); {
	case path == "metadata.name":
		return c.at("schedulerName")
	case path == "spec":
		return strings.TrimSuffix(c.path, ".")
	case setting == "qps", setting == "burst":
		return "clientConnection." + setting
	case strings.HasPrefix(setting, "plugin"), setting == "percentageOfNodesToScore" && c.source.PercentageOfNodesToScore != nil:
		return c.at(setting)
	default:
		return setting
	}
}

// entryOrigin finds a plugin's entry in one of the original's lists, such as "plugins.score.enabled", and appends rest to its path.
// The conversion adds and removes entries, so the one at index i counts only if it has the same name.
func (c *conversion) entryOrigin(list, name string, i int, rest string) string {
	if c.format == formatV1alpha1 {
		list = strings.Replace(list, "preScore", "postFilter", 1)
	}
	isNamed := func(entry *strictjson.Value) bool { return entry.Get("name").Text() == name }
	if original := c.object.Value.Find(c.at(list)).Items; i >= len(original) || !isNamed(original[i]) {
		i = slices.IndexFunc(original, isNamed)
	}
	if i < 0 {
		return c.at(list)
	}
	return fmt.Sprintf("%s[%d]%s", c.at(list), i, rest)
}

func (c *conversion) configOrigin(name, rest string) string {
	return c.entryOrigin("pluginConfig", name, 0, rest)
}

func (c *conversion) pluginOrigin(point, list, name string) string {
	return c.entryOrigin("plugins."+point+"."+list, name, 0, ".name")
}
