package load

import (
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// maxPodInterval is the longest time between two fetches of pods, whatever the source claims.
	maxPodInterval = 5 * time.Minute
	// maxTimeToFirstSample is how long a pod may run before a source is expected to have a sample of it.
	maxTimeToFirstSample = 3 * time.Minute
)

var errNoPodReply = errors.New("the source has not answered yet")

// podSamples is the last reply about pods. Its maps are never modified.
type podSamples struct {
	byUID map[types.UID]podRecord
	// newestByNode has the time of the newest sample of a pod on each node, or the zero time if there is none.
	// It leaves out the nodes whose pods are all too new to have a sample.
	newestByNode map[string]time.Time
	interval     time.Duration
	// err is the error of the last fetch.
	err error
}

type podRecord struct {
	PodSample
	skew clockSkew
}

// next matches a reply to the pods. After an error, the last samples stay in use until they are too old.
func (p podSamples) next(pods []*corev1.Pod, fetched *PodSamples, err error, now time.Time) podSamples {
	if p.err = err; err != nil {
		return p
	}
	next := podSamples{
		byUID:        make(map[types.UID]podRecord, len(fetched.ByName)),
		newestByNode: make(map[string]time.Time, len(p.newestByNode)),
		interval:     min(fetched.Interval, maxPodInterval),
	}
	for _, pod := range pods {
		started, running := RunningSince(pod)
		if !running {
			continue
		}
		sample, ok := fetched.ByName[types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}]
		record := podRecord{sample, p.byUID[pod.UID].skew}
		record.skew.correct(&record.Since, &record.Time, now)
		// An earlier sample is of an earlier pod with this name.
		if ok && !record.Time.Before(started) {
			next.byUID[pod.UID] = record
			if record.Time.After(next.newestByNode[pod.Spec.NodeName]) {
				next.newestByNode[pod.Spec.NodeName] = record.Time
			}
		} else if _, known := next.newestByNode[pod.Spec.NodeName]; !known && IsDueASample(pod, now) {
			next.newestByNode[pod.Spec.NodeName] = time.Time{}
		}
	}
	return next
}
