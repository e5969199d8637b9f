package profile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/profile/nodepool"
)

// nodesLike makes a node of each description, such as "zone=a !reserved +example.com/fpga":
// labels, NoSchedule taints and extended resources. A taint with "?" is PreferNoSchedule.
func nodesLike(descriptions ...string) []*corev1.Node {
	var nodes []*corev1.Node
	for i, description := range descriptions {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("n", i), Labels: labels.Set{}}}
		node.Status.Allocatable = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourceMemory: resource.MustParse("8Gi")}
		for word := range strings.FieldsSeq(description) {
			switch word[0] {
			case '!':
				node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: word[1:], Effect: corev1.TaintEffectNoSchedule})
			case '?':
				node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: word[1:], Effect: corev1.TaintEffectPreferNoSchedule})
			case '+':
				node.Status.Allocatable[corev1.ResourceName(word[1:])] = resource.MustParse("1")
			default:
				key, value, _ := strings.Cut(word, "=")
				node.Labels[key] = value
			}
		}
		nodes = append(nodes, node)
	}
	return nodes
}

func TestNodeWarnings(t *testing.T) {
	const (
		first = "spec.topologySpread.defaultConstraints[0]"
		pool  = `{name: NodeAffinity, args: {addedAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
			{nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]}}}}`
		inPool = "pluginConfig: [" + pool + "], "
	)
	spread := func(fields string) string {
		return "topologySpread: {defaultConstraints: [{maxSkew: 1, topologyKey: zone, " + fields + "}]}"
	}
	soft, hard := spread("whenUnsatisfiable: ScheduleAnyway"), spread("whenUnsatisfiable: DoNotSchedule")
	hardWith := func(fields string) string { return spread("whenUnsatisfiable: DoNotSchedule, " + fields) }
	scoring := func(name string) string {
		return "{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated, resources: [{name: cpu}, {name: " + name + "}]}}}"
	}
	affinity := func(terms string) string {
		return "pluginConfig: [{name: NodeAffinity, args: {addedAffinity: {" + terms + "}}}]"
	}
	const (
		added    = "spec.pluginConfig[0].args.addedAffinity."
		inBatch  = "{matchExpressions: [{key: zone, operator: Exists}, {key: pool, operator: In, values: [batch]}]}"
		requires = "requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + inBatch + "]}"
		prefers  = `preferredDuringSchedulingIgnoredDuringExecution: [
			{weight: 1, preference: {matchExpressions: [{key: fast, operator: Exists}]}}, {weight: 1, preference: ` + inBatch + "}]"
	)
	loadArgs := func(args string) string {
		return "plugins: {multiPoint: {enabled: [{name: TargetLoadPacking}]}}, pluginConfig: [{name: TargetLoadPacking, args: {" + args + "}}]"
	}
	many := func(n int) []string { return slices.Repeat([]string{""}, n) }

	for name, tc := range map[string]struct {
		spec  string
		nodes []string
		want  string // The start of "reason at field: message", with "…" for any text; empty for no warning.
	}{
		"built-in defaults without zones": {"", []string{"", ""}, ""},
		"no nodes yet":                    {hard + ", percentageOfNodesToScore: 50", nil, ""},
		"every node has the key":          {hard, []string{"zone=a", "zone=b"}, ""},
		"some lack it": {soft, []string{"zone=a", "", ""},
			"TopologyKeyMissing at " + first + `.topologyKey: the label "zone" is missing from 2 of 3 nodes (n1, n2), so PodTopologySpread gives those nodes the lowest score; label those nodes`},
		"all lack it": {soft, many(5), "TopologyKeyMissing…5 of 5 nodes (n0, n1, n2, ...), so this constraint does nothing"},
		"a well-known key beside similar ones": {strings.Replace(soft, "topologyKey: zone", "topologyKey: topology.kubernetes.io/zone", 1),
			[]string{"node-role.kubernetes.io/node=true topology.kubernetes.io/region=a"}, "TopologyKeyMissing…does nothing; label the nodes"},
		"a key that shares only a prefix": {strings.Replace(soft, "topologyKey: zone", "topologyKey: topology.example.com/rack", 1),
			[]string{"topology.example.com/room=a"}, "TopologyKeyMissing…does nothing; label the nodes"},
		"a misspelt key":                    {hardWith("minDomains: 2"), []string{"zones=a"}, `TopologyKeyMissing…keeps pods off those nodes; did you mean "zones"?`},
		"the control plane lacks it":        {soft, []string{"zone=a", "!control-plane"}, ""},
		"a cordoned node lacks it":          {soft, []string{"zone=a", "!node.kubernetes.io/unschedulable"}, "TopologyKeyMissing…1 of 2"},
		"all are reserved and lack it":      {soft, []string{"!gpu", "!control-plane"}, "TopologyKeyMissing…2 of 2"},
		"nodes outside the pool lack it":    {inPool + soft, []string{"pool=x zone=a", ""}, ""},
		"a node of a tainted pool lacks it": {inPool + soft, []string{"pool=x zone=a !pool", "pool=x !pool", ""}, "TopologyKeyMissing…1 of 2"},
		"constraints in pluginConfig": {
			"pluginConfig: [{name: PodTopologySpread, args: {defaultingType: List, defaultConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]}}]",
			many(1), "TopologyKeyMissing at spec.pluginConfig[0].args.defaultConstraints[0].topologyKey"},

		"a pool has nodes": {affinity(requires), []string{"zone=a pool=batch", ""}, ""},
		"a pool's name is wrong": {affinity(requires) + ", " + hard, []string{"zone=a pool=web", "zone=a pool=Batch", ""},
			"NoMatchingNodes at " + added + `requiredDuringSchedulingIgnoredDuringExecution: this node affinity matches none of the 3 nodes (their values of "pool" are Batch, web), so…stay Pending`},
		"a pool's key is wrong":             {affinity(requires), []string{"zone=a pools=batch"}, `NoMatchingNodes…(none has the label "pool"; did you mean "pools"?)`},
		"a pool's nodes are not labelled":   {affinity(requires), []string{"zone=a"}, `NoMatchingNodes…(none has the label "pool"), so`},
		"no node has both labels of a pool": {affinity(requires), []string{"zone=a", "pool=batch"}, "NoMatchingNodes…2 nodes, so"},
		"a pool that is not enforced":       {"plugins: {filter: {disabled: [{name: NodeAffinity}]}}, " + affinity(requires), many(1), ""},
		"a preference for no node": {affinity(prefers), []string{"fast=y zone=a pool=web"},
			"NoMatchingNodes at " + added + "preferredDuringSchedulingIgnoredDuringExecution[1].preference: …are web), so it does not affect scores"},
		"a preference outside the pool":   {affinity(requires + ", " + prefers), []string{"zone=a pool=batch", "fast=y"}, "NoMatchingNodes…[0].preference"},
		"a preference that is not scored": {"plugins: {score: {disabled: [{name: NodeAffinity}]}}, " + affinity(prefers), many(1), ""},

		"minDomains is met": {hardWith("minDomains: 2"), []string{"zone=a", "zone=b"}, ""},
		"minDomains is not": {hardWith("minDomains: 3"), []string{"zone=a", "zone=b", "zone=b"},
			"TooFewDomains at " + first + `.minDomains: this constraint requires 3 domains of "zone", but the cluster has 2…lower minDomains`},
		"minDomains, less an honoured taint": {hardWith("minDomains: 2, nodeTaintsPolicy: Honor"), []string{"zone=a", "zone=b !down"}, "TooFewDomains…the cluster has 1"},
		"a zone is wholly tainted": {hard, []string{"zone=a", "zone=b !down", "zone=b !node.kubernetes.io/not-ready"},
			"TooFewDomains at " + first + `.nodeTaintsPolicy: every node is tainted in 1 of 2 domains of "zone" (b)…set nodeTaintsPolicy: Honor`},
		"and taints are honoured":    {hardWith("nodeTaintsPolicy: Honor"), []string{"zone=a", "zone=b !down"}, ""},
		"and the constraint is soft": {soft, []string{"zone=a", "zone=b !down"}, ""},
		"a zone is partly tainted":   {hard, []string{"zone=a", "zone=b !down", "zone=b"}, ""},
		"a pool's own taint":         {inPool + hard, []string{"pool=x zone=a !pool", "pool=x zone=b !pool", "zone=a"}, ""},
		"a zone outside the pool":    {inPool + hard, []string{"pool=x zone=a", "zone=b"}, "TooFewDomains at " + first + ".topologyKey: addedAffinity…(b)…nodeSelector"},

		"a misspelt resource": {"pluginConfig: [" + scoring("cpus") + "]", many(1),
			`UnknownResource at spec.pluginConfig[0].args.scoringStrategy.resources[1].name: …"cpus"…did you mean "cpu"?`},
		"a resource of one node":             {"pluginConfig: [" + scoring("example.com/fpga") + "]", []string{"", "+example.com/fpga"}, ""},
		"a resource outside the pool":        {"pluginConfig: [" + pool + ", " + scoring("example.com/fpga") + "]", []string{"pool=x", "+example.com/fpga"}, "UnknownResource at spec.pluginConfig[1]…device plugin"},
		"a DeviceClass's resource":           {"pluginConfig: [" + scoring("deviceclass.resource.kubernetes.io/gpu") + "]", many(1), ""},
		"a resource of a scorer that is off": {"plugins: {score: {disabled: [{name: NodeResourcesFit}]}}, pluginConfig: [" + scoring("cpus") + "]", many(1), ""},
		"a resource to balance": {"pluginConfig: [{name: NodeResourcesBalancedAllocation, args: {resources: [{name: cpu}, {name: ram}]}}]", many(1),
			"UnknownResource at spec.pluginConfig[0].args.resources[1].name"},
		"a resource of a built-in plugin": {`plugins: {score: {enabled: [{name: ScarceResourceAvoidance}]}},
			pluginConfig: [{name: ScarceResourceAvoidance, args: {resources: [example.com/fpga, example.com/fgpa]}}]`, []string{"+example.com/fpga"},
			`UnknownResource at spec.pluginConfig[0].args.resources[1]: …did you mean "example.com/fpga"?`},
		"a resource of a removed plugin": {"pluginConfig: [{name: NodeResourcesLeastAllocated, args: {resources: [{name: cpus}]}}]", many(1),
			"UnknownResource at spec.pluginConfig[0].args.resources[0].name"},

		"a maximum without an autoscaler": {loadArgs("maxUtilization: 80"), many(1), ""},
		"a target under an autoscaler":    {loadArgs("targetUtilization: 70") + ", " + soft, []string{"zone=a karpenter.sh/nodepool=a"}, ""},
		"a maximum under Karpenter": {loadArgs("maxUtilization: 80"), []string{"", "karpenter.sh/nodepool=a"},
			"HiddenFromAutoscaler at spec.pluginConfig[0].args.maxUtilization: Karpenter manages…adds no node…may remove a node"},
		"a maximum while Cluster Autoscaler scales down": {loadArgs("maxMemoryUtilization: 80"), []string{"", "?DeletionCandidateOfClusterAutoscaler"},
			"HiddenFromAutoscaler at spec.pluginConfig[0].args.maxMemoryUtilization: Cluster Autoscaler manages"},
		"a hard default under an autoscaler": {hard, []string{"zone=a", "zone=a !ToBeDeletedByClusterAutoscaler"},
			"HiddenFromAutoscaler at " + first + ".whenUnsatisfiable: Cluster Autoscaler…applyAt: Admission"},
		"a hard default that autoscalers see": {strings.Replace(hard, "{", "{applyAt: Admission, ", 1), []string{"zone=a karpenter.sh/nodepool=a"}, ""},
		"an autoscaler outside the pool":      {inPool + hard, []string{"pool=x zone=a", "zone=a karpenter.sh/nodepool=a"}, ""},

		"a percentage of a small cluster": {"percentageOfNodesToScore: 50", many(100), "PercentageHasNoEffect at spec.percentageOfNodesToScore: …checks every node…and this cluster has 100"},
		"a percentage under the minimum":  {"percentageOfNodesToScore: 33", many(300), "PercentageHasNoEffect…33% of 300 nodes…set this field to 34"},
		"a percentage at the minimum":     {"percentageOfNodesToScore: 50", many(200), ""},
		"a percentage of a small pool":    {inPool + "percentageOfNodesToScore: 50", append(many(299), "pool=x"), "PercentageHasNoEffect…stops at 150…matches only 1"},
		"all of a small cluster":          {"percentageOfNodesToScore: 100", many(3), ""},
	} {
		t.Run(name, func(t *testing.T) {
			var spec v1alpha1.SchedulerProfileSpec
			if err := yaml.UnmarshalStrict([]byte("{"+strings.Join(strings.Fields(tc.spec), " ")+"}"), &spec); err != nil {
				t.Fatal(err)
			}
			resolved, errs := Resolve("test", &spec, Options{})
			if len(errs) > 0 {
				t.Fatal(errs)
			}
			nodes := nodesLike(tc.nodes...)
			warnings := resolved.NodeWarnings(nodepool.Cluster{Nodes: nodes})
			expectOneWarningLike(t, tc.want, warnings)

			slices.Reverse(nodes)
			for i := range nodes {
				nodes[i] = nodepool.TrimNode(nodes[i])
			}
			if diff := cmp.Diff(warnings, resolved.NodeWarnings(nodepool.Cluster{Nodes: nodes})); diff != "" {
				t.Errorf("trimmed nodes in another order give other warnings:\n%s", diff)
			}
		})
	}
}

