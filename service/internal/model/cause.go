package model

// Cause is why a machine is deleted. It is stored.
type Cause string

// The causes.
const (
	ScaledIn  Cause = "ScaledIn"
	Outdated  Cause = "Outdated"
	Unhealthy Cause = "Unhealthy"
	Evicted   Cause = "Evicted"
	// Deleted means that someone deleted the Machine.
	Deleted Cause = "Deleted"
	// Stopped means that the cluster hibernates.
	Stopped Cause = "Stopped"
)
