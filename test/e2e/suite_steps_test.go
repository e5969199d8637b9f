package e2e

import "plimsoll.dev/plimsoll/test/steps"

// Short names for the steps that most specs take.
var (
	kubectl            = local.MustKubectl
	addLikeNodes       = local.AddLikeNodes
	addNodes           = local.AddNodes
	applyProfile       = local.ApplyProfile
	applyProfileYAML   = local.ApplyProfileYAML
	applySample        = local.ApplySample
	awaitBound         = local.AwaitBound
	awaitCondition     = local.AwaitCondition
	awaitReady         = local.AwaitReady
	awaitUnschedulable = local.AwaitUnschedulable
	backdate           = local.Backdate
	create             = local.Create
	deleteProfile      = local.DeleteProfile
	leaderPod          = local.LeaderPod
	listPods           = local.ListPods
	newNamespace       = local.NewNamespace
	ofApp              = steps.OfApp
	ofProfile          = steps.OfProfile
	place              = local.Place
	podsPerNode        = steps.PodsPerNode
	podsPerZone        = local.PodsPerZone
	submitProfile      = local.SubmitProfile
	submitYAML         = local.SubmitYAML
	whyUnschedulable   = steps.WhyUnschedulable
)
