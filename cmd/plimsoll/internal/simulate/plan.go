package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	schedulinghelpers "k8s.io/kubernetes/pkg/apis/scheduling/v1"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/apiserver"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/dryrun"
)

// plan is what both schedulers are given: a cluster, and the pods to place on it.
type plan struct {
	cluster *snapshot.Snapshot
	pods    []*newPod
	notes   notes
	// replaced are the running pods that were taken out.
	replaced []replacedPod
	load     *dryrun.Forecast
	// waiting are the cluster's own pods that have no node. They are left out.
	waiting []*corev1.Pod
	// unknownClaims are those of running pods whose claim or volume is not in the snapshot.
	unknownClaims sets.Set[types.NamespacedName]
	// repack has only the present state, and is nil without Input.Repack.
	repack *Repack
	// nodeLabels and nodeResources are the keys and the names that at least one node has.
	nodeLabels    sets.Set[string]
	nodeResources sets.Set[corev1.ResourceName]
}

// newPlan leaves in.Snapshot as it is.
func newPlan(ctx context.Context, in *Input) (*plan, error) {
	p := &plan{cluster: in.Snapshot.Clone()}
	objects, skipped, err := decodeObjects(in)
	if err != nil {
		return nil, err
	}
	if skipped != "" {
		p.notes.addf(NoteSkippedObjects, "Skipped, with any pods that they would make: %s.", skipped)
		skipped = "; skipped " + skipped
	}
	if len(snapshot.Of[*corev1.Node](p.cluster)) == 0 {
		return nil, errors.New(`the cluster has no nodes; a snapshot is the output of "kubectl get nodes,pods -A -o yaml"`)
	}
	p.surveyNodes()
	p.noteIncompleteSnapshot()
	p.noteKubeVersion()
	if err := p.applySupporting(objects); err != nil {
		return nil, err
	}
	server, err := apiserver.New(ctx, p.cluster)
	if err != nil {
		return nil, err
	}
	workloads, err := p.createWorkloads(ctx, server, objects)
	if err != nil {
		return nil, err
	}
	if len(workloads) == 0 && in.Repack == nil && in.Lose == nil {
		return nil, fmt.Errorf("no workload to place: give a Pod, Deployment, ReplicaSet, StatefulSet, Job or CronJob%s; to move the running pods, add --repack or --lose", skipped)
	}
	workloads = p.withoutDependents(workloads)
	if err := p.takeOutReplaced(in, workloads); err != nil {
		return nil, err
	}
	if err := p.expand(workloads); err != nil {
		return nil, err
	}
	for _, w := range workloads {
		p.noteWorkload(w, in.schedulerName())
	}
	if err := p.createPods(ctx, server); err != nil {
		return nil, err
	}
	p.completeNamespaces()
	p.dropIncompleteDrivers()
	p.noteEstimatedUsage()
	return p, nil
}

// inputObject is one of Input.Objects.
type inputObject struct {
	object snapshot.Object
	source *manifest.Object
}

// decodeObjects is strict: a misspelt field would change where pods land. It also counts the objects of other kinds, in words.
func decodeObjects(in *Input) (objects []inputObject, skipped string, _ error) {
	var errs []error
	others := map[string]int{}
	for _, source := range in.Objects {
		obj := snapshot.NewObject(source)
		if obj == nil {
			errs = append(errs, snapshot.CheckKind(source))
			others[fmt.Sprintf("%s (%s)", source.Kind, source.APIVersion)]++
			continue
		}
		errs = append(errs, source.DecodeStrict(obj).Err())
		obj.SetNamespace(cmp.Or(obj.GetNamespace(), in.Namespace))
		objects = append(objects, inputObject{obj, source})
	}
	var counts []string
	for _, kind := range slices.Sorted(maps.Keys(others)) {
		counts = append(counts, fmt.Sprint(others[kind], " ", kind))
	}
	return objects, strings.Join(counts, ", "), errors.Join(errs...)
}

// applySupporting puts the Services, claims and classes that come with the
// workloads into the cluster, as "kubectl apply" would.
func (p *plan) applySupporting(objects []inputObject) error {
	for _, class := range schedulinghelpers.SystemPriorityClasses() {
		p.cluster.Put(class)
	}
	for _, given := range objects {
		obj := given.object
		_, isPod := obj.(*corev1.Pod)
		switch k := snapshot.KindOf(obj); {
		case k.Role == snapshot.Supporting:
			p.apply(obj.DeepCopyObject().(snapshot.Object))
		case k.Role != snapshot.Controlling && k.Role != snapshot.Replicating && !isPod:
			return snapshot.Locate(given.source, field.Forbidden(field.NewPath("kind"),
				fmt.Sprintf("a %s describes the cluster, not a workload; give it with the snapshot", k.GVK().Kind)))
		}
	}
	return nil
}

