// Package remote holds the scripts that the operator runs on machines through
// Azure's run command, and reads what they print.
//
// A run command loses the script's exit code and all but the end of its
// output, so each script prints little, and its verdict last. All are safe to
// repeat, and need only what both Ubuntu's and Flatcar's images hold.
package remote

import (
	"embed"
	"fmt"
	"net/netip"
	"strings"

	"github.com/azure-operator/azure-operator/service/internal/bootstrap/internal/shell"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

//go:embed scripts
var scripts embed.FS

// Inspect reports, on a master, the cluster's ID, etcd's revision and members,
// and the masters' Nodes. It does not use the cluster's endpoint.
func Inspect() string { return script("inspect") }

// StopAPIServer stops a master's kubelet and API server until the next boot or
// RestartKubelet. etcd goes on running.
func StopAPIServer() string { return script("stop-apiserver") }

// SyncMember waits until a frozen master's etcd member holds every acknowledged
// write, and reports its Revision. Freeze all masters first.
func SyncMember() string { return script("sync-member") }

// Leave stops a master's kubelet and API server, and has another member lead etcd, so that Forget disturbs no client.
func Leave() string { return script("leave") }

// Forget removes, on a healthy master, another master's Node and the etcd
// member that has its name or address, so that it can be deleted, or join with an empty disk.
// The masters named in alsoLost go too, since etcd adds no member while it counts on one that is gone.
func Forget(name string, address netip.Addr, alsoLost ...string) string {
	names := strings.ToLower(strings.Join(append([]string{name}, alsoLost...), " "))
	return script("forget", shell.Assign("NAMES", names), shell.Assign("PEER_URL", shell.PeerURL(address)))
}

// PatchEtcd restarts a master's etcd as the LeastPatch of a minor version, if it runs an older
// patch release of that. It does so only once it has the image, and while all members are healthy.
func PatchEtcd(minor model.EtcdMinor) string {
	return script("patch-etcd", shell.Assign("MINOR", fmt.Sprint(uint(minor))), shell.Assign("PATCH", fmt.Sprint(minor.LeastPatch())))
}

// PullImage fails unless the machine has a container image, or can pull it.
func PullImage(image string) string { return script("pull-image", shell.Assign("IMAGE", image)) }

// StopUnserved reports whether a lone master's API has Served since the boot script began the named
// upgrade of etcd. If not, it stops the kubelet and the API server for good.
func StopUnserved(upgrade string) string {
	return script("stop-unserved", shell.Assign("ETCD_UPGRADE", upgrade))
}

// RestartKubelet restarts the kubelet of any machine, which also undoes StopAPIServer.
func RestartKubelet() string { return script("restart-kubelet") }

func script(name string, assignments ...string) string {
	return shell.Script(assignments, text("common"), shell.Library(), text(name), "echo "+shell.Quote(succeeded)+"\n")
}

func text(name string) string {
	data, err := scripts.ReadFile("scripts/" + name + ".sh")
	if err != nil {
		panic(err) // The names are constants of this file.
	}
	return string(data)
}
