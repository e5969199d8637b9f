package importer

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
)

var (
	workloadKinds = []string{"Pod", "Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet"}

	shellWord = regexp.MustCompile(`[^\s"'\\;&|()]+`)
	// bareFlag may take the next word as its value.
	bareFlag   = regexp.MustCompile(`^--[^=]+$`)
	policyFlag = regexp.MustCompile(`^--policy[-_](config[-_]file|configmap)$`)
)

// workload reports whether o runs a scheduler. If so, it notes what about o is not imported.
func (f *finder) workload(o *manifest.Object) bool {
	if !slices.Contains(workloadKinds, o.Kind) {
		return false
	}
	containers := runningContainers(o)
	slices.SortStableFunc(containers, func(a, b corev1.Container) int { return schedulerRank(b) - schedulerRank(a) })
	if len(containers) == 0 || schedulerRank(containers[0]) == 0 {
		return false
	}
	scheduler, sidecars := containers[0], containers[1:]

	note := func(format string, args ...any) {
		f.result.note(o.Problem("", fmt.Sprintf(format, args...)))
	}
	note("%s %s is not imported; copy its replicas, resources, node selector and tolerations to spec.deployment", o.Kind, o.Name)
	flags := slices.DeleteFunc(flagNames(scheduler), func(flag string) bool { return flag == "--config" })
	if slices.ContainsFunc(flags, policyFlag.MatchString) {
		f.result.failed(o.Problem("", policyRemoved))
	} else if len(flags) > 0 {
		note("the scheduler's flags are not imported; check that you need none of them: %s", strings.Join(flags, ", "))
	}
	if schedulerRank(scheduler) == 1 {
		return true // Only a name suggests a scheduler, as Airflow's does. It would be wrong to advise stopping that.
	}
	for _, sidecar := range sidecars {
		note("the container %q is not imported, because a profile has no sidecars; if it is an extender or a load source, it has to keep running; "+
			"move it to a Deployment and Service of its own before you stop %s %s", sidecar.Name, o.Kind, o.Name)
	}
	return true
}

// runningContainers returns the containers of a pod or of a pod template, with the init containers that are sidecars.
func runningContainers(o *manifest.Object) []corev1.Container {
	// A Pod has no template, so Find stops at its spec. Errors in an object that is not imported are not this command's to report.
	var pod corev1.PodSpec
	_ = o.Nested(o.Value.Find("spec.template.spec")).Decode(&pod)
	return append(pod.Containers, slices.DeleteFunc(pod.InitContainers, func(c corev1.Container) bool {
		return ptr.Deref(c.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways
	})...)
}

// schedulerRank is 0 for a container that runs no scheduler, and higher the more it looks like kube-scheduler.
// A rank is needed because an extender in a sidecar often has "scheduler" in its name too.
func schedulerRank(container corev1.Container) int {
	programs := schedulerPrograms(container)
	if len(programs) == 0 {
		return 0
	}
	rank := 1
	if slices.ContainsFunc(programs, func(name string) bool { return strings.Contains(name, "kube-scheduler") }) {
		rank += 2
	}
	if slices.ContainsFunc(flagNames(container), func(flag string) bool { return flag == "--config" || policyFlag.MatchString(flag) }) {
		rank++
	}
	return rank
}

// schedulerPrograms returns the names of the container's image and programs that suggest a scheduler.
// It also finds a program that hyperkube, a shell or another wrapper starts.
func schedulerPrograms(container corev1.Container) []string {
	programs, words := []string{path.Base(container.Image)}, commandWords(container)
	for i, word := range words {
		isArgument := strings.HasPrefix(word, "-") || strings.Contains(word, "=") || i > 0 && bareFlag.MatchString(words[i-1])
		if i == 0 || !isArgument && path.Ext(word) == "" {
			programs = append(programs, path.Base(word))
		}
	}
	return slices.DeleteFunc(programs, func(name string) bool {
		// The descheduler has a --policy-config-file of its own.
		return !strings.Contains(name, "scheduler") || strings.Contains(name, "descheduler") || strings.Contains(name, "extender")
	})
}

func commandWords(container corev1.Container) []string {
	return shellWord.FindAllString(strings.Join(slices.Concat(container.Command, container.Args), " "), -1)
}

// flagNames leaves out the values, which may be secrets.
func flagNames(container corev1.Container) []string {
	var flags []string
	for _, word := range commandWords(container) {
		if name, _, _ := strings.Cut(word, "="); strings.HasPrefix(name, "--") && name != "--" || name == "-v" {
			flags = append(flags, name)
		}
	}
	return flags
}