func expectOneWarningLike(t *testing.T, want string, warnings []v1alpha1.Warning) {
	t.Helper()
	if want == "" && len(warnings) == 0 {
		return
	}
	pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*"))
	if want == "" || len(warnings) != 1 || !pattern.MatchString(fmt.Sprintf("%s at %s: %s", warnings[0].Reason, warnings[0].Field, warnings[0].Message)) {
		t.Errorf("got %+v, want %q", warnings, want)
	}
}

func TestTrimNodeIsTheSameAcrossHeartbeats(t *testing.T) {
	before := nodesLike("zone=a !down +example.com/fpga")[0]
	after, now := before.DeepCopy(), metav1.Now()
	after.ResourceVersion, after.Annotations = "2", labels.Set{"seen": "now"}
	after.Spec.Taints[0].TimeAdded = &now
	after.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, LastHeartbeatTime: now}}
	after.Status.Images = []corev1.ContainerImage{{Names: []string{"web"}}}
	after.Status.Allocatable[corev1.ResourceMemory] = resource.MustParse("7Gi")

	if diff := cmp.Diff(nodepool.TrimNode(before), nodepool.TrimNode(nodepool.TrimNode(after))); diff != "" {
		t.Error(diff)
	}
	if after.Spec.Taints[0].TimeAdded == nil {
		t.Error("TrimNode changed its argument")
	}
}
