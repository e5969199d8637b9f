package install

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/fluxcd/pkg/ssa"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster"
)

func fluxSpecs() {
	var (
		flux         *ssa.ResourceManager
		installation []*unstructured.Unstructured
		profile      *unstructured.Unstructured
		// history has every version of the profile, from the first.
		history chan *unstructured.Unstructured
	)
	applyOptions := ssa.DefaultApplyOptions()
	applyOptions.WaitInterval = 100 * time.Millisecond
	waitOptions := ssa.WaitOptions{Interval: 100 * time.Millisecond, Timeout: 90 * time.Second, FailFast: true}
	applyAndWait := func(ctx context.Context, objects ...*unstructured.Unstructured) ([]ssa.ChangeSetEntry, error) {
		changes, err := flux.ApplyAllStaged(ctx, objects, applyOptions)
		if err != nil {
			return nil, err
		}
		return changes.Entries, flux.WaitForSetWithContext(ctx, changes.ToObjMetadataSet(), waitOptions)
	}
	unchanged := HaveEach(HaveField("Action", ssa.UnchangedAction))

	BeforeAll(func(ctx context.Context) {
		flux = ssa.NewResourceManager(local.Client, polling.NewStatusPoller(local.Client, local.Client.RESTMapper(), polling.Options{}),
			ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})
		var err error
		installation, err = rendered("bin/kubectl", "kustomize", "config/default")
		Expect(err).NotTo(HaveOccurred())
		Expect(applyAndWait(ctx, installation...)).Error().NotTo(HaveOccurred())
		profile, err = readYAML[*unstructured.Unstructured](sampleFile)
		Expect(err).NotTo(HaveOccurred())
		history = watchProfile(sample)
	})
	AfterAll(func(ctx context.Context) { clearInstallation(ctx, cluster.Namespace) })

	// expectStatuses reads versions of the profile until Flux reports the last wanted status. Argo CD must agree with Flux on each version.
	expectStatuses := func(ctx context.Context, want ...status.Status) (last health) {
		GinkgoHelper()
		var got []status.Status
		for !slices.Contains(got, want[len(want)-1]) {
			var version *unstructured.Unstructured
			Eventually(ctx, history).Should(Receive(&version))
			result, err := status.Compute(version)
			Expect(err).NotTo(HaveOccurred())
			last = argoHealth(version)
			Expect(last.status).To(Equal(argoStatus[result.Status]), "%v", version.Object["status"])
			// Versions of the generation before may still be on their way.
			if len(got) > 0 || result.Status == want[0] {
				got = slices.Compact(append(got, result.Status))
			}
		}
		Expect(got).To(Equal(want))
		return last
	}

	It("takes a profile from in progress to current, as Argo CD's health check does", func(ctx context.Context) {
		Expect(applyAndWait(ctx, profile)).To(ConsistOf(HaveField("Action", ssa.CreatedAction)))
		Expect(kubectl("get", "schedulerprofile", sample)).To(MatchRegexp(`True +2/2`))
		Expect(expectStatuses(ctx, status.InProgressStatus, status.CurrentStatus).message).To(HavePrefix("scheduling with revision"))
	})

	It("has the default scheduler's API priority", func(ctx context.Context) { expectUpstreamPriorities(ctx, cluster.Namespace) })

	It("shows no drift in the profile, or in what the operator has written to its own objects", func(ctx context.Context) {
		Expect(applyAndWait(ctx, append(installation, profile)...)).To(unchanged)
	})

	It("shows no drift in any sample", func(ctx context.Context) {
		files, err := filepath.Glob(filepath.Join(local.Root, "config", "samples", "*.yaml"))
		Expect(files, err).NotTo(BeEmpty())
		for _, file := range files {
			want, err := readYAML[*unstructured.Unstructured](file)
			Expect(err).NotTo(HaveOccurred())
			stored := want.DeepCopy()
			Expect(local.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(stored), client.FieldOwner("kustomize-controller"), client.DryRunAll)).To(Succeed())
			Expect(stored.Object["spec"]).To(BeComparableTo(want.Object["spec"]), file)
		}
	})

	It("fails an invalid profile at once, with the webhook or without", func(ctx context.Context) {
		invalid := profile.DeepCopy()
		var err error
		invalid.Object["spec"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&invalidProfile().Spec)
		Expect(err).NotTo(HaveOccurred())
		Expect(applyAndWait(ctx, invalid)).Error().To(MatchError(ContainSubstring(`did you mean "ImageLocality"`)))

		kubectl("delete", "validatingwebhookconfiguration", "plimsoll-webhook")
		Eventually(ctx, func() error {
			_, err := applyAndWait(ctx, invalid)
			return err
		}).Should(MatchError(ContainSubstring("failed early due to stalled resources: [SchedulerProfile/bin-packing status: 'Failed'")))
		Expect(expectStatuses(ctx, status.InProgressStatus, status.FailedStatus).message).To(
			And(HavePrefix(v1alpha1.ReasonInvalidSpec), ContainSubstring(`did you mean "ImageLocality"`)))
	})
}

func watchProfile(name string) chan *unstructured.Unstructured {
	GinkgoHelper()
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.Kind + "List"))
	watch, err := local.Client.Watch(context.Background(), &list, client.MatchingFields{"metadata.name": name})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(watch.Stop)
	versions := make(chan *unstructured.Unstructured, 1000)
	go func() {
		for event := range watch.ResultChan() {
			if version, ok := event.Object.(*unstructured.Unstructured); ok {
				versions <- version
			}
		}
	}()
	return versions
}
