package status

import (
	"errors"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/controllers/internal/apply"
	"plimsoll.dev/plimsoll/controllers/internal/objects"
)

type readyStateCase struct {
	arrange func(*testing.T, *scene)
	reason  string
	message string
}

func testReadyStates(t *testing.T, cases map[string]readyStateCase) {
	t.Helper()
	holds := map[string]string{
		"Scheduling": "Ready", "RollingOut": "Reconciling", "NoLeader": "Reconciling",
		"InvalidSpec": "Stalled", "RolloutFailed": "Stalled", "UnsupportedKubeVersion": "Stalled", "MissingPermissions": "Stalled", "NameConflict": "Stalled",
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s := settled(t, "{}")
			tc.arrange(t, s)
			conditions := s.status().Conditions
			for _, c := range conditions {
				if c.Reason != tc.reason || (c.Status == metav1.ConditionTrue) != (c.Type == holds[tc.reason]) {
					t.Errorf("%s = %s, %s; want reason %s", c.Type, c.Status, c.Reason, tc.reason)
				}
			}
			wantText(t, meta.FindStatusCondition(conditions, v1alpha1.ConditionReady).Message, tc.message)
			wantText(t, meta.FindStatusCondition(conditions, holds[tc.reason]).Message, tc.message)
		})
	}
}

func TestReadyStates(t *testing.T) {
	failingFor := func(d time.Duration) func(*testing.T, *scene) {
		return func(_ *testing.T, s *scene) {
			s.seen.ApplyErr, s.seen.failingSince = errors.New("timeout"), testNow.Add(-d)
		}
	}
	testReadyStates(t, map[string]readyStateCase{
		"settled":          {func(*testing.T, *scene) {}, "Scheduling", "scheduling with revision"},
		"expired lease":    {func(_ *testing.T, s *scene) { s.seen.now = testNow.Add(15 * time.Second) }, "NoLeader", "Lease scheduler-packer"},
		"released lease":   {func(_ *testing.T, s *scene) { s.seen.lease.Spec.HolderIdentity = new("") }, "NoLeader", "no replica holds"},
		"holder is gone":   {func(_ *testing.T, s *scene) { s.lead("gone") }, "NoLeader", "no replica holds"},
		"unseen spec":      {func(_ *testing.T, s *scene) { s.seen.Deployment.Generation++ }, "RollingOut", "waiting"},
		"unready stand-by": {func(_ *testing.T, s *scene) { s.seen.pods[1].Status.Conditions = nil }, "RollingOut", "waiting"},
		"API server fault": {failingFor(time.Second), "RollingOut", "retrying: timeout"},
		"name conflict": {func(_ *testing.T, s *scene) {
			s.seen.ApplyErr = apply.BlockedError{Reason: v1alpha1.ReasonNameConflict, Message: "Deployment exists"}
		}, "NameConflict", "Deployment exists"},
		"lasting fault": {failingFor(gracePeriod), "RolloutFailed", "the API server keeps failing: timeout"},
		"no replica is up": {func(_ *testing.T, s *scene) {
			s.seen.pods, s.seen.Deployment.Status.AvailableReplicas = nil, 0
		}, "RollingOut", "pods wait until then"},
		"leader may not bind": {func(_ *testing.T, s *scene) { s.seen.Denied = "create pods/binding" }, "MissingPermissions", "may not create pods/binding"},
		"invalid edit, and leader may not bind": {func(t *testing.T, s *scene) {
			s.edit(t, misspeltSpec)
			s.seen.Denied = "create pods/binding"
		}, "InvalidSpec", "cannot place every pod: service account plimsoll-scheduler may not create"},
		"leader has an earlier account's token": {func(_ *testing.T, s *scene) {
			s.seen.Deployment.Spec = testPlanner.Plan(s.sp, nil, "reinstalled").Objects.Deployment.Spec
		}, "RollingOut", "waiting"},
		"old pod still leads": {func(t *testing.T, s *scene) {
			s.roll(t, `{deployment: {logLevel: 4}}`).Status.Conditions[0].Status = corev1.ConditionTrue
			s.seen.Deployment.Status.Replicas, s.seen.Deployment.Status.UpdatedReplicas = 2, 2
		}, "RollingOut", "waiting"},
		"invalid edit": {func(t *testing.T, s *scene) { s.edit(t, misspeltSpec) }, "InvalidSpec", "keeps running"},
		"invalid edit of a spec that cannot start": {func(t *testing.T, s *scene) {
			s.edit(t, misspeltSpec)
			s.lead("nobody")
			s.seen.Denied = "list nodes"
		}, "InvalidSpec", "is not placing pods: service account plimsoll-scheduler may not list nodes"},
		"never valid": {func(t *testing.T, s *scene) {
			s.sp.Status = v1alpha1.SchedulerProfileStatus{}
			s.edit(t, misspeltSpec)
		}, "InvalidSpec", "No scheduler is started"},
		"no space for the last valid spec": {func(t *testing.T, s *scene) {
			s.sp.Status.LastValidSpec, s.seen.Deployment.UID = nil, "running"
			s.edit(t, misspeltSpec)
		}, "InvalidSpec", "no last valid spec, so the Deployment is left as it is"},
		"last valid spec is refused too": {func(t *testing.T, s *scene) {
			s.sp.Status.LastValidSpec.PluginConfig = []v1alpha1.PluginConfig{{Name: "Withdrawn"}}
			if s.edit(t, misspeltSpec); s.plan.Objects != nil {
				t.Error("there are objects to apply")
			}
		}, "InvalidSpec", "left as it is"},
		"old cluster": {func(t *testing.T, s *scene) {
			old := testPlanner
			old.Cluster.Minor = 33
			if s.plan = old.Plan(s.sp, nil, "account"); s.plan.Objects != nil {
				t.Error("there are objects to apply")
			}
		}, "UnsupportedKubeVersion", "runs Kubernetes 1.33, but schedulers need 1.34 or later"},
	})
}

