package app

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/why"
)

const (
	// scoredRecord is a full record, as the first release stores it on pods.
	scoredRecord = `{"podUID":"u","profile":"packer","revision":"1a2b3c4d","method":"Scored","nodes":{"total":9,"examined":8,"feasible":3},` +
		`"node":"node-a","runnerUp":"node-b","scores":{"ImageLocality":[0,10],"NodeResourcesFit":[80,50],"TaintToleration":[300,300]}}`
	reducedRecord = `{"podUID":"u","profile":"packer","revision":"1a2b3c4d","method":"Scored","nodes":{"total":9,"examined":8,"feasible":3},` +
		`"node":"node-a","differences":{"ImageLocality":-10,"NodeResourcesFit":30}}`
	unscoredRecord = `{"podUID":"u","profile":"packer","revision":"1a2b3c4d","method":%q,"nodes":{"total":9,"examined":1,"feasible":1},"node":"node-a","rankedFor":%q}`
	onNodeA        = `"nodeName": "node-a"`
	readyProfile   = `"status": {"revision": "1a2b3c4d", "conditions": [{"type": "Ready", "status": "True", "message": "Scheduling"}]}`
	turnedAway     = `"conditions": [{"type": "PodScheduled", "status": "False", "reason": %q, "message": "0/9 nodes are available"}]`
)

// whyCluster has the pod team/web and the profile packer. Each field holds members of a JSON object or array.
type whyCluster struct {
	// scheduler is packer if empty.
	scheduler, record, metadata, spec, status string
	// profile and events may not be read if they are empty.
	profile, events string
	// nodes and pods may not be listed if they are empty.
	nodes, pods string
	// subject is pod/web if empty.
	subject string
}

func (c whyCluster) ask(t *testing.T, flags string) outcome {
	t.Helper()
	object := func(members ...string) string {
		return "{" + strings.Join(slices.DeleteFunc(members, func(m string) bool { return m == "" }), ", ") + "}"
	}
	text := func(s string) string {
		encoded, _ := json.Marshal(s) // Any string can be encoded.
		return string(encoded)
	}
	annotations := ""
	if c.record != "" {
		annotations = `"annotations": {"plimsoll.dev/placement": ` + text(c.record) + "}"
	}
	profile := object(`"apiVersion": "plimsoll.dev/v1alpha1", "kind": "SchedulerProfile", "metadata": {"name": "packer"}`, c.profile)
	const profiles = "/apis/plimsoll.dev/v1alpha1/schedulerprofiles"

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch path := r.URL.Path; {
		case path == "/api/v1/namespaces/team/pods/web":
			fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Pod", "metadata": %s, "spec": %s, "status": {%s}}`,
				object(`"namespace": "team", "name": "web", "uid": "u"`, annotations, c.metadata),
				object(`"schedulerName": `+text(cmp.Or(c.scheduler, "packer")), c.spec), c.status)
		case strings.HasPrefix(path, profiles) && c.profile == "", strings.HasSuffix(path, "/events") && c.events == "",
			path == "/api/v1/nodes" && c.nodes == "", strings.HasSuffix(path, "/pods") && c.pods == "":
			http.Error(w, "no", http.StatusForbidden)
		case path == "/api/v1/nodes":
			fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "NodeList", "items": [%s]}`, c.nodes)
		case strings.HasSuffix(path, "/pods"):
			fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "PodList", "items": [%s]}`, c.pods)
		case path == profiles+"/packer":
			fmt.Fprint(w, profile)
		case path == profiles:
			fmt.Fprintf(w, `{"apiVersion": "plimsoll.dev/v1alpha1", "kind": "SchedulerProfileList", "items": [%s]}`, profile)
		case path == "/api/v1/namespaces/team/events" && r.URL.Query().Get("fieldSelector") == "involvedObject.uid=u":
			fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "EventList", "items": [%s]}`, c.events)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	return typed(t, "plimsoll why "+cmp.Or(c.subject, "pod/web")+" -n team --server "+server.URL+" "+flags, "")
}

func (c whyCluster) askForJSON(t *testing.T) (answer why.Answer) {
	t.Helper()
	if err := json.Unmarshal([]byte(c.ask(t, "-o json").expect(t, 0, "{", "").stdout), &answer); err != nil {
		t.Fatal(err)
	}
	return answer
}

func event(from, reason, message string) string {
	return fmt.Sprintf(`{"reportingComponent": %q, "reason": %q, "message": %q, "eventTime": %q}`,
		from, reason, message, time.Now().Add(-20*time.Minute).Format(metav1.RFC3339Micro))
}

func TestWhyShowsTheRecordAsATable(t *testing.T) {
	cluster := whyCluster{record: scoredRecord, spec: onNodeA}
	const want = `Pod team/web is on node node-a.
