package rebalance

import (
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/checkpoint"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

const (
	day = 24 * time.Hour
	// firstBackOff doubles with each failure, up to a day.
	firstBackOff = time.Hour

	// CheckpointEntry names the rebalancer's entry in the checkpoint.
	CheckpointEntry = "Rebalancing"
	entryVersion    = 1
)

// ledger has what must survive a change of leader: the evictions so far, the back-offs, and the recent peaks of requests. It is safe for concurrent use.
type ledger struct {
	// id tells this replica's records in underWay from an earlier leader's.
	id types.UID

	mu sync.Mutex
	// evictions has a record for each minute with an eviction, by minutes since 1970.
	evictions map[int64]record
	backOffs  map[string]record
	// peaks are by their time, in seconds since 1970.
	peaks map[int64]record
	// planned are the evictions that earlier leaders may have made after their last save.
	planned []record
	// underWay is what this leader may do before its next save. It is saved, but does not limit this leader.
	underWay []record
}

// record is the stored form.
type record struct {
	Kind recordKind `json:"kind"`
	// Time is that of the last eviction, or when the back-off or the peak expires.
	Time time.Time `json:"time"`
	// Count is the number of evictions, or of failures.
	Count int `json:"count,omitempty"`
	// Name is that of the node or workload to back off from.
	Name string `json:"name,omitempty"`
	// Requests are the CPU and memory of a peak.
	Requests load.Amounts `json:"requests,omitzero"`
	// Leader is set for a plan that was under way.
	Leader types.UID `json:"leader,omitempty"`
}

type recordKind string

const (
	kindEvictions recordKind = "Evictions"
	kindPlanned   recordKind = "Planned"
	kindBackOff   recordKind = "BackOff"
	kindPeak      recordKind = "Peak"
)

func newLedger() *ledger {
	return &ledger{id: uuid.NewUUID(), peaks: map[int64]record{}, evictions: map[int64]record{}, backOffs: map[string]record{}}
}

func (l *ledger) addEviction(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	minute := now.Unix() / 60
	l.evictions[minute] = record{Kind: kindEvictions, Time: now, Count: l.evictions[minute].Count + 1}
}

// counts returns the evictions that count against the hourly limit, and those of the last day. It forgets what is older.
func (l *ledger) counts(now time.Time) (lastHour int, status v1alpha1.RebalancingStatus) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.evictions, func(_ int64, r record) bool { return now.Sub(r.Time) > day })
	maps.DeleteFunc(l.backOffs, func(_ string, r record) bool { return now.Sub(r.Time) > day })
	l.planned = slices.DeleteFunc(l.planned, func(r record) bool { return now.Sub(r.Time) > time.Hour })
	for _, r := range l.planned {
		lastHour += r.Count
	}
	for _, r := range l.evictions {
		if status.Evictions += int32(r.Count); now.Sub(r.Time) <= time.Hour {
			lastHour += r.Count
		}
		if status.LastEvictionTime == nil || r.Time.After(status.LastEvictionTime.Time) {
			status.LastEvictionTime = new(metav1.NewTime(r.Time))
		}
	}
	return lastHour, status
}

// fail backs off from nodes and workloads, for longer each time.
func (l *ledger) fail(now time.Time, names ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, name := range names {
		failures := l.backOffs[name].Count
		l.backOffs[name] = record{Kind: kindBackOff, Name: name, Count: failures + 1, Time: now.Add(min(firstBackOff<<min(failures, 5), day))}
	}
}

func (l *ledger) backOff(name string, until time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.backOffs[name] = record{Kind: kindBackOff, Name: name, Time: until}
}

// backedOff returns the names whose back-off has not ended.
func (l *ledger) backedOff(now time.Time) sets.Set[string] {
	l.mu.Lock()
	defer l.mu.Unlock()
	names := sets.New[string]()
	for name, r := range l.backOffs {
		if r.Time.After(now) {
			names.Insert(name)
		}
	}
	return names
}

func (l *ledger) addPeak(requests load.Amounts, expires time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.peaks[expires.Unix()] = record{Kind: kindPeak, Time: expires, Requests: requests.Max(l.peaks[expires.Unix()].Requests)}
}

// peakRequests returns the highest of the peaks that have not expired.
func (l *ledger) peakRequests(now time.Time) (highest load.Amounts) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.peaks, func(_ int64, r record) bool { return !r.Time.After(now) })
	for _, r := range l.peaks {
		highest = highest.Max(r.Requests)
	}
	return highest
}

// setUnderWay has the next leader count these evictions as made, and leave the named nodes and workloads alone while a move may last.
func (l *ledger) setUnderWay(now time.Time, evictions int, names sets.Set[string]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.underWay = nil
	if evictions > 0 {
		l.underWay = append(l.underWay, record{Kind: kindPlanned, Time: now, Count: evictions, Leader: l.id})
	}
	for name := range names {
		l.underWay = append(l.underWay, record{Kind: kindBackOff, Name: name, Time: now.Add(readyTimeout), Leader: l.id})
	}
}

// Save implements checkpoint.State.
func (l *ledger) Save() (v1alpha1.CheckpointEntry, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return checkpoint.Encode(entryVersion, slices.Concat(
		slices.Collect(maps.Values(l.evictions)), l.planned, l.underWay, slices.Collect(maps.Values(l.peaks)), slices.Collect(maps.Values(l.backOffs))))
}

// Restore implements checkpoint.State.
func (l *ledger) Restore(entry v1alpha1.CheckpointEntry) error {
	records, err := checkpoint.Decode[record](entryVersion, entry)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.planned = nil // The entry is newer than the one that these came from.
	for _, r := range records {
		switch minute, known := r.Time.Unix()/60, l.backOffs[r.Name]; {
		case r.Leader == l.id:
		case r.Kind == kindPeak:
			r.Requests = r.Requests.Max(l.peaks[r.Time.Unix()].Requests)
			l.peaks[r.Time.Unix()] = r
		case r.Kind == kindEvictions && r.Count > l.evictions[minute].Count:
			l.evictions[minute] = r
		case r.Kind == kindPlanned:
			l.planned = append(l.planned, r)
		case r.Kind == kindBackOff:
			if r.Count = max(r.Count, known.Count); known.Time.After(r.Time) {
				r.Time = known.Time
			}
			l.backOffs[r.Name] = r
		}
	}
	return nil
}
