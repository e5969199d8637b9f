package targetloadpacking

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/checkpoint"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// checkpointVersion changes when a field of savedWorkload changes its meaning. A field can be added without a new version.
const checkpointVersion = 1

// savedUnit is a millicore and a MiB. Whole numbers of these compress well.
var savedUnit = load.Amounts{load.CPU: 1, load.Memory: 1 << 20}

// savedWorkload is a workloadHistory in a checkpoint. Times are in seconds since 1970. Arrays are by load.Resource.
type savedWorkload struct {
	Namespace   string                         `json:"namespace"`
	Kind        string                         `json:"kind"`
	Name        string                         `json:"name"`
	FirstSeen   int64                          `json:"firstSeen"`
	LastSeen    int64                          `json:"lastSeen"`
	Requests    [len(load.Resources)]uint32    `json:"requests"`
	Average     [len(load.Resources)]savedPeak `json:"average"`
	Skew        [len(load.Resources)]uint32    `json:"skew,omitzero"`
	Startup     [len(load.Resources)]savedPeak `json:"startup,omitzero"`
	Established bool                           `json:"established,omitempty"`
}

type savedPeak struct {
	PeriodStart int64                   `json:"periodStart"`
	Periods     [1 + fullPeriods]uint32 `json:"periods"`
}

// Save implements checkpoint.State. If not all workloads fit, it keeps those that ran last and, of those, the busiest.
func (o *observer) Save() (v1alpha1.CheckpointEntry, error) {
	o.mu.Lock()
	records := make([]savedWorkload, 0, len(o.history))
	for key, w := range o.history {
		record := savedWorkload{Namespace: key.Namespace, Kind: key.Kind, Name: key.Name, FirstSeen: w.firstSeen.Unix(), LastSeen: w.lastSeen.Unix(), Established: w.established}
		for _, r := range load.Resources {
			record.Requests[r], record.Skew[r] = inSavedUnits(w.requests[r], r), inSavedUnits(w.skew[r], r)
			record.Average[r], record.Startup[r] = w.average[r].saved(r), w.startup[r].saved(r)
		}
		records = append(records, record)
	}
	o.mu.Unlock()
	peakCPU := func(w *savedWorkload) uint32 { return slices.Max(w.Average[load.CPU].Periods[:]) }
	slices.SortFunc(records, func(a, b savedWorkload) int {
		return cmp.Or(cmp.Compare(b.LastSeen, a.LastSeen), cmp.Compare(peakCPU(&b), peakCPU(&a)))
	})
	return checkpoint.Encode(checkpointVersion, records)
}

// Restore implements checkpoint.State. Of two histories of a workload, it keeps the one that began first.
// Predictions use the result from the next refresh on.
func (o *observer) Restore(entry v1alpha1.CheckpointEntry) error {
	records, err := checkpoint.Decode[savedWorkload](checkpointVersion, entry)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(records, func(w savedWorkload) bool { return w.Name == "" }); i >= 0 {
		return fmt.Errorf("record %d names no workload", i)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, record := range records {
		key := historyKey{record.Namespace, record.Kind, record.Name}
		if own := o.history[key]; own != nil && own.firstSeen.Unix() <= record.FirstSeen {
			continue
		}
		w := &workloadHistory{firstSeen: time.Unix(record.FirstSeen, 0), lastSeen: time.Unix(record.LastSeen, 0), established: record.Established}
		for _, r := range load.Resources {
			w.requests[r], w.skew[r] = float64(record.Requests[r])*savedUnit[r], float64(record.Skew[r])*savedUnit[r]
			w.average[r], w.startup[r] = record.Average[r].restored(r), record.Startup[r].restored(r)
		}
		o.history[key] = w
	}
	return nil
}

func (m *movingPeak) saved(r load.Resource) savedPeak {
	if m.periodStart.IsZero() {
		return savedPeak{}
	}
	saved := savedPeak{PeriodStart: m.periodStart.Unix()}
	for i, amount := range m.periods {
		saved.Periods[i] = inSavedUnits(amount, r)
	}
	return saved
}

func (s savedPeak) restored(r load.Resource) movingPeak {
	if s == (savedPeak{}) {
		return movingPeak{}
	}
	restored := movingPeak{periodStart: time.Unix(s.PeriodStart, 0)}
	for i, units := range s.Periods {
		restored.periods[i] = float64(units) * savedUnit[r]
	}
	return restored
}

// inSavedUnits rounds up, so that a restart never lowers a peak.
func inSavedUnits(amount float64, r load.Resource) uint32 {
	return uint32(min(math.Ceil(amount/savedUnit[r]), math.MaxUint32))
}
