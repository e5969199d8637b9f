package neighbours

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/internal/version"
	"plimsoll.dev/plimsoll/test/cluster"
)

// The Kustomizations of config/gitops/flux.
const (
	fluxOperator = "plimsoll"
	fluxProfiles = "scheduler-profiles"
)

var _ = Describe("Flux's kustomize-controller", Ordered, Label("flux"), func() {
	var repository *fluxRepository
	BeforeAll(func(ctx context.Context) { repository = startFlux(ctx) })

	It("installs the operator and then a profile, and is Ready only once the profile is", func(ctx context.Context) {
		applyFluxExample("path: ./config/default", "path: ./config/default\n  components: ["+strings.Join(gitOpsComponents(), ", ")+"]")
		repository.commitConfig("config")

		awaitFlux(ctx, fluxProfiles, repository.commitProfile(validProfile), "ReconciliationSucceeded")
		Expect(local.MustKubectl("get", "schedulerprofile", gitOpsProfile)).To(MatchRegexp(`True +2/2`))
		expectGuardedScheduling(ctx)
	})

	It("reports an invalid edit with the webhook's message, and the last revision keeps scheduling", func(ctx context.Context) {
		Expect(awaitFlux(ctx, fluxProfiles, repository.commitProfile(misspeltProfile), "ReconciliationFailed")).To(And(ContainSubstring("dry-run failed"), ContainSubstring(misspelling)))
		expectGuardedScheduling(ctx)
		awaitFlux(ctx, fluxProfiles, repository.commitProfile(validProfile), "ReconciliationSucceeded")
	})

	It("reports an invalid edit that the webhook has missed, without waiting for its timeout", func(ctx context.Context) {
		turnOffWebhook()
		Expect(awaitFlux(ctx, fluxProfiles, repository.commitProfile(misspeltProfile), "HealthCheckFailed")).To(ContainSubstring("failed early due to stalled resources: [SchedulerProfile/from-git"))
		expectGuardedScheduling(ctx)
		awaitFlux(ctx, fluxProfiles, repository.commitProfile(validProfile), "ReconciliationSucceeded")
	})

	It("finds no drift but an edit by hand", expectNoDriftInFlux)

	It("prunes the profile, and does not bring back the guard that the operator then removes", func(ctx context.Context) {
		Expect(os.Remove(filepath.Join(repository.dir, fluxProfiles, "profile.yaml"))).To(Succeed())
		awaitFlux(ctx, fluxProfiles, repository.publish("flux-system"), "ReconciliationSucceeded")
		deployments := func() string {
			return local.MustKubectl("get", "deployments", "--namespace", cluster.Namespace, "--output=name")
		}
		Eventually(ctx, deployments).Should(Equal("deployment.apps/plimsoll-operator\n"))
		reconcile(ctx, fluxOperator)
		Expect(deployments()).To(Equal("deployment.apps/plimsoll-operator\n"))
	})
})

// The release had the guard's objects in its manifests. Now the operator makes objects of the same names.
var _ = DescribeTable("Flux's kustomize-controller upgrades the release and its guard", Label("flux"), func(ctx context.Context, prune string) {
	repository := startFlux(ctx, "bin/released/plimsoll")
	withGuard := "  components: [../components/binding-guard]\n  " + prune
	applyFluxExample("  prune: false", withGuard, "newTag: v"+version.Release(), "newTag: released")
	repository.commitConfig("bin/released/config")
	awaitFlux(ctx, fluxProfiles, repository.commitProfile(validProfile), "ReconciliationSucceeded")
	expectGuardedScheduling(ctx)

	// The image and the manifests must change together.
	flux("patch", "kustomization", fluxOperator, "--type=merge", "--patch", `{"spec": {"suspend": true}}`)
	revision := repository.commitConfig("config")
	applyFluxExample("  prune: false", withGuard+"\n  suspend: false")
	awaitFlux(ctx, fluxOperator, revision, "ReconciliationSucceeded")
	Eventually(ctx, local.ListPods).WithArguments(cluster.Namespace).Should(And(HaveLen(5), HaveEach(And(
		HaveField("Spec.Containers", ConsistOf(HaveField("Image", Not(Equal(releasedImage))))),
		HaveField("Status.ContainerStatuses", ConsistOf(HaveField("Ready", true)))))))
	Eventually(ctx, local.CheckGuard).Should(Succeed())
	expectGuardedScheduling(ctx)
	expectNoDriftInFlux(ctx)
},
	Entry("without pruning", "prune: false"),
	Entry("with pruning", "prune: true"))

// fluxRepository is a folder with config/ and a folder for profiles. It reaches Flux as an ExternalArtifact,
// which is Flux's API for sources that its source-controller does not fetch.
type fluxRepository struct {
	dir, archives, url string
	commits            int
}

// startFlux starts an empty cluster with the controller, which listens on no port, and returns an empty repository.
func startFlux(ctx context.Context, targets ...string) *fluxRepository {
	GinkgoHelper()
	startEmptyCluster(ctx, append(targets, "bin/flux-crds.yaml")...)
	local.MustKubectl("apply", "--server-side", "--filename=bin/flux-crds.yaml")
	local.MustKubectl("wait", "crds", "--all", "--for=condition=Established")
	local.MustKubectl("create", "namespace", "flux-system")
	startProgram(ctx, "kustomize-controller", nil, "--metrics-addr=0", "--health-addr=0", "--log-level=error",
		"--no-remote-bases", "--feature-gates=ExternalArtifact=true", "--requeue-dependency=1s")

	r := &fluxRepository{dir: GinkgoT().TempDir(), archives: GinkgoT().TempDir()}
	Expect(os.Mkdir(filepath.Join(r.dir, fluxProfiles), 0o700)).To(Succeed())
	server := httptest.NewServer(http.FileServer(http.Dir(r.archives)))
	DeferCleanup(server.Close)
	r.url = server.URL
	return r
}

