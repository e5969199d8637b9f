package fastpath_test

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-base/metrics/testutil"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/kubernetes/pkg/scheduler/metrics"

	"plimsoll.dev/plimsoll/scheduler/internal/differential"
	"plimsoll.dev/plimsoll/scheduler/internal/plugins"
	"plimsoll.dev/plimsoll/test/fakeapi"
	"plimsoll.dev/plimsoll/test/fixture"
	"plimsoll.dev/plimsoll/test/randomcluster"
)

// ebs is a driver that in-tree volumes are migrated to.
const ebs = "ebs.csi.aws.com"

func withVolume(source corev1.VolumeSource) fixture.PodOption {
	return func(pod *corev1.Pod) { pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: source}} }
}

// claim puts a bound claim and its volume.
func (h *history) claim(name string, owners ...metav1.OwnerReference) fixture.PodOption {
	h.Put(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: ebs, VolumeHandle: name}},
	}})
	h.Put(&corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, Annotations: map[string]string{volume.AnnBindCompleted: "yes"}, OwnerReferences: owners},
		Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: name},
	})
	return withVolume(corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}})
}

// Each node may have one volume. The plugin must be called for the node that has it, and need not be for the other.
func TestVolumeLimitsAreCheckedOnlyWhereTheyMayBeReached(t *testing.T) {
	for name, fill := range map[string]func(*history){
		"a claim": func(h *history) { h.Bind(h.pending(h.claim("old")), "full") },
		"an attachment": func(h *history) {
			h.claim("old")
			h.Put(&storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{Name: "old"}, Spec: storagev1.VolumeAttachmentSpec{
				Attacher: ebs, NodeName: "full", Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new("old")},
			}})
		},
		"an ephemeral volume": func(h *history) {
			pod := h.pending(withVolume(corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{}}))
			h.claim(pod.Name+"-data", *metav1.NewControllerRef(pod, corev1.SchemeGroupVersion.WithKind("Pod")))
			h.Bind(pod, "full")
		},
		"an in-tree volume": func(h *history) {
			h.Bind(h.pending(withVolume(corev1.VolumeSource{AWSElasticBlockStore: &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: "vol-1"}})), "full")
		},
		"no driver": func(h *history) {
			h.Put(&storagev1.CSIDriver{ObjectMeta: metav1.ObjectMeta{Name: ebs}, Spec: storagev1.CSIDriverSpec{PreventPodSchedulingIfMissing: new(true)}})
			h.Put(&storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: "full"}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := resolve(t, `tuning: {parallelism: 1}`)
			fakeapi.InBubble(t, func(ctx context.Context, t *testing.T) {
				h := &history{randomcluster.New(t, rand.New(rand.NewPCG(0, 0))), t}
				upstream, fast := differential.Start(ctx, t, h.History, c, plugins.BuiltIn, false), differential.Start(ctx, t, h.History, c, plugins.BuiltIn, true)
				for _, node := range []string{"full", "empty"} {
					h.Put(fixture.Node(node))
					h.Put(&storagev1.CSINode{
						ObjectMeta: metav1.ObjectMeta{Name: node, Annotations: map[string]string{corev1.MigratedPluginsAnnotationKey: "kubernetes.io/aws-ebs"}},
						Spec:       storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{Name: ebs, Allocatable: &storagev1.VolumeNodeResources{Count: new(int32(1))}}}},
					})
				}
				fill(h)
				calls := func() float64 {
					value, err := testutil.GetCounterMetricValue(metrics.PluginEvaluationTotal.WithLabelValues(names.NodeVolumeLimits, metrics.Filter, profileName))
					must(t, err)
					return value
				}

				pod := h.pending(h.claim("new"))
				want, before := upstream.Try(ctx, pod), calls()
				if diff := differential.Diff(want, fast.Try(ctx, pod), true); diff != "" || !strings.Contains(want.FilterResults["full"], names.NodeVolumeLimits) {
					t.Errorf("upstream's results are %v, want the full node rejected; differences (-upstream +fast):\n%s", want.FilterResults, diff)
				}
				if got := calls() - before; got != 1 {
					t.Errorf("the plugin was called %v times, want once", got)
				}
			})
		})
	}
}