It had the highest score. NodeResourcesFit decided: it scored this node 30 points higher than the runner-up.

Scheduler  packer
Revision   1a2b3c4d
Nodes      9 in the cluster, 8 examined, 3 feasible

PLUGIN            node-a  node-b  DIFFERENCE
NodeResourcesFit  80      50      +30
TaintToleration   300     300     0
ImageLocality     0       10      -10
Total             380     360     +20
`
	if got := cluster.ask(t, ""); got != (outcome{stdout: want}) {
		t.Errorf("got %+v\nwant %s", got, want)
	}
	if got := cluster.askForJSON(t); got.DecidedBy != "NodeResourcesFit" || got.Placement.RunnerUp != "node-b" {
		t.Errorf("got %+v", got)
	}
	cluster.ask(t, "-n other").expect(t, exitFailure, "", `no pod "web" in the namespace "other"`)
}

func TestWhyShowsAReducedRecordAsDifferences(t *testing.T) {
	cluster := whyCluster{record: reducedRecord, spec: onNodeA}
	const want = `Pod team/web is on node node-a.
It had the highest score. NodeResourcesFit decided: it scored this node 30 points higher than the runner-up.

Scheduler  packer
Revision   1a2b3c4d
Nodes      9 in the cluster, 8 examined, 3 feasible

PLUGIN            DIFFERENCE FROM THE RUNNER-UP
NodeResourcesFit  +30
ImageLocality     -10
(other plugins)   0
Total             +20