// createWorkloads takes all of objects through the API server, and returns those that make pods.
func (p *plan) createWorkloads(ctx context.Context, server *apiserver.Server, objects []inputObject) ([]*podSource, error) {
	var workloads []*podSource
	var errs []error
	seen := map[workload.Workload]bool{}
	for _, given := range objects {
		obj := given.object
		snapshot.KindOf(obj).DefaultNamespace(obj)
		if obj.GetName() == "" {
			if obj.GetGenerateName() == "" {
				errs = append(errs, snapshot.Locate(given.source, field.Required(field.NewPath("metadata", "name"), "give a name or a generateName")))
				continue
			}
			obj.SetName(fmt.Sprint(obj.GetGenerateName(), len(workloads)))
		}
		if problems := p.create(ctx, server, obj); len(problems) > 0 {
			errs = append(errs, snapshot.Locate(given.source, problems...))
			continue
		}
		if snapshot.KindOf(obj).Role == snapshot.Supporting {
			continue
		}
		key := keyOf(obj)
		if cron, ok := obj.(*batchv1.CronJob); ok {
			given.object = oneRunOf(cron)
			if problems := p.create(ctx, server, given.object); len(problems) > 0 {
				errs = append(errs, (&podSource{Workload: key, inputObject: given}).locate(problems...))
				continue
			}
		}
		w := newPodSource(key, given)
		if seen[w.Workload] {
			errs = append(errs, snapshot.Locate(given.source, field.Invalid(field.NewPath("metadata", "name"), obj.GetName(),
				"an earlier object has the same kind, namespace and name; give it once")))
		}
		seen[w.Workload] = true
		workloads = append(workloads, w)
	}
	return workloads, errors.Join(errs...)
}

// create changes obj into what the API server would store. A pod is left for createPods.
func (p *plan) create(ctx context.Context, server *apiserver.Server, obj snapshot.Object) field.ErrorList {
	if problem := checkGroup(obj); problem != nil {
		return field.ErrorList{problem}
	}
	if group, ok := obj.(*schedulingv1beta1.PodGroup); ok {
		p.resolveGroupClass(group)
		p.cluster.Put(group) // The schedulers need the priority that admission is about to set.
	}
	if _, isPod := obj.(*corev1.Pod); isPod {
		return nil
	}
	return server.Create(ctx, obj)
}

// withoutDependents keeps the output of "kubectl get all" from making each pod two or three times.
func (p *plan) withoutDependents(workloads []*podSource) []*podSource {
	index := indexOf(workloads)
	return slices.DeleteFunc(slices.Clone(workloads), func(w *podSource) bool {
		dependent := index.controllerOf(w.object) != nil
		if dependent {
			p.notes.aboutf(w, NoteSkippedObjects, "Skipped, as the controller is among the workloads too.")
		}
		return dependent
	})
}

// takeOutReplaced removes the pods that new ones replace, and their measured load.
func (p *plan) takeOutReplaced(in *Input, workloads []*podSource) error {
	measured := measuredLoad(p.cluster)
	if in.Repack != nil {
		if err := p.checkNamespaces(in.Repack.Namespaces); err != nil {
			return err
		}
		p.repack = p.presentState(in.Repack, measured)
	}
	if in.Repack != nil || in.Lose != nil {
		p.prepareRunningPods(measured)
	}
	p.keepOccupants(indexOf(workloads))
	p.load = dryrun.NewForecast(measured, p.cluster.Nodes(), snapshot.All[*corev1.Pod](p.cluster), p.replacedPods())
	return nil
}

// keepOccupants leaves in the cluster only the pods that hold resources on its
// nodes, and would still do so once the workloads had been rolled out.
func (p *plan) keepOccupants(workloads workloadIndex) {
	stranded := 0
	for _, pod := range snapshot.All[*corev1.Pod](p.cluster) {
		_, onKnownNode := snapshot.Find[*corev1.Node](p.cluster, "", pod.Spec.NodeName)
		maker := workloads.replacing(pod)
		switch {
		case podutil.IsPodTerminal(pod), maker != nil && !onKnownNode:
		case maker != nil:
			p.takeOut(pod, maker)
			maker.replaced++
		case onKnownNode && pod.DeletionTimestamp != nil && p.repack != nil:
			p.takeOut(pod, nil)
			p.repack.TerminatingPods++
		case onKnownNode:
			continue
		case pod.Spec.NodeName == "":
			p.waiting = append(p.waiting, pod)
		default:
			stranded++
		}
		p.cluster.Remove(pod)
	}
	if len(p.waiting) > 0 {
		p.notes.addf(NoteWaitingPods, "Left out: %s of the cluster's own without a node, which could take resources first.", printer.Count(len(p.waiting), "pod"))
	}
	if stranded > 0 {
		p.notes.addf(NoteMissingObjects, "Left out, and not placed elsewhere: %s on nodes that the cluster does not have.", printer.Count(stranded, "pod"))
	}
}