func TestRolloutFailures(t *testing.T) {
	// newPod starts a rollout, changes its pod, and lets time pass.
	newPod := func(age time.Duration, status corev1.PodStatus, events ...corev1.Event) func(*testing.T, *scene) {
		return func(t *testing.T, s *scene) {
			s.roll(t, tunedSpec).Status = status
			s.seen.podEvents = map[types.UID][]corev1.Event{"new": events}
			s.wait(age)
		}
	}
	deployment := func(generation int64, condition appsv1.DeploymentCondition) func(*testing.T, *scene) {
		return func(t *testing.T, s *scene) {
			s.roll(t, tunedSpec)
			s.seen.Deployment.Generation = generation
			s.seen.Deployment.Status.Conditions = []appsv1.DeploymentCondition{condition}
		}
	}
	waiting := func(reason string) corev1.PodStatus {
		return corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{
			Image: "plimsoll:test", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: "why"}},
		}}}
	}
	exited := func(restarts int32, ran time.Duration, reason string) corev1.PodStatus {
		return corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{
			RestartCount: restarts,
			LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
				ExitCode: 1, Reason: reason, Message: "starting\nError: bad certificate\n",
				StartedAt: metav1.NewTime(testNow), FinishedAt: metav1.NewTime(testNow.Add(ran)),
			}},
		}}}
	}
	mount := func(message string) corev1.Event {
		return corev1.Event{Reason: "FailedMount", Message: `MountVolume.SetUp failed for volume "secret-1" : ` + message}
	}
	unfit := corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: "Unschedulable", Message: "3 Insufficient cpu"}}}
	preempting := *unfit.DeepCopy()
	preempting.NominatedNodeName = "n1"
	creating := waiting("ContainerCreating")
	latePull := waiting("ErrImagePull")
	latePull.StartTime = new(metav1.NewTime(testNow.Add(time.Minute)))
	// standbyUnready is long after the rollout has finished.
	standbyUnready := func(since time.Duration) func(*testing.T, *scene) {
		return func(_ *testing.T, s *scene) {
			s.wait(time.Hour)
			s.seen.pods[1].Status.Conditions = []corev1.PodCondition{{
				Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(s.seen.now.Add(-since)),
			}}
		}
	}
	quota := appsv1.DeploymentCondition{Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue, Message: "exceeded quota"}

	testReadyStates(t, map[string]readyStateCase{
		"slow start":          {newPod(9*time.Minute, corev1.PodStatus{Phase: corev1.PodRunning}), "RollingOut", "waiting"},
		"no node yet":         {newPod(time.Second, unfit), "RollingOut", "waiting"},
		"no node":             {newPod(gracePeriod, unfit), "RolloutFailed", "pod new fits no node (3 Insufficient cpu)"},
		"node on its way":     {newPod(time.Minute, unfit, corev1.Event{Reason: "TriggeredScaleUp"}), "RollingOut", "waiting"},
		"preempting":          {newPod(time.Minute, preempting), "RollingOut", "waiting"},
		"missing Secret":      {newPod(0, creating, mount(`secret "scheduler-tls" not found`)), "RolloutFailed", `"scheduler-tls" not found); create that Secret`},
		"missing key":         {newPod(0, creating, mount("references non-existent secret key: ca.crt")), "RolloutFailed", "ca.crt"},
		"slow mount":          {newPod(time.Minute, creating, mount("failed to sync secret cache")), "RollingOut", "waiting"},
		"first failed pull":   {newPod(time.Second, waiting("ErrImagePull")), "RollingOut", "waiting"},
		"pull on a late node": {newPod(time.Minute+time.Second, latePull), "RollingOut", "waiting"},
		"failed pulls":        {newPod(gracePeriod, waiting("ImagePullBackOff")), "RolloutFailed", "cannot pull image plimsoll:test (why)"},
		"image runs as root":  {newPod(0, waiting("CreateContainerConfigError")), "RolloutFailed", "CreateContainerConfigError: why"},
		"one crash":           {newPod(0, exited(1, time.Second, "Error")), "RollingOut", "waiting"},
		"crash loop":          {newPod(0, exited(2, time.Second, "Error")), "RolloutFailed", "(exit code 1: Error: bad certificate)"},
		"out of memory":       {newPod(0, exited(2, time.Minute, "OOMKilled")), "RolloutFailed", "raise spec.deployment.resources.limits.memory"},
		"exit after a week":   {newPod(0, exited(7, 168*time.Hour, "Error")), "RollingOut", "waiting"},
		"pods refused":        {deployment(0, quota), "RolloutFailed", "exceeded quota"},
		"refused before edit": {deployment(1, quota), "RollingOut", "waiting"},
		"refused just after an edit": {func(t *testing.T, s *scene) {
			deployment(0, quota)(t, s)
			s.seen.Deployment.ManagedFields = []metav1.ManagedFieldsEntry{{
				Manager: objects.OperatorName, Operation: metav1.ManagedFieldsOperationApply, Time: new(metav1.NewTime(testNow)),
			}}
		}, "RollingOut", "waiting"},
		"briefly unready":       {standbyUnready(time.Minute), "RollingOut", "waiting"},
		"unready for good":      {standbyUnready(10 * time.Minute), "RolloutFailed", "pod b has not been ready for 600 seconds"},
		"never given a sandbox": {newPod(10*time.Minute, creating), "RolloutFailed", "kubectl describe pod -n plimsoll-system new"},
		"deadline": {
			deployment(0, appsv1.DeploymentCondition{Type: appsv1.DeploymentProgressing, Reason: "ProgressDeadlineExceeded"}),
			"RolloutFailed", "no new replica became ready in 600 seconds",
		},
		"denied API": {func(t *testing.T, s *scene) {
			s.roll(t, tunedSpec)
			s.seen.Denied = "list nodes"
		}, "RolloutFailed", "plimsoll-scheduler may not list nodes"},
		"failed pod of a reverted edit": {func(t *testing.T, s *scene) {
			newPod(gracePeriod, unfit)(t, s)
			s.edit(t, "{}")
			s.seen.Deployment.Spec = s.plan.Objects.Deployment.Spec
		}, "RollingOut", "waiting"},
	})
}
