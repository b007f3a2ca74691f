package reason

// The reasons of adopting a cluster that upstream built.
const (
	Adopting       Reason = "Adopting"
	ClusterAdopted Reason = "ClusterAdopted"
	NotAdoptable   Reason = "NotAdoptable"
	UpstreamActive Reason = "UpstreamActive"
)
