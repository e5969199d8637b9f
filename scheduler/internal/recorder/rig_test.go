package recorder_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/placement"
	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
	"plimsoll.dev/plimsoll/scheduler/internal/schedulertest"
	"plimsoll.dev/plimsoll/scheduler/profile"
	"plimsoll.dev/plimsoll/test/fakeapi"
	"plimsoll.dev/plimsoll/test/fixture"
)

const (
	ours     = "ours"
	revision = "1a2b3c4d"
)

// rig is a scheduler whose API server reports each Binding and stores none.
type rig struct {
	t        *testing.T
	client   *fake.Clientset
	sched    *schedulertest.Scheduler
	bindings chan *corev1.Binding
	// refusals are the answers to the next Bindings.
	refusals chan error
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pod(name, cpu string, options ...fixture.PodOption) *corev1.Pod {
	p := fixture.Pod("shop", name, ours, append(options, fixture.Request("cpu", cpu))...)
	p.UID = types.UID("uid-" + name)
	return p
}

// onBothPaths runs a test with the fast path on, and with it off. start takes a profile's spec, as YAML.
func onBothPaths(t *testing.T, test func(t *testing.T, start func(spec string, objects ...runtime.Object) *rig)) {
	for _, fastPath := range []bool{true, false} {
		t.Run(fmt.Sprint("fastPath=", fastPath), func(t *testing.T) {
			test(t, func(spec string, objects ...runtime.Object) *rig {
				return startRig(t.Context(), t, profile.BuiltInRegistry(), fastPath, spec, objects...)
			})
		})
	}
}

func startRig(ctx context.Context, t *testing.T, registry *profile.Registry, fastPath bool, specYAML string, objects ...runtime.Object) *rig {
	t.Helper()
	var spec v1alpha1.SchedulerProfileSpec
	must(t, yaml.UnmarshalStrict([]byte(specYAML), &spec))
	spec.Tuning.FastPath = &fastPath
	resolved, errs := profile.Resolve(ours, &spec, profile.Options{Registry: registry})
	must(t, errs.ToAggregate())

	r := &rig{t: t, client: fakeapi.New(objects...), bindings: make(chan *corev1.Binding, 10), refusals: make(chan error, 10)}
	fakeapi.OnBinding(r.client, func(binding *corev1.Binding) (err error) {
		select {
		case err = <-r.refusals:
		default:
		}
		r.bindings <- binding
		return err
	})
	var err error
	r.sched, err = schedulertest.Start(ctx, assemble.New, r.client, resolved.Effective, assemble.Options{Registry: registry, Revision: revision})
	must(t, err)
	r.sched.SchedulingQueue.Run(logr.Discard())
	context.AfterFunc(ctx, r.sched.SchedulingQueue.Close)
	return r
}

// queue creates pods, and waits until the scheduler has queued each.
func (r *rig) queue(pods ...*corev1.Pod) {
	r.t.Helper()
	for _, p := range pods {
		_, err := r.client.CoreV1().Pods(p.Namespace).Create(r.sched.Ctx, p, metav1.CreateOptions{})
		must(r.t, err)
		_, err = r.sched.Queued(p)
		must(r.t, err)
	}
}

func (r *rig) nextBinding() *corev1.Binding {
	r.t.Helper()
	select {
	case binding := <-r.bindings:
		return binding
	case <-time.After(wait.ForeverTestTimeout):
		r.t.Fatal("no pod was bound")
		return nil
	}
}

// bind schedules a new pod, and returns its Binding.
func (r *rig) bind(p *corev1.Pod) *corev1.Binding {
	r.t.Helper()
	r.queue(p)
	r.sched.ScheduleOne(r.sched.Ctx)
	return r.nextBinding()
}

// recordIn returns a Binding's record, without the fields that it checks against the Binding.
func (r *rig) recordIn(binding *corev1.Binding) placement.Record {
	r.t.Helper()
	record, err := placement.Decode(binding.Annotations[placement.Annotation])
	must(r.t, err)
	if record.PodUID != binding.UID || record.Node != binding.Target.Name || record.Profile != ours || record.Revision != revision {
		r.t.Errorf("the record %+v is not that of the Binding %+v", record, binding)
	}
	record.PodUID, record.Profile, record.Revision = "", "", ""
	return *record
}

// writes lists the scheduler's requests that change something.
func (r *rig) writes() (requests []string) {
	for _, a := range r.client.Actions() {
		if a.GetSubresource() != "" || !slices.Contains([]string{"get", "list", "watch", "create"}, a.GetVerb()) {
			requests = append(requests, a.GetVerb()+" "+a.GetResource().Resource+"/"+a.GetSubresource())
		}
	}
	return requests
}

func (r *rig) storedAnnotations(p *corev1.Pod) map[string]string {
	r.t.Helper()
	stored, err := r.client.CoreV1().Pods(p.Namespace).Get(r.sched.Ctx, p.Name, metav1.GetOptions{})
	must(r.t, err)
	return stored.Annotations
}
