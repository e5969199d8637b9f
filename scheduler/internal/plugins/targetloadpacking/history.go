package targetloadpacking

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

const (
	// A peak is over the current period and the full ones before it.
	fullPeriods = 6
	// startupPeriodLength is about as long as a rollout, so the start-up peak covers several rollouts.
	startupPeriodLength = 10 * time.Minute
	// establishedAfter is how long a workload must have run before low usage counts. Until then it may be waiting for its first traffic.
	establishedAfter = 10 * time.Minute
	// skewedAbove is the multiple of the average above which a busy pod counts as different. Smaller differences even out on a node.
	skewedAbove = 1.5
	// skewWeight is the weight of the newest sample in a workload's skew.
	skewWeight = 0.1

	// historyTTL outlasts the pause between two runs of a daily CronJob.
	historyTTL = 48 * time.Hour
	// oneOffTTL is shorter, because the history of a Job or a bare pod is of no use once its pods are gone.
	oneOffTTL = 10 * time.Minute
	// maxWorkloads bounds the history's memory.
	maxWorkloads = 50_000
)

// peakWindow is how far back a peak goes. A node that is short of CPU slows its pods down,
// but one that is short of memory evicts them. So memory is remembered for a whole daily cycle.
var peakWindow = [...]time.Duration{load.CPU: time.Hour, load.Memory: 24 * time.Hour}

// history has what each workload's pods have used recently.
type history map[historyKey]*workloadHistory

type workloadHistory struct {
	// average is over the pods that have started. A node adds up pods of many workloads, so each workload's busiest pod would overstate its load.
	average [len(load.Resources)]movingPeak
	// skew is how much more than the average a busy pod uses. It is a moving mean, because single samples are noisy.
	skew load.Amounts
	// startup is what a busy pod has used while it was starting.
	startup [len(load.Resources)]movingPeak
	// requests are the average per pod when average was last recorded.
	requests load.Amounts
	// established is true once the workload has run for establishedAfter.
	established bool
	// firstSeen and lastSeen are the times of the first and the last sample.
	firstSeen, lastSeen time.Time
}

// movingPeak has the highest value of each recent period, newest first.
// A period begins only when a value is recorded, so a CronJob's last runs count.
type movingPeak struct {
	periods     [1 + fullPeriods]float64
	periodStart time.Time
}

// peak is a workloadHistory as of one refresh.
type peak struct {
	average, skew, startup, requests load.Amounts
	established                      bool
}

// record adds the pods' samples, and drops what is too old.
func (h history) record(pods []*observedPod, now time.Time) {
	type samples struct{ started, starting []*observedPod }
	byWorkload := make(map[historyKey]*samples, len(h))
	for _, pod := range pods {
		if !pod.sampled || pod.DeletionTimestamp != nil {
			continue
		}
		for w := range pod.keys.all {
			s := byWorkload[w]
			if s == nil {
				s = &samples{}
				byWorkload[w] = s
			}
			if pod.starting {
				s.starting = append(s.starting, pod)
			} else {
				s.started = append(s.started, pod)
			}
		}
	}
	for key, s := range byWorkload {
		w := h[key]
		if w == nil {
			w = &workloadHistory{firstSeen: now}
			h[key] = w
		}
		w.lastSeen = now
		if len(s.started) > 0 {
			w.recordStarted(s.started, now)
		}
		if len(s.starting) > 0 {
			for r, used := range busyPod(s.starting) {
				w.startup[r].record(used, now, startupPeriodLength)
			}
		}
	}
	h.prune(now)
}

func (w *workloadHistory) recordStarted(pods []*observedPod, now time.Time) {
	var used, requests load.Amounts
	since := w.firstSeen
	for _, pod := range pods {
		used, requests = used.Plus(pod.used), requests.Plus(pod.demands.requests)
		if pod.started.Before(since) {
			since = pod.started
		}
	}
	weight := skewWeight
	if w.average[load.CPU].periodStart.IsZero() {
		weight = 1
	}
	average, busy := used.DividedBy(float64(len(pods))), busyPod(pods)
	for _, r := range load.Resources {
		w.average[r].record(average[r], now, peakWindow[r]/fullPeriods)
		var skew float64
		if busy[r] > skewedAbove*average[r] {
			skew = busy[r] - average[r]
		}
		w.skew[r] += weight * (skew - w.skew[r])
	}
	w.requests = requests.DividedBy(float64(len(pods)))
	w.established = w.established || now.Sub(since) >= establishedAfter
}

// busyPod returns the 90th percentile of the pods' usage, and reorders pods.
// Of up to ten pods, that is the busiest. Of more pods, it leaves out the outliers.
func busyPod(pods []*observedPod) (busy load.Amounts) {
	for _, r := range load.Resources {
		slices.SortFunc(pods, func(a, b *observedPod) int { return cmp.Compare(a.used[r], b.used[r]) })
		busy[r] = pods[len(pods)*9/10].used[r]
	}
	return busy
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
	maps.DeleteFunc(h, func(key historyKey, w *workloadHistory) bool {
		age := now.Sub(w.lastSeen)
		return age > historyTTL || age > oneOffTTL && !key.recurs()
	})
	if excess := len(h) - maxWorkloads; excess > 0 {
		byAge := slices.SortedFunc(maps.Keys(h), func(a, b historyKey) int { return h[a].lastSeen.Compare(h[b].lastSeen) })
		for _, key := range byAge[:excess] {
			delete(h, key)
		}
	}
}

func (h history) peaks() map[historyKey]peak {
	peaks := make(map[historyKey]peak, len(h))
	for key, w := range h {
		highest := peak{skew: w.skew, requests: w.requests, established: w.established}
		for _, r := range load.Resources {
			highest.average[r], highest.startup[r] = slices.Max(w.average[r].periods[:]), slices.Max(w.startup[r].periods[:])
		}
		peaks[key] = highest
	}
	return peaks
}