// commitConfig replaces config/ with a folder of this repository.
func (r *fluxRepository) commitConfig(folder string) (revision string) {
	GinkgoHelper()
	config := filepath.Join(r.dir, "config")
	Expect(errors.Join(os.RemoveAll(config), os.CopyFS(config, os.DirFS(filepath.Join(local.Root, folder))))).To(Succeed())
	return r.publish("plimsoll")
}

func (r *fluxRepository) commitProfile(profile string) (revision string) {
	GinkgoHelper()
	Expect(os.WriteFile(filepath.Join(r.dir, fluxProfiles, "profile.yaml"), []byte(profile), 0o600)).To(Succeed())
	return r.publish("flux-system")
}

// publish makes the folder's content the next revision of a source.
func (r *fluxRepository) publish(source string) (revision string) {
	GinkgoHelper()
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	files := tar.NewWriter(compressed)
	Expect(errors.Join(files.AddFS(os.DirFS(r.dir)), files.Close(), compressed.Close())).To(Succeed())
	r.commits++
	revision = fmt.Sprint("commit-", r.commits)
	Expect(os.WriteFile(filepath.Join(r.archives, revision), archive.Bytes(), 0o600)).To(Succeed())

	applyToFlux("{apiVersion: source.toolkit.fluxcd.io/v1, kind: ExternalArtifact, metadata: {name: " + source + "}, spec: {}}")
	flux("patch", "externalartifact", source, "--subresource=status", "--type=merge", "--patch", fmt.Sprintf(
		`{"status": {"artifact": {"revision": %[1]q, "path": %[1]q, "url": "%[2]s/%[1]s", "digest": "sha256:%[3]x", "lastUpdateTime": %[4]q}}}`,
		revision, r.url, sha256.Sum256(archive.Bytes()), time.Now().Format(time.RFC3339)))
	return revision
}

// flux runs kubectl in Flux's namespace.
func flux(args ...string) string {
	GinkgoHelper()
	return local.MustKubectl(append(args, "--namespace=flux-system")...)
}

// applyFluxExample applies the manual's example, with pairs of old and new text replaced.
func applyFluxExample(replacements ...string) {
	GinkgoHelper()
	example, err := os.ReadFile(filepath.Join(local.Root, "config", "gitops", "flux", "kustomizations.yaml"))
	Expect(err).NotTo(HaveOccurred())
	for pair := range slices.Chunk(replacements, 2) {
		Expect(example).To(ContainSubstring(pair[0]))
	}
	applyToFlux(strings.NewReplacer(append(replacements, "{kind: GitRepository", "{kind: ExternalArtifact")...).Replace(string(example)))
}

func applyToFlux(manifests string) {
	GinkgoHelper()
	file := filepath.Join(GinkgoT().TempDir(), "manifests.yaml")
	Expect(os.WriteFile(file, []byte("---\n"+manifests), 0o600)).To(Succeed())
	flux("apply", "--validate=strict", "--filename", file)
}

type kustomizationStatus struct {
	LastAttemptedRevision  string
	LastHandledReconcileAt string
	Conditions             []metav1.Condition
}

func statusOfKustomization(name string) (status kustomizationStatus, _ error) {
	err := json.Unmarshal([]byte(flux("get", "kustomization", name, "--output=jsonpath={.status}")), &status)
	return status, err
}

// awaitFlux waits until a Kustomization's Ready condition has a reason for a revision, and returns the message.
func awaitFlux(ctx context.Context, name, revision, reason string) (message string) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		status, err := statusOfKustomization(name)
		g.Expect(status, err).To(HaveField("LastAttemptedRevision", revision))
		ready := meta.FindStatusCondition(status.Conditions, "Ready")
		g.Expect(ready).To(HaveField("Reason", reason), "%+v", ready)
		message = ready.Message
	}).WithPolling(500 * time.Millisecond).WithTimeout(3 * time.Minute).Should(Succeed())
	GinkgoWriter.Printf("%s at %s: %s: %s\n", name, revision, reason, message)
	return message
}

// reconcile does what "flux reconcile kustomization" does.
func reconcile(ctx context.Context, name string) {
	GinkgoHelper()
	request := time.Now().Format(time.RFC3339Nano)
	flux("annotate", "--overwrite", "kustomization", name, "reconcile.fluxcd.io/requestedAt="+request)
	Eventually(ctx, statusOfKustomization).WithArguments(name).WithPolling(500 * time.Millisecond).Should(And(
		HaveField("LastHandledReconcileAt", request),
		HaveField("Conditions", ContainElement(And(HaveField("Type", "Ready"), HaveField("Status", metav1.ConditionTrue))))))
}

func expectNoDriftInFlux(ctx context.Context) {
	GinkgoHelper()
	flux("delete", "events", "--all")
	reconcile(ctx, fluxOperator)
	reconcile(ctx, fluxProfiles)

	// Events arrive in order, so the one for this edit follows any for the runs above.
	local.MustKubectl("patch", "priorityclass", "plimsoll", "--type=merge", "--patch", `{"description": "by hand"}`)
	reconcile(ctx, fluxOperator)
	Eventually(ctx, fluxChanges).Should(ConsistOf("PriorityClass/plimsoll configured"))
}

// fluxChanges returns the changes to objects that Flux's events report.
func fluxChanges() (changes []string) {
	for line := range strings.Lines(flux("get", "events", `--output=jsonpath={range .items[*]}{.message}{"\n"}{end}`)) {
		if words := strings.Fields(line); len(words) == 2 && strings.Contains(words[0], "/") {
			changes = append(changes, strings.TrimSpace(line))
		}
	}
	return changes
}
