package reason

// The reasons that a RolloutPolicy gives.
const (
	// WaitingForWave is that of masters or workers whose cluster has not been admitted.
	WaitingForWave Reason = "WaitingForWave"
	// RolloutOrder is that of a plan's notes.
	RolloutOrder Reason = "RolloutOrder"
)
