package neighbours

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("Argo CD's engine", Ordered, Label("argocd"), func() {
	var operator argoApplication
	awaitStatus := func(ctx context.Context, app argoApplication) AsyncAssertion {
		return Eventually(ctx, app.status).WithPolling(time.Second)
	}
	healthy := ConsistOf(HavePrefix("SchedulerProfile/from-git Synced Healthy scheduling with revision"))
	synced := HaveEach(MatchRegexp(`^\S+ Synced( Healthy.*)?$`))

	BeforeAll(func(ctx context.Context) {
		startEmptyCluster(ctx, "bin/argocd-engine")
		repository := GinkgoT().TempDir()
		overlay := filepath.Join(repository, "overlay")
		Expect(os.CopyFS(repository, os.DirFS(filepath.Join(local.Root, "config")))).To(Succeed())
		Expect(os.Mkdir(overlay, 0o700)).To(Succeed())
		kustomization := "resources: [../default]\ncomponents: [" + strings.Join(gitOpsComponents(), ", ") + "]"
		Expect(os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), []byte(kustomization), 0o600)).To(Succeed())
		operator = argoApplication(local.MustKubectl("kustomize", overlay))
	})

	It("installs the operator and a profile, which is Progressing and then Healthy", func(ctx context.Context) {
		Expect(operator.sync(ctx)).To(Succeed())
		awaitStatus(ctx, operator).Should(synced)

		By("keeping the schedulers from starting at first")
		local.MustKubectl("cordon", "--selector=plimsoll.dev/local-system")
		Expect(argoApplication(validProfile).sync(ctx)).To(Succeed())
		awaitStatus(ctx, validProfile).Should(ConsistOf(HavePrefix("SchedulerProfile/from-git Synced Progressing")))
		local.MustKubectl("uncordon", "--selector=plimsoll.dev/local-system")
		awaitStatus(ctx, validProfile).Should(healthy)
		expectGuardedScheduling(ctx)
	})

	It("fails to sync an invalid edit, with the webhook's message", func(ctx context.Context) {
		Expect(argoApplication(misspeltProfile).sync(ctx)).To(MatchError(And(ContainSubstring("SyncFailed"), ContainSubstring(misspelling))))
		Expect(argoApplication(misspeltProfile).status(ctx)).Error().To(MatchError(ContainSubstring(misspelling)))
		Expect(argoApplication(validProfile).status(ctx)).To(healthy)
	})

	It("shows an invalid edit that the webhook has missed as Degraded, and the last revision keeps scheduling", func(ctx context.Context) {
		turnOffWebhook()
		Eventually(ctx, argoApplication(misspeltProfile).sync).Should(Succeed())
		awaitStatus(ctx, misspeltProfile).Should(ConsistOf(And(HavePrefix("SchedulerProfile/from-git Synced Degraded InvalidSpec"), ContainSubstring(misspelling))))
		expectGuardedScheduling(ctx)
		Expect(argoApplication(validProfile).sync(ctx)).To(Succeed())
		awaitStatus(ctx, validProfile).Should(healthy)
	})

	It("finds no drift but an edit by hand", func(ctx context.Context) {
		Expect(operator.status(ctx)).To(synced)
		local.MustKubectl("patch", "priorityclass", "plimsoll", "--type=merge", "--patch", `{"description": "by hand"}`)
		Expect(operator.status(ctx)).To(ContainElement("PriorityClass/plimsoll OutOfSync"))
	})
})

// argoApplication is the manifests that Argo CD has rendered from a repository.
type argoApplication string

func (a argoApplication) sync(ctx context.Context) error {
	_, err := a.runEngine(ctx, "sync")
	return err
}

// status returns a line for each object.
func (a argoApplication) status(ctx context.Context) ([]string, error) {
	output, err := a.runEngine(ctx, "status", filepath.Join(local.Root, "config", "gitops", "argocd", "health", "health.lua"))
	if err != nil {
		return nil, err
	}
	return strings.Split(strings.TrimSpace(output), "\n"), nil
}

func (a argoApplication) runEngine(ctx context.Context, args ...string) (string, error) {
	var diagnostics bytes.Buffer
	cmd := exec.CommandContext(ctx, local.Program("argocd-engine"), args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(string(a)), &diagnostics
	cmd.Env = []string{"KUBECONFIG=" + local.Kubeconfig, "HOME=" + GinkgoT().TempDir()} // The engine caches discovery there.
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, &diagnostics)
	}
	return string(output), nil
}
