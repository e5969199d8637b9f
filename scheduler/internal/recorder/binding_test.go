package recorder_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	clienttesting "k8s.io/client-go/testing"
	featuregatetesting "k8s.io/component-base/featuregate/testing"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"

	"plimsoll.dev/plimsoll/internal/placement"
	"plimsoll.dev/plimsoll/scheduler/profile"
	"plimsoll.dev/plimsoll/test/fixture"
)

func annotated(key, value string) fixture.PodOption {
	return func(p *corev1.Pod) { metav1.SetMetaDataAnnotation(&p.ObjectMeta, key, value) }
}

var forged = annotated(placement.Annotation, `{"podUID":"uid-new","profile":"ours","method":"OnlyFeasible","nodes":{"total":1,"examined":1,"feasible":1},"node":"half"}`)

func start(t *testing.T, spec string) *rig {
	t.Helper()
	return startRig(t.Context(), t, profile.BuiltInRegistry(), true, spec, unevenNodes()...)
}

func TestARetriedPodGetsTheRecordOfItsLastAttempt(t *testing.T) {
	onBothPaths(t, func(t *testing.T, start starter) {
		r := start(packing, unevenNodes()...)
		r.refusals <- errors.New("another scheduler was faster")
		r.queue(pod("new", "1"))
		r.sched.ScheduleOne(r.sched.Ctx)
		expect(t, r.recordIn(r.nextBinding()), halfBeatsQuarter)

		must(t, r.sched.Cache.AddPod(klog.FromContext(r.sched.Ctx), pod("winner", "2", fixture.OnNode("half"))))
		r.sched.ScheduleOne(r.sched.Ctx)
		expect(t, r.recordIn(r.nextBinding()), placement.Record{Method: placement.Scored, Nodes: counts(4, 4, 2), Node: "quarter", RunnerUp: "empty",
			Scores: scores{"NodeResourcesFit": {100, 50}, "TaintToleration": {300, 300}}})
	})
}

func TestAnAsynchronousBindingCarriesTheRecord(t *testing.T) {
	featuregatetesting.SetFeatureGateDuringTest(t, utilfeature.DefaultFeatureGate, features.SchedulerAsyncAPICalls, true)
	r := start(t, packing)
	r.sched.APIDispatcher.Run(klog.FromContext(r.sched.Ctx))
	defer r.sched.APIDispatcher.Close()
	expect(t, r.recordIn(r.bind(pod("new", "1"))), halfBeatsQuarter)
}

func TestTheBindingReplacesAForgedRecord(t *testing.T) {
	r := start(t, packing)
	expect(t, r.recordIn(r.bind(pod("new", "1", forged))), halfBeatsQuarter)
	if got := r.writes(); !slices.Equal(got, []string{"create pods/binding"}) {
		t.Errorf("got the requests %q, want only the Binding", got)
	}
}

func TestABindingWithoutARecordLeavesNoForgedOne(t *testing.T) {
	nearlyFull := annotated("notes", strings.Repeat("x", validation.TotalAnnotationSizeLimitB-200))
	for name, tc := range map[string]struct {
		spec string
		pod  *corev1.Pod
		want []string
	}{
		"recording is off":                 {"tuning: {recordPlacements: false}", pod("new", "1"), []string{"create pods/binding"}},
		"recording is off, and one forged": {"tuning: {recordPlacements: false}", pod("new", "1", forged), []string{"patch pods/status", "create pods/binding"}},
		"no space among the annotations":   {"", pod("new", "1", forged, nearlyFull), []string{"patch pods/status", "create pods/binding"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, tc.spec)
			if got := r.bind(tc.pod).Annotations; len(got) > 0 {
				t.Errorf("the Binding has the annotations %v", got)
			}
			if got, ok := r.storedAnnotations(tc.pod)[placement.Annotation]; ok || !slices.Equal(r.writes(), tc.want) {
				t.Errorf("the pod has the record %q after the requests %q, want none after %q", got, r.writes(), tc.want)
			}
		})
	}
}

func TestAForgedRecordThatCannotBeRemovedDoesNotHoldThePodBack(t *testing.T) {
	r := start(t, packingPlugins+"tuning: {recordPlacements: false}")
	r.client.PrependReactor("patch", "pods", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, errors.New("denied") })
	if got := r.bind(pod("new", "1", forged)).Target.Name; got != "half" {
		t.Errorf("bound to %q, want half", got)
	}
}

func TestAnExtenderThatBinds(t *testing.T) {
	const spec = packing + `extenders: [{urlPrefix: %q, bindVerb: %s, ignorable: %t}]`
	t.Run("leaves no record", func(t *testing.T) {
		bound, p := make(chan string), pod("new", "1", forged)
		r := start(t, fmt.Sprintf(spec, serveExtender(t, bound), "bind", false))
		r.queue(p)
		r.sched.ScheduleOne(r.sched.Ctx)
		if node, got := <-bound, r.storedAnnotations(p); node != "half" || len(got) > 0 {
			t.Errorf("bound to %s with the annotations %v, want half and none", node, got)
		}
	})
	t.Run("fails, and the scheduler binds", func(t *testing.T) {
		r := start(t, fmt.Sprintf(spec, serveExtender(t, nil), "missing", true))
		expect(t, r.recordIn(r.bind(pod("new", "1", forged))), halfBeatsQuarter)
	})
}

// redirectingBinder binds each pod to the node "empty", whichever was chosen.
type redirectingBinder struct{ handle fwk.Handle }

func (redirectingBinder) Name() string { return "Redirect" }

func (b redirectingBinder) Bind(ctx context.Context, _ fwk.CycleState, p *corev1.Pod, _ string) *fwk.Status {
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name, UID: p.UID}, Target: corev1.ObjectReference{Name: "empty"}}
	return fwk.AsStatus(b.handle.ClientSet().CoreV1().Pods(p.Namespace).Bind(ctx, binding, metav1.CreateOptions{}))
}

func TestACustomBinderCarriesOnlyATrueRecord(t *testing.T) {
	registry, err := profile.BuiltInRegistry().WithCustom("Redirect", func(_ context.Context, _ runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		return redirectingBinder{handle}, nil
	})
	must(t, err)
	spec := strings.Replace(packing, "plugins: {", "plugins: {bind: {enabled: [{name: Redirect}], disabled: [{name: DefaultBinder}]}, ", 1)
	r := startRig(t.Context(), t, registry, true, spec, unevenNodes()...)

	redirected := pod("new", "1", forged)
	if sent, stored := r.bind(redirected).Annotations, r.storedAnnotations(redirected); len(sent)+len(stored) > 0 {
		t.Errorf("the Binding has the annotations %v, and the pod %v", sent, stored)
	}
	expect(t, r.recordIn(r.bind(pod("large", "4"))), placement.Record{Method: placement.OnlyFeasible, Nodes: counts(4, 4, 1), Node: "empty", RejectedBy: map[string]int{"NodeResourcesFit": 3}})
}