note: a record names the runner-up and has absolute scores only if the profile sets spec.tuning.recordPlacements to true
`
	if got := cluster.ask(t, ""); got != (outcome{stdout: want}) {
		t.Errorf("got %+v\nwant %s", got, want)
	}
	if got := cluster.askForJSON(t).DecidedBy; got != "NodeResourcesFit" {
		t.Errorf("decidedBy is %q", got)
	}
}

func TestWhyPrintsTheWholeRecordAsJSON(t *testing.T) {
	// The first release stores this record too. It has every field that a Scored decision can have there.
	const released = `{"podUID":"u","profile":"packer","revision":"1a2b3c4d","method":"Scored","nodes":{"total":9,"examined":8,"feasible":3},` +
		`"node":"node-a","runnerUp":"node-b","tied":2,"scores":{"NodeResourcesFit":[80,50],"extenders[0]":[20,40]},"otherScores":[300,310]}`
	for _, record := range []string{scoredRecord, released, reducedRecord} {
		var answer struct{ Placement json.RawMessage }
		if err := json.Unmarshal([]byte(whyCluster{record: record, spec: onNodeA}.ask(t, "-o json").stdout), &answer); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(strings.Fields(string(answer.Placement)), ""); got != record {
			t.Errorf("got  %s\nwant %s", got, record)
		}
	}
}

func TestWhyAnswers(t *testing.T) {
	tied := strings.NewReplacer("[80,50]", "[60,50]", `"scores"`, `"tied":3,"scores"`).Replace(scoredRecord)
	const gates, nothing = `"schedulingGates": [{"name": "example.com/quota"}]`, " "
	for name, tc := range map[string]struct {
		whyCluster
		state why.State
		// want has what the text must have, or after a "!" must not.
		want []string
	}{
		"a tie":         {whyCluster{spec: onNodeA, record: tied}, why.Bound, []string{"A tie decided: 3 nodes", "!NodeResourcesFit decided"}},
		"summed scores": {whyCluster{spec: onNodeA, record: strings.Replace(tied, `"tied":3`, `"otherScores":[7,2]`, 1)}, why.Bound, []string{"(other plugins)   7", "+5\n"}},
		"a reduced tie": {whyCluster{spec: onNodeA, record: strings.Replace(reducedRecord, `"differences":{"ImageLocality":-10,"NodeResourcesFit":30}`, `"tied":3`, 1)}, why.Bound,
			[]string{"A tie decided: 3 nodes", "Total            0\n"}},
		"summed differences": {whyCluster{spec: onNodeA, record: strings.Replace(reducedRecord, `"differences"`, `"otherDifferences":-3,"differences"`, 1)}, why.Bound,
			[]string{"(other plugins)   -3", "+17\n"}},
		"one feasible node": {whyCluster{spec: onNodeA, record: fmt.Sprintf(unscoredRecord, "OnlyFeasible", "")}, why.Bound, []string{"only examined node that passed", "!PLUGIN", "!recordPlacements"}},
		"no score plugin":   {whyCluster{spec: onNodeA, record: fmt.Sprintf(unscoredRecord, "FirstFeasible", "")}, why.Bound, []string{"first node that passed"}},
		"nominated":         {whyCluster{spec: onNodeA, record: fmt.Sprintf(unscoredRecord, "Nominated", "")}, why.Bound, []string{"nominated node"}},
		"batched":           {whyCluster{spec: onNodeA, record: fmt.Sprintf(unscoredRecord, "Batched", "web-0")}, why.Bound, []string{"ranking of the nodes for the pod web-0"}},
		"in a group":        {whyCluster{spec: onNodeA + `, "schedulingGroup": {"podGroupName": "train"}`, record: scoredRecord}, why.Bound, []string{`with PodGroup "train"`}},
		"an edited profile": {whyCluster{spec: onNodeA, record: scoredRecord, profile: `"status": {"revision": "ffff"}`}, why.Bound, []string{"now runs revision ffff"}},

		"filters": {whyCluster{spec: onNodeA, record: strings.Replace(fmt.Sprintf(unscoredRecord, "OnlyFeasible", ""), "{", `{"rejectedBy":{"NodeResourcesFit":7,"TaintToleration":1},`, 1)}, why.Bound,
			[]string{"Rejected by  NodeResourcesFit (7 nodes), TaintToleration (1 node)", "!Predicted", "!metrics"}},
		"a prediction": {whyCluster{spec: onNodeA, record: strings.Replace(reducedRecord, "{", `{"nodeWithoutMetrics":true,"prediction":{"milliCPU":250,"memoryBytes":209715200,"source":"History"},`, 1)}, why.Bound,
			[]string{"250m CPU and 200Mi of memory, from its workload's recent peak", "no recent metrics for this node"}},

		"recording off":      {whyCluster{spec: onNodeA, profile: `"spec": {"tuning": {"recordPlacements": false}}`}, why.Bound, []string{"sets spec.tuning.recordPlacements to false"}},
		"an extender binds":  {whyCluster{spec: onNodeA, profile: `"spec": {"extenders": [{"bindVerb": "bind"}]}`}, why.Bound, []string{"has an extender that binds"}},
		"bound by default":   {whyCluster{spec: onNodeA, scheduler: "default-scheduler"}, why.Bound, []string{"belongs to the default scheduler"}},
		"bound by another":   {whyCluster{spec: onNodeA, scheduler: "volcano", profile: readyProfile}, why.Bound, []string{"No SchedulerProfile has the pod's scheduler name"}},
		"bound by an unseen": {whyCluster{spec: onNodeA}, why.Bound, []string{"There is no record"}},

		"unschedulable": {whyCluster{status: fmt.Sprintf(turnedAway, "Unschedulable") + `, "nominatedNodeName": "node-b"`}, why.Unschedulable,
			[]string{"0/9 nodes are available", "Nominated node  node-b", "cannot tell whether a profile has this name", "cannot show the pod's events"}},
		"a scheduler's error":  {whyCluster{status: fmt.Sprintf(turnedAway, "SchedulerError"), profile: readyProfile, events: nothing}, why.SchedulerError, []string{"Ready: Scheduling", "!note"}},
		"turned away by other": {whyCluster{scheduler: "packed", status: fmt.Sprintf(turnedAway, "Unschedulable"), profile: readyProfile}, why.Unschedulable, []string{"0/9 nodes", "!did you mean"}},
		"gated":                {whyCluster{spec: gates, status: fmt.Sprintf(turnedAway, "SchedulingGated"), profile: readyProfile}, why.Gated, []string{"example.com/quota", "!0/9"}},
		"gated and misspelt":   {whyCluster{spec: gates, scheduler: "packr", profile: readyProfile}, why.Gated, []string{`did you mean "packer"?`}},
		"no longer gated":      {whyCluster{status: fmt.Sprintf(turnedAway, "SchedulingGated"), profile: readyProfile}, why.Waiting, []string{"No scheduler has reported on it yet", "!0/9"}},
		"being deleted":        {whyCluster{metadata: `"deletionTimestamp": "2020-01-01T00:00:00Z"`}, why.Ended, []string{"being deleted"}},
		"a profile not Ready": {whyCluster{profile: `"status": {"conditions": [{"type": "Ready", "status": "False", "message": "No replica holds the lease"}]}`}, why.Waiting,
			[]string{"its profile is not Ready", "not Ready: No replica holds the lease"}},
		"waiting for its group": {whyCluster{spec: `"schedulingGroup": {"podGroupName": "train"}`, profile: readyProfile, events: event("packer", "PodGroupNotFound", "no such group")}, why.Waiting,
			[]string{"not yet bound it or found it unschedulable", "PodGroupNotFound, 20m ago: no such group", `once PodGroup "train" exists`}},
		"misspelt":                  {whyCluster{scheduler: "packr", profile: readyProfile}, why.SchedulerNotFound, []string{`no SchedulerProfile is named "packr"; did you mean "packer"?`}},
		"not a name at all":         {whyCluster{scheduler: "gke.io/optimize-utilization", profile: readyProfile}, why.SchedulerNotFound, []string{"unless another scheduler has that name", "!did you mean"}},
		"misspelt, profiles unseen": {whyCluster{scheduler: "default-schedular"}, why.Waiting, []string{`did you mean "default-scheduler"?`, "!no SchedulerProfile"}},
		"misspelt, by the operator": {whyCluster{scheduler: "packr", events: event("operator", "SchedulerNotFound", "try packer")}, why.SchedulerNotFound, []string{"try packer"}},
		"seen by another scheduler": {whyCluster{scheduler: "yunikorn", profile: readyProfile, events: event("yunikorn", "Scheduling", "queued")}, why.Waiting, []string{"queued"}},
		"new to the default one":    {whyCluster{scheduler: "default-scheduler", events: nothing}, why.Waiting, []string{"reported on it yet", "!note"}},
	} {
		t.Run(name, func(t *testing.T) {
			text := tc.ask(t, "").expect(t, 0, "Pod team/web", "").stdout
			for _, want := range tc.want {
				if phrase, absent := strings.CutPrefix(want, "!"); strings.Contains(text, phrase) == absent {
					t.Errorf("want %q in:\n%s", want, text)
				}
			}
			if got := tc.askForJSON(t).State; got != tc.state {
				t.Errorf("got the state %s, want %s", got, tc.state)
			}
		})
	}
}

func TestWhyShowsTheNearestFit(t *testing.T) {
	node := func(name, cpu, spec string) string {
		return fmt.Sprintf(`{"metadata": {"name": %q}, "spec": {%s}, "status": {"allocatable": {"cpu": %q, "memory": "8Gi", "pods": "9"}}}`, name, spec, cpu)
	}
	const requests = `"containers": [{"resources": {"requests": {"cpu": "3", "memory": "1Gi"}}}]`
	nodes := node("small", "1", "") + "," + node("busy", "5500m", "") + "," + node("tainted", "8", `"taints": [{"key": "a", "effect": "NoSchedule"}]`)
	running := `{"spec": {"nodeName": "busy", ` + requests + `}}`
	for want, cluster := range map[string]whyCluster{
		"Nearest fit  busy, which has only cpu 2500m free": {spec: requests, nodes: nodes, pods: running},
		"Nearest fit  busy, which has enough free":         {spec: requests, nodes: nodes, pods: " "},
		"node affinity and tolerations allow no node":      {spec: requests + `, "nodeSelector": {"a": "b"}`, nodes: nodes, pods: running},
		"cannot show the nearest fit: no (get nodes)":      {spec: requests, pods: running},
		"cannot show the nearest fit: no (get pods)":       {spec: requests, nodes: nodes},
	} {
		cluster.status = fmt.Sprintf(turnedAway, "Unschedulable")
		cluster.ask(t, "").expect(t, 0, want, "").expect(t, 0, "cpu 3, memory 1Gi", "")
	}
}

func TestWhyTakesAWorkload(t *testing.T) {
	replica := func(name, owner, year, spec string) string {
		return fmt.Sprintf(`{"metadata": {"namespace": "team", "name": %q, "creationTimestamp": "%s-01-01T00:00:00Z", "labels": {"pod-template-hash": "abc"},
			"ownerReferences": [{"kind": "ReplicaSet", "name": %q, "controller": true}]}, "spec": {%s}}`, name, year, owner, spec)
	}
	bound := replica("old", "web-abc", "2020", onNodeA) + "," + replica("new", "web-abc", "2022", onNodeA) + "," + replica("other", "api-abc", "2023", "")
	for _, subject := range []string{"deployment/web", "deploy/web", "deployments.apps/web", "rs/web-abc"} {
		whyCluster{subject: subject, pods: bound}.ask(t, "").expect(t, 0, "Pod team/new is on node", "").expect(t, 0, "which has 2 pods", "")
	}
	whyCluster{subject: "deploy/web", pods: bound + "," + replica("stuck", "web-abc", "2021", "")}.ask(t, "").
		expect(t, 0, "Pod team/stuck has no node", "").expect(t, 0, "which has 1 of 3 without a node", "")
	whyCluster{subject: "sts/web", pods: bound}.ask(t, "").expect(t, exitFailure, "", `no pod belongs to a StatefulSet "web" in the namespace "team"`)
	whyCluster{subject: "deploy/web"}.ask(t, "").expect(t, exitFailure, "", "listing the pods of Deployment team/web")
}

func TestWhyCallsOutAFalseRecord(t *testing.T) {
	const createdWithNode = `"managedFields": [{"operation": "Update", "fieldsV1": {"f:spec": {"f:nodeName": {}}}}]`
	for want, cluster := range map[string]whyCluster{
		"written for another pod":                          {spec: onNodeA, record: strings.Replace(scoredRecord, `"u"`, `"other"`, 1)},
		`the node "node-a", but the pod is on "node-c"`:    {spec: `"nodeName": "node-c"`, record: scoredRecord},
		`the node "node-a", but the pod has no node`:       {record: scoredRecord},
		`"packer", but the pod's scheduler is "elsewhere"`: {spec: onNodeA, record: scoredRecord, scheduler: "elsewhere"},
		"no scheduler placed this pod":                     {spec: onNodeA, record: scoredRecord, metadata: createdWithNode},
		"not a record in JSON":                             {spec: onNodeA, record: scoredRecord[:50]},
		"it has 250000 bytes":                              {spec: onNodeA, record: strings.Repeat("x", 250_000)},
	} {
		text := cluster.ask(t, "").expect(t, 0, want, "").stdout
		if answer := cluster.askForJSON(t); len(text) > 1000 || strings.Contains(text, "PLUGIN") || answer.Placement != nil || len(answer.Warnings) != 1 {
			t.Errorf("%s: got %+v, and:\n%s", want, answer, text)
		}
	}
}

func TestWhyCannotControlTheTerminal(t *testing.T) {
	const hostile = `\u001b[2J\u009b31m\u202e\nerror: forged %s`
	inRecord := strings.NewReplacer("node-b", hostile, "NodeResourcesFit", hostile, "1a2b3c4d", hostile).Replace(scoredRecord)
	for _, cluster := range []whyCluster{
		{spec: onNodeA, record: inRecord},
		{spec: onNodeA, record: strings.Replace(reducedRecord, "ImageLocality", hostile, 1)},
		{spec: onNodeA, record: strings.Replace(scoredRecord, "node-a", hostile, 1)},
		{scheduler: "\x1b[2J\nerror: forged", profile: readyProfile, events: `{"reason": "` + hostile + `", "message": "` + hostile + `"}`},
	} {
		for _, flags := range []string{"", "-o json"} {
			got := cluster.ask(t, flags).expect(t, 0, "error: forged", "").stdout
			if strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) || strings.Contains(got, "\nerror: forged") {
				t.Errorf("printed %q", got)
			}
		}
	}
}
