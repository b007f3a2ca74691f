// Package flag holds the daemon's settings. The path of each field, in lower case, is its flag
// and its key in the configuration file; in upper case it is its environment variable.
package flag

import (
	"net/netip"
	"time"
)

// Flags is every setting of the daemon.
type Flags struct {
	Service Service
	Server  Server
	Log     Log
}

// Service configures the controllers.
type Service struct {
	// Installation tells this operator's Azure resources from those of any other.
	Installation string
	// Resync is how soon a change made directly in Azure is noticed.
	Resync time.Duration
	// Workers is how many objects of one kind are reconciled at once.
	Workers int

	Azure          Azure
	IPAM           IPAM
	Kubernetes     Kubernetes
	LeaderElection LeaderElection
}

// Azure is the daemon's own identity, and the cloud that it talks to.
type Azure struct {
	SubscriptionID string
	TenantID       string
	ClientID       string

	// At most one of these four is set.
	ClientSecret          string
	ClientSecretFile      string
	ClientCertificateFile string
	ManagedIdentity       bool
	// FederatedTokenFile serves workload identities, and the daemon's own when none of the four is set.
	FederatedTokenFile string
	// CLI has the user's `az login` sign in for every identity. It is no setting: only plan offers it.
	CLI bool

	// Namespaces may use the daemon's own identity. AllNamespaces stands for every one.
	Namespaces []string

	Cloud string
	// ResourceManager, AuthorityHost and Audience replace those of Cloud.
	ResourceManager string
	AuthorityHost   string
	Audience        string
	CAFile          string
}

// AllNamespaces in Azure.Namespaces lends the daemon's identity to every namespace.
const AllNamespaces = "*"

// The values of Azure.Cloud.
const (
	PublicCloud       = "AzurePublicCloud"
	ChinaCloud        = "AzureChinaCloud"
	USGovernmentCloud = "AzureUSGovernmentCloud"
)

// IPAM says where address ranges are allocated from, and how large they are.
type IPAM struct {
	CIDR         netip.Prefix
	Reserved     []netip.Prefix
	VNetPrefix   int
	SubnetPrefix int
	// IPv6CIDR, if it is not set, is a unique local range that is derived from the installation's name.
	IPv6CIDR       netip.Prefix
	IPv6VNetPrefix int
}

// Kubernetes locates the management cluster.
type Kubernetes struct {
	Kubeconfig string
	Context    string
	// Namespace, if set, is the only one watched.
	Namespace string
	// WatchFilter, if set, is the value that objects must have in Cluster API's label watch-filter.
	WatchFilter string
}

// LeaderElection lets one of several replicas work at a time.
type LeaderElection struct {
	Enabled   bool
	Namespace string
}

// Server configures what the daemon serves.
type Server struct {
	// Listen is for /healthz, /readyz and /metrics.
	Listen  Listen
	Webhook Webhook
	// Profiling adds /debug/pprof/ to what Listen serves.
	Profiling bool
}

// Webhook says where the validation and conversion webhooks are served. An empty Address serves none.
type Webhook struct {
	Address string
	// Service is the NAMESPACE/NAME of the Service through which the API server calls them.
	Service string
}

// Listen says where to serve. An empty Address serves nothing.
type Listen struct {
	Address string
}

// Log configures logging.
type Log struct {
	// Level is debug, info, warning or error.
	Level string
}

// Defaults returns the settings that hold when nothing is given. Service.Installation has no default.
func Defaults() Flags {
	return Flags{
		Service: Service{
			Resync:         5 * time.Minute,
			Workers:        20,
			Azure:          Azure{Cloud: PublicCloud},
			IPAM:           IPAM{CIDR: netip.MustParsePrefix("10.0.0.0/8"), VNetPrefix: 20, SubnetPrefix: 24, IPv6VNetPrefix: 56},
			LeaderElection: LeaderElection{Enabled: true},
		},
		Server: Server{Listen: Listen{Address: ":8080"}},
		Log:    Log{Level: "info"},
	}
}
