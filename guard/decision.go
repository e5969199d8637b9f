package guard

// reason is why a request was admitted or refused. It is the value of a metric's label.
type reason string

// Reasons to admit a request.
const (
	reasonNoConflict         reason = "NoConflict"
	reasonSchedulerDisagrees reason = "SchedulerInsisted"
	// reasonWaitedTooLong is for a pod to which a nominated pod's hold has given way.
	reasonWaitedTooLong reason = "WaitedTooLong"
	// reasonUnchecked is for a request that the guard cannot check, or that the API server will refuse by itself.
	reasonUnchecked reason = "Unchecked"
)

// Reasons to refuse a request.
const (
	reasonResources    reason = "InsufficientResources"
	reasonHostPort     reason = "HostPortInUse"
	reasonAntiAffinity reason = "AntiAffinity"
	reasonNominatedPod reason = "NominatedPod"
	reasonDevice       reason = "DeviceAllocated"
	reasonHandover     reason = "LeaderChanging"
)

type decision struct {
	admitted bool
	reason   reason
	// message explains a refusal. Schedulers copy it into the pod's events.
	message string
	// portUsers have a host port for which the pod was refused.
	portUsers []*cachedPod
}

func admitted(why reason) decision { return decision{admitted: true, reason: why} }

func refused(why reason, message string) decision { return decision{reason: why, message: message} }
