package fastpath

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

const (
	// maxResultBytes bounds the cached results of one profile.
	maxResultBytes = 12 << 20
	// maxRejections bounds the different statuses of one plugin for one signature. Any more are not cached.
	maxRejections = 16
	// resultsOverhead estimates the bytes of a cache entry besides its column, with all its rejections.
	resultsOverhead = 1 << 10
)

type resultKey struct {
	plugin, extensionPoint string
	signature              signature
}

// results are one plugin's filter results or raw scores, for the pods of one signature.
type results struct {
	column[uint16]
	// version is the plugin's, as of syncedAt.
	version int64

	// rejections has one status for all nodes with equal rejections.
	rejections [maxRejections]*fwk.Status
}

func (r *results) bytes() int { return r.column.bytes() + resultsOverhead }

// resultsFor returns a plugin's cached results for the pod, less those that are stale.
// It returns nil if the plugin's results cannot be cached.
func (p *profile) resultsFor(pod *corev1.Pod, plugin, extensionPoint string, t *traits) *results {
	if t.reads == nil {
		return nil
	}
	podSignature, err := t.reads.sign(pod)
	if err != nil {
		return nil
	}
	var version int64
	if t.version != nil {
		version = t.version()
	}
	key := resultKey{plugin, extensionPoint, podSignature}
	r := cmp.Or(p.results.entries[key], &results{})
	defer p.results.keep(key, r, r.bytes())
	if r.version != version {
		r.values, r.version = r.values[:0], version
	}
	if t.scope == scopeNodeObject {
		r.dropChanged(p.nodes.objectChangedAt, p.nodes.now)
	} else {
		r.dropChanged(p.nodes.changedAt, p.nodes.now)
	}
	return r
}

// A filter result is stored as passed, or as firstRejection plus an index into results.rejections.
const (
	passed = iota + missing + 1
	firstRejection
)

// status finds nothing in nil results.
func (r *results) status(s slot) (_ *fwk.Status, ok bool) {
	if r == nil {
		return nil, false
	}
	value := r.values[s]
	if value < firstRejection {
		return nil, value == passed
	}
	return r.rejections[value-firstRejection], true
}

// setStatus takes nil or a rejection.
func (r *results) setStatus(s slot, status *fwk.Status) {
	if status == nil {
		r.values[s] = passed
		return
	}
	for i := range uint16(maxRejections) {
		if r.rejections[i] == nil {
			r.rejections[i] = status
		}
		if known := r.rejections[i]; known.Code() == status.Code() && slices.Equal(known.Reasons(), status.Reasons()) {
			r.values[s] = firstRejection + i
			return
		}
	}
}

// score finds nothing in nil results.
func (r *results) score(s slot) (_ int64, ok bool) {
	if r == nil {
		return 0, false
	}
	return int64(r.values[s]) - 1, r.values[s] != missing
}

// setScore stores the score plus one, to tell a score of 0 from a missing one. It ignores a score that does not fit.
func (r *results) setScore(s slot, score int64) {
	if score >= 0 && score < math.MaxUint16 {
		r.values[s] = uint16(score) + 1
	}
}

// column has a value for each slot. It holds no pointers, so the garbage collector does not scan it.
type column[T uint16 | int32] struct {
	values   []T
	syncedAt epoch
}

// missing is the value of a slot for which nothing is cached.
const missing = 0

// dropChanged forgets the values of the nodes that have changed since the last call, and adds the new slots.
func (c *column[T]) dropChanged(changedAt []epoch, now epoch) {
	for s := range c.values {
		if changedAt[s] > c.syncedAt {
			c.values[s] = missing
		}
	}
	c.values, c.syncedAt = append(c.values, make([]T, len(changedAt)-len(c.values))...), now
}

func (c *column[T]) bytes() int { return binary.Size(T(0)) * cap(c.values) }

func (c *column[T]) usedAt() epoch { return c.syncedAt }

type sizedColumn interface {
	bytes() int
	usedAt() epoch
}

// columnCache evicts the least recently used columns when all of them together exceed maxBytes.
type columnCache[K comparable, V sizedColumn] struct {
	entries  map[K]V
	maxBytes int
}

func newColumnCache[K comparable, V sizedColumn](maxBytes int) *columnCache[K, V] {
	return &columnCache[K, V]{map[K]V{}, maxBytes}
}

// keep takes a column that has just been used, and its size before. It never evicts a column that the same cycle has used.
func (c *columnCache[K, V]) keep(key K, used V, bytesBefore int) {
	if c.entries[key] = used; used.bytes() == bytesBefore {
		return
	}
	total := 0
	for _, entry := range c.entries {
		total += entry.bytes()
	}
	for total > c.maxBytes {
		oldest, at := key, used.usedAt()
		for k, entry := range c.entries {
			if entry.usedAt() < at {
				oldest, at = k, entry.usedAt()
			}
		}
		if oldest == key {
			return
		}
		total -= c.entries[oldest].bytes()
		delete(c.entries, oldest)
	}
}
