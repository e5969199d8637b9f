package plan

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"plimsoll.dev/plimsoll/controllers/internal/objects"
	"plimsoll.dev/plimsoll/internal/clusterversion"
	"plimsoll.dev/plimsoll/internal/featuregates"
)

var planner = Planner{Install: &objects.Installation{Namespace: "plimsoll-system"}, Cluster: clusterversion.Info{Version: clusterversion.Version{Major: 1, Minor: 37}}}

func TestHugeQuantityInPluginArgumentsIsAnError(t *testing.T) {
	sp, undecodable := Decode(storedProfile(t, `spec: {pluginConfig: [{name: TargetLoadPacking, args: {defaultRequests: {cpu: "1e-999999999"}}}]}`))
	wantText(t, fmt.Sprint(planner.Plan(sp, undecodable, "account").Errs), "spec.pluginConfig[0].args.defaultRequests.cpu", "such as 500m")
}

func TestSchedulerLosesAGateThatItsProfileStillNeeds(t *testing.T) {
	apis := sets.New(featuregates.WatchedAPIs()...)
	t.Cleanup(func() { must(t, featuregates.Set(nil)) })
	sp, _ := Decode(storedProfile(t, `spec: {plugins: {multiPoint: {enabled: [{name: GangScheduling}]}}}`))
	must(t, featuregates.SetForCluster(apis.Clone().Insert(featuregates.PodGroups), nil))
	must(t, planner.Plan(sp, nil, "account").Errs.ToAggregate())
	sp.Status.LastValidSpec = &sp.Spec

	must(t, featuregates.SetForCluster(apis, nil))
	p := planner.Plan(sp, nil, "account")
	if len(p.Errs) != 1 || p.Objects == nil {
		t.Fatalf("got the errors %v and the objects %v, want one error and a scheduler", p.Errs, p.Objects)
	}
	if args := p.Objects.Deployment.Spec.Template.Spec.Containers[0].Args; strings.Contains(strings.Join(args, " "), "GenericWorkload") {
		t.Errorf("the scheduler keeps its gate: %q", args)
	}
}
