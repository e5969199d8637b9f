package e2e

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

var _ = Describe("The command line", func() {
	// asPlugin runs plimsoll through kubectl, which finds it on the PATH.
	asPlugin := func(stdin string, args ...string) (string, error) {
		folder := GinkgoT().TempDir()
		Expect(os.Symlink(local.Program("plimsoll"), filepath.Join(folder, "kubectl-plimsoll"))).To(Succeed())
		cmd := exec.Command(local.Program("kubectl"), append([]string{"plimsoll"}, args...)...)
		cmd.Env, cmd.Stdin = []string{"PATH=" + folder, "KUBECONFIG=" + local.Kubeconfig}, strings.NewReader(stdin)
		output, err := cmd.CombinedOutput()
		return string(output), err
	}

	It("explains a profile by its name as it explains its file", func(ctx context.Context) {
		running := applyProfile(ctx, "explained", v1alpha1.SchedulerProfileSpec{
			Plugins:    v1alpha1.Plugins{Score: v1alpha1.PluginSet{Enabled: []v1alpha1.Plugin{{Name: "NodeResourcesMostAllocated"}}}},
			Deployment: v1alpha1.Deployment{Replicas: new(int32(1))},
		})
		saved := kubectl("get", "schedulerprofiles", "explained", "--output=yaml", "--show-managed-fields")
		for _, source := range [][]string{{"explained"}, {"-f", "-", "--kube-version", running.Status.KubeVersion}} {
			output, err := asPlugin(saved, append([]string{"explain", "-o", "json"}, source...)...)
			Expect(err).NotTo(HaveOccurred(), output)
			var explained v1alpha1.SchedulerProfileStatus
			Expect(json.Unmarshal([]byte(output), &explained)).To(Succeed())
			Expect(explained.EffectivePlugins).To(Equal(running.Status.EffectivePlugins))
			Expect(explained.Defaults).To(And(Not(BeEmpty()), Equal(running.Status.Defaults)))
			Expect(explained.Revision).To(Equal(running.Status.Revision))
		}
		Expect(asPlugin("", "explain", "explained")).To(MatchRegexp(`\(ImageLocality\) +removed`))
		Expect(asPlugin("", "__complete", "explain", "")).To(ContainSubstring("explained\n"))

		output, err := asPlugin("", "explain", "absent")
		Expect(err).To(MatchError("exit status 1"))
		Expect(output).To(ContainSubstring(`no profile "absent" in this cluster`))
	})

	DescribeTable("accepts and refuses what the API server does", func(body, fault string) {
		manifest := "apiVersion: plimsoll.dev/v1alpha1\nkind: SchedulerProfile\nmetadata: {name: judged, namespace: from-kustomize}\n" + body
		apply := local.KubectlCommand("apply", "--dry-run=server", "--filename", "-")
		apply.Stdin = strings.NewReader(manifest)
		theirs, theirErr := apply.CombinedOutput()
		ours, ourErr := asPlugin(manifest, "validate", "-f", "-")
		if fault == "" {
			Expect(theirErr).NotTo(HaveOccurred(), "%s", theirs)
			Expect(ourErr).NotTo(HaveOccurred(), ours)
			return
		}
		Expect([]error{theirErr, ourErr}).To(HaveEach(MatchError("exit status 1")))
		Expect([]string{string(theirs), ours}).To(HaveEach(ContainSubstring(fault)))
	},
		Entry("empty values", "spec:\n  plugins:\n  tuning: {qps: null}", ""),
		Entry("anchors and merges", "spec: {plugins: {score: {enabled: [&a {name: NodeAffinity, weight: 2}, {<<: *a, name: ImageLocality}]}}}", ""),
		Entry("YAML 1.1's booleans", "spec: {extenders: [{urlPrefix: 'https://extender.example', filterVerb: f, ignorable: yes}]}", ""),
		Entry("a boolean for text", "spec: {deployment: {nodeSelector: {gpu: no}}}", "gpu"),
		Entry("a fraction for a quantity", "spec: {deployment: {resources: {limits: {cpu: 1.5}}}}", "limits.cpu"),
		Entry("a key in the wrong case", "spec: {Tuning: {qps: 1}}", "spec.Tuning"),
		Entry("the schema's limits", "spec: {deployment: {replicas: 17}}", "less than or equal to 16"),
		Entry("a required list", "spec: {topologySpread: {}}", "defaultConstraints"),
		Entry("a CEL rule", "spec: {tuning: {podInitialBackoffSeconds: 11}}", "podMaxBackoffSeconds"),
		Entry("the webhook's checks", "spec: {plugins: {score: {disabled: [{name: ImageLocalty}]}}}", `did you mean "ImageLocality"?`),
	)
})
