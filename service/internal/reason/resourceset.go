package reason

// The reasons of ClusterResourceSets.
const (
	ApplyRefused     Reason = "ApplyRefused"
	InvalidManifest  Reason = "InvalidManifest"
	ResourceApplied  Reason = "ResourceApplied"
	WaitingForObject Reason = "WaitingForObject"
	WrongSecretType  Reason = "WrongSecretType"
)
