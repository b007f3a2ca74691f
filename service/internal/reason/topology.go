package reason

// ApplyingTopology is a Cluster's while its class is being applied to its objects.
const ApplyingTopology Reason = "ApplyingTopology"
