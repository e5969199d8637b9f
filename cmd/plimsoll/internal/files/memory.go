package files

import (
	"os"
	"runtime/debug"
)

// defaultMemoryLimit leaves room, under 4 GiB, for the program's code and for what the Go runtime does not count.
const defaultMemoryLimit = 3 << 30

// MemoryLimit returns the most bytes that a snapshot and its simulation may take: $GOMEMLIMIT, or else the default.
func MemoryLimit() int64 {
	if os.Getenv("GOMEMLIMIT") == "" {
		return defaultMemoryLimit
	}
	return debug.SetMemoryLimit(-1) // A negative limit only asks for the present one.
}
