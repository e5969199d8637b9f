package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"plimsoll.dev/plimsoll/test/scrape"
)

var _ = Describe("In kube-scheduler's place, plimsoll scheduler", func() {
	run := func(ctx context.Context, args ...string) string {
		GinkgoHelper()
		output, err := exec.CommandContext(ctx, local.Program("plimsoll"), args...).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", output)
		return string(output)
	}

	It("takes the usual flags, with or without a configuration file", func(ctx context.Context) {
		Expect(run(ctx, "scheduler", "--version")).To(MatchRegexp(`kube-scheduler 1\.\d+`))

		dir := GinkgoT().TempDir()
		given, written := filepath.Join(dir, "given.yaml"), filepath.Join(dir, "written.yaml")
		flags := []string{"scheduler", "--kubeconfig", local.Kubeconfig, "--secure-port=0", "--write-config-to", written}
		Expect(run(ctx, append(flags, "--logging-format=json", "--feature-gates=GenericWorkload=true")...)).To(ContainSubstring(`"msg":"Wrote configuration"`))
		Expect(os.ReadFile(written)).To(ContainSubstring("GangScheduling"))

		Expect(os.WriteFile(given, []byte(run(ctx, "render", "-f", filepath.Join(local.Root, "config", "samples", "zone-spread.yaml"))), 0o600)).To(Succeed())
		GinkgoT().Setenv("TMPDIR", filepath.Join(dir, "missing")) // As in the image.
		run(ctx, append(flags, "--config", given, "--kube-api-qps=7", "--leader-elect=false")...)
		Expect(os.ReadFile(written)).To(SatisfyAll(
			ContainSubstring("name: PlimsollSpreadDefaults"), ContainSubstring("maxSkew"), ContainSubstring("kubeconfig: "+local.Kubeconfig),
			ContainSubstring("qps: 500"), ContainSubstring("leaderElect: false")))
	})

	It("asks which one is meant when $KUBECONFIG lists several files", func(ctx context.Context) {
		GinkgoT().Setenv("KUBECONFIG", local.Kubeconfig+string(filepath.ListSeparator)+local.Kubeconfig)
		output, err := exec.CommandContext(ctx, local.Program("plimsoll"), "scheduler", "--secure-port=0").CombinedOutput()
		Expect(err).To(MatchError("exit status 1"))
		Expect(string(output)).To(MatchRegexp(`\$KUBECONFIG lists several files .* name it with --kubeconfig`))
	})

	// The binary also links controller-runtime, which competes for client-go's metrics hooks.
	It("serves the metrics that kube-scheduler does", func(ctx context.Context) {
		upstream := metricNames(ctx, local.Program("kube-scheduler"))
		ours := metricNames(ctx, local.Program("plimsoll"), "scheduler")
		Eventually(ctx, upstream).Should(ContainElements("leader_election_master_status", "rest_client_requests_total", "workqueue_depth"))
		want, err := upstream()
		Expect(err).NotTo(HaveOccurred())
		Eventually(ctx, func() ([]string, error) {
			got, err := ours()
			// Only Kubernetes' own release build stamps a version; v0.0.0 would set off version-skew alerts.
			return sets.List(sets.New(want...).Delete("kubernetes_build_info").Delete(got...)), err
		}).Should(BeEmpty())
	})
})

var metricType = regexp.MustCompile(`(?m)^# TYPE (\S+)`)

// metricNames runs a scheduler, without a configuration file, until the spec ends, and returns a function that lists its metrics.
func metricNames(ctx context.Context, program string, args ...string) func() ([]string, error) {
	GinkgoHelper()
	const host = "127.0.0.1"
	free, err := new(net.ListenConfig).Listen(ctx, "tcp", host+":0")
	Expect(err).NotTo(HaveOccurred())
	port := free.Addr().(*net.TCPAddr).Port
	Expect(free.Close()).To(Succeed())

	cmd := exec.CommandContext(ctx, program, append(args, "--kubeconfig", local.Kubeconfig,
		"--leader-elect-resource-namespace", newNamespace(ctx),
		"--bind-address", host, fmt.Sprint("--secure-port=", port), "--authorization-always-allow-paths=/metrics")...)
	cmd.Stderr = GinkgoWriter
	Expect(cmd.Start()).To(Succeed())
	DeferCleanup(func() { _ = cmd.Wait() }) // The spec's context has killed it.
	return func() (names []string, err error) {
		page, err := scrape.Pod(ctx, &corev1.Pod{Status: corev1.PodStatus{PodIP: host}}, port, "")
		for _, match := range metricType.FindAllStringSubmatch(string(page), -1) {
			names = append(names, match[1])
		}
		return names, err
	}
}
