package manifest

import (
	"strings"
	"sync/atomic"
)

const (
	// maxFileSize leaves room for a snapshot of 5,000 nodes and 150,000 pods.
	maxFileSize = 1 << 30
	// maxObjectSize is several times what an API server accepts.
	maxObjectSize = 16 << 20
	// maxSeparators bounds the values of an object before it is parsed. A parser needs hundreds of bytes for each.
	maxSeparators = 1_000_000
	// maxAliased is far beyond any honest use of anchors, and takes milliseconds to expand.
	maxAliased = 1 << 20
	// maxDepth is several times that of the deepest CRDs.
	maxDepth = 200

	// These two bound all that one call of Read returns.
	maxObjects = 500_000
	maxMemory  = 2 << 30

	// These estimate what a command needs for an object that it keeps and validates, and for an error.
	keptObjectBytes = 32 << 10
	keptValueBytes  = 2 << 10
	problemBytes    = 1 << 10
)

const (
	tooDeep        = "this object nests more than the limit of %d levels deep, as none in Kubernetes does; check what wrote it"
	tooManyObjects = "the input has more than the limit of %d objects; leave out those that are not needed"
)

func (s source) checkSize() *Problem {
	const fix = "only a List, as kubectl prints it, may be larger"
	if len(s.text) > maxObjectSize {
		return s.tooLarge("this object is larger than the limit of %d MiB; %s", maxObjectSize>>20, fix)
	}
	separators := 0
	for _, separator := range ",:[{-?" {
		separators += strings.Count(s.text, string(separator))
	}
	if separators > maxSeparators {
		return s.tooLarge("this object has more than the limit of %d commas, colons, dashes and brackets; %s", maxSeparators, fix)
	}
	return nil
}

// usage is what the objects of one call of Read have cost so far. They may be decoded on another goroutine.
type usage struct{ objects, bytes atomic.Int64 }

// admit counts an object or a problem, and returns a problem if there is no room for it.
func (u *usage) admit(at Position) *Problem {
	switch {
	case u.objects.Add(1) > maxObjects:
		return at.problem(tooManyObjects, maxObjects)
	case u.bytes.Load() > maxMemory:
		return at.problem("the objects up to here need more than the limit of %d GiB of memory; give fewer or smaller ones", maxMemory>>30)
	}
	return nil
}
