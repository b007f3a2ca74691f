package reason

// The reasons of a plan's notes.
const (
	Conflict          Reason = "Conflict"
	Gate              Reason = "Gate"
	MaintenanceWindow Reason = "MaintenanceWindow"
	NamespaceMissing  Reason = "NamespaceMissing"
	NotCounted        Reason = "NotCounted"
	NotFound          Reason = "NotFound"
	NotPlanned        Reason = "NotPlanned"
	OnDelete          Reason = "OnDelete"
	Paused            Reason = "Paused"
	QuotaNotChecked   Reason = "QuotaNotChecked"
	Repeated          Reason = "Repeated"
	RolloutScheduled  Reason = "RolloutScheduled"
	SecretUnreadable  Reason = "SecretUnreadable"
	Skipped           Reason = "Skipped"
	Unreachable       Reason = "Unreachable"
	Warning           Reason = "Warning"
)
