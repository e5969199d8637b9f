package targetloadpacking

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"plimsoll.dev/plimsoll/scheduler/internal/checkpoint"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

func restoreFrom(g Gomega, into, from *observer) {
	entry, err := from.Save()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(into.Restore(entry)).To(Succeed())
}

func TestRestoredHistoryAgesLikeTheSavedOne(t *testing.T) {
	g, start := NewWithT(t), time.Unix(1e9, 0)
	running, restarted := &observer{history: history{}}, &observer{history: history{}}
	for minute := range 3000 {
		// The usage falls, so each period holds the peak in its turn.
		pod := using("service", float64(5000-minute)*mebibyte/1024)
		pod.used[load.Memory] *= 1024
		now := start.Add(time.Duration(minute) * time.Minute)
		busier, starting := new(*pod), new(*pod)
		busier.used, starting.starting = pod.used.Plus(load.Amounts{200, 200 * mebibyte}), true
		pods := []*observedPod{pod, busier, starting}
		running.history.record(pods, now)
		restarted.history.record(pods, now)
		if minute%97 == 0 {
			next := &observer{history: history{}}
			restoreFrom(g, next, restarted)
			restarted = next
		}
		g.Expect(restarted.history.peaks()).To(Equal(running.history.peaks()), "minute %d", minute)
	}
}

func TestRestoreKeepsTheHistoryThatBeganFirst(t *testing.T) {
	g, start := NewWithT(t), time.Unix(1e9, 0)
	saved, own := &observer{history: history{}}, &observer{history: history{}}
	saved.history.record([]*observedPod{using("longer in the checkpoint", 900), using("only in the checkpoint", 800), using("as long", 100)}, start)
	own.history.record([]*observedPod{using("as long", 700)}, start)
	own.history.record([]*observedPod{using("longer in the checkpoint", 100), using("new", 600)}, start.Add(time.Minute))
	restoreFrom(g, own, saved)
	for name, want := range map[string]float64{"longer in the checkpoint": 900, "only in the checkpoint": 800, "as long": 700, "new": 600} {
		g.Expect(own.history.peaks()[job(name)].average[load.CPU]).To(Equal(want), name)
	}
}

func TestRecordsOfAnotherShapeAreRefused(t *testing.T) {
	g, o := NewWithT(t), &observer{history: history{}}
	entry, err := checkpoint.Encode(checkpointVersion, []savedWorkload{{Name: "web"}, {}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(o.Restore(entry)).To(MatchError("record 1 names no workload"))
	g.Expect(o.history).To(BeEmpty())
}

// The manual states this capacity. Random names and usage compress worse than real ones.
func TestFullCheckpointKeepsTheWorkloadsThatRanLast(t *testing.T) {
	const documented = 5000
	g, random, now := NewWithT(t), rand.New(rand.NewPCG(1, 1)), time.Unix(1e9, 0)
	saved, restored := &observer{history: history{}}, &observer{history: history{}}
	name := func(i int) historyKey {
		return historyKey{fmt.Sprint("team-", i%200), "Deployment", fmt.Sprintf("service-%x", uint32(i)*2654435761)}
	}
	for i := range 2 * documented {
		w, size := &workloadHistory{firstSeen: now}, 2000*random.Float64()
		for period := range 1 + fullPeriods {
			used := load.Amounts{size * (1 + random.Float64()), size * (1 + random.Float64()) * mebibyte}
			w.lastSeen = now.Add(time.Duration(period)*peakWindow[load.Memory] - time.Duration(i)*time.Second)
			for r, amount := range used {
				w.average[r].record(amount, w.lastSeen, time.Hour)
				w.startup[r].record(amount*(1+random.Float64()), w.lastSeen.Add(-time.Duration(random.IntN(3600))*time.Second), time.Hour)
			}
			w.skew, w.requests = used.DividedBy(10), load.Amounts{500, 512 * mebibyte}
		}
		saved.history[name(i)] = w
	}
	restoreFrom(g, restored, saved)
	g.Expect(len(restored.history)).To(And(BeNumerically(">=", documented), BeNumerically("<", len(saved.history))))
	for i := range len(restored.history) {
		g.Expect(restored.history[name(i)]).NotTo(BeNil(), "workload %d", i)
	}
}
