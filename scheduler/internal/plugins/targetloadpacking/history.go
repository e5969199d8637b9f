package targetloadpacking

import (
	"maps"
	"slices"
	"time"

	"plimsoll.dev/plimsoll/scheduler/internal/usage"
)

const (
	// A peak is over the current period and the full ones before it.
	fullPeriods = 6
	// historyTTL outlasts the pause between two runs of a daily CronJob.
	historyTTL = 48 * time.Hour
	// barePodTTL is shorter, because the history of a pod without a controller is of no use once that pod is gone.
	barePodTTL = 10 * time.Minute
	// maxWorkloads bounds the history's memory, at about 25 MiB.
	maxWorkloads = 50_000
)

// peakWindow is how far back a peak goes. A node that is short of CPU slows its pods down,
// but one that is short of memory evicts them. So memory is remembered for a whole daily cycle.
var peakWindow = [...]time.Duration{usage.CPU: time.Hour, usage.Memory: 24 * time.Hour}

// history has each workload's recent average usage per pod.
//
// It is the average because a node adds up pods of many workloads. The busiest of a large workload's pods would overstate them all.
type history map[workload]*workloadHistory

type workloadHistory struct {
	usage [len(usage.Resources)]movingPeak
	// requests are the average per pod when the workload was last sampled.
	requests usage.Amounts
	// firstSeen and lastSeen are the times of the first and the last sample.
	firstSeen, lastSeen time.Time
}

// movingPeak has the highest value of each recent period, newest first.
// A period begins only when a value is recorded, so a CronJob's last runs count.
type movingPeak struct {
	periods     [1 + fullPeriods]float64
	periodStart time.Time
}

// peak is a workload's highest recent average usage per pod, and its average requests per pod.
type peak struct {
	usage, requests usage.Amounts
}

// record adds the samples of the steady pods, and drops what is too old.
func (h history) record(pods []observedPod, now time.Time) {
	type total struct {
		pods           float64
		used, requests usage.Amounts
	}
	totals := make(map[workload]total, len(h))
	for _, pod := range pods {
		if pod.steady {
			t := totals[pod.workload]
			totals[pod.workload] = total{t.pods + 1, t.used.Plus(pod.used), t.requests.Plus(podRequests(pod.Pod))}
		}
	}
	for w, t := range totals {
		if h[w] == nil {
			h[w] = &workloadHistory{firstSeen: now}
		}
		h[w].record(t.used.DividedBy(t.pods), t.requests.DividedBy(t.pods), now)
	}
	h.prune(now)
}

func (w *workloadHistory) record(used, requests usage.Amounts, now time.Time) {
	for _, r := range usage.Resources {
		w.usage[r].record(used[r], now, peakWindow[r]/fullPeriods)
	}
	w.requests, w.lastSeen = requests, now
}

func (m *movingPeak) record(value float64, now time.Time, periodLength time.Duration) {
	// A period from a checkpoint can lie in the future, if the replica that saved it had a wrong clock.
	if now.Sub(m.periodStart).Abs() >= periodLength {
		copy(m.periods[1:], m.periods[:])
		m.periods[0], m.periodStart = 0, now
	}
	m.periods[0] = max(m.periods[0], value)
}

func (h history) prune(now time.Time) {
	maps.DeleteFunc(h, func(key workload, w *workloadHistory) bool {
		age := now.Sub(w.lastSeen)
		return age > historyTTL || key.kind == "" && age > barePodTTL
	})
	if excess := len(h) - maxWorkloads; excess > 0 {
		byAge := slices.SortedFunc(maps.Keys(h), func(a, b workload) int { return h[a].lastSeen.Compare(h[b].lastSeen) })
		for _, key := range byAge[:excess] {
			delete(h, key)
		}
	}
}

func (h history) peaks() map[workload]peak {
	peaks := make(map[workload]peak, len(h))
	for key, w := range h {
		highest := peak{requests: w.requests}
		for _, r := range usage.Resources {
			highest.usage[r] = slices.Max(w.usage[r].periods[:])
		}
		peaks[key] = highest
	}
	return peaks
}
