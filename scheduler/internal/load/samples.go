package load

import (
	"errors"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// deletedNodeTTL is how long a node is kept after its deletion, to recognise a new node of its name. It outlasts a load-watcher's window.
const deletedNodeTTL = 30 * time.Minute

// nodeSamples has each node's last sample, however old, by node name.
type nodeSamples map[string]*nodeRecord

type nodeRecord struct {
	uid types.UID
	// recreated is true if an earlier node had this name.
	recreated  bool
	lastListed time.Time
	// withMemory is the last sample that had the memory too.
	sample, withMemory Sample
	skew               clockSkew
}

// freshSample returns the newest sample that has all that the subscriber wants, or else the newest one.
func (r *nodeRecord) freshSample(s *Subscription, now time.Time) (Sample, bool) {
	if s.Memory && now.Sub(r.withMemory.Time) <= s.MaxAge() {
		return r.withMemory, true
	}
	return r.sample, now.Sub(r.sample.Time) <= s.MaxAge()
}

// update records a reply. A node that the reply leaves out keeps its last sample.
func (n nodeSamples) update(nodes []*corev1.Node, fetched map[string]Sample, now time.Time) {
	for _, node := range nodes {
		record := n[node.Name]
		if record == nil || record.uid != node.UID {
			record = &nodeRecord{uid: node.UID, recreated: record != nil}
			n[node.Name] = record
		}
		record.lastListed = now
		sample, ok := fetched[node.Name]
		if !ok {
			continue
		}
		record.skew.correct(&sample.Since, &sample.Time, now)
		created := node.CreationTimestamp.Time
		if sample.Time.Before(created) || record.recreated && sample.Since.Before(created) {
			continue // It shows an earlier node.
		}
		record.sample = sample
		if sample.MemoryPercent != nil {
			record.withMemory = sample
		}
	}
	maps.DeleteFunc(n, func(_ string, record *nodeRecord) bool { return now.Sub(record.lastListed) > deletedNodeTTL })
}

// clockSkew is how far a source's clock was ahead when it gave its last new sample of a node or pod.
// Such a sample would stay fresh for too long, and would seem to include newer pods.
type clockSkew struct {
	sourceTime time.Time
	ahead      time.Duration
}

// correct moves a sample's window back, so that it ends no later than the sample first arrived.
// A source that has frozen repeats its sample, which thus grows old like any other.
func (c *clockSkew) correct(since, end *time.Time, now time.Time) {
	if !end.Equal(c.sourceTime) {
		c.sourceTime, c.ahead = *end, max(end.Sub(now), 0)
	}
	*since, *end = since.Add(-c.ahead), end.Add(-c.ahead)
}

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
