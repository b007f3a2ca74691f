package bootstrap

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/azure-operator/azure-operator/service/internal/bootstrap/internal/shell"
)

var (
	//go:embed scripts/common.sh
	commonScript string
	//go:embed scripts/restore.sh
	restoreScript string
	//go:embed scripts/upgrade.sh
	upgradeScript string
	//go:embed scripts/master.sh
	masterScript string
	//go:embed scripts/worker.sh
	workerScript string
)

func (m Master) script(initPath, joinPath string) string {
	return shell.Script([]string{
		shell.Assign("DONE", donePath),
		shell.Assign("MAY_INIT", strconv.FormatBool(m.MayInit && m.Restore == "")),
		shell.Assign("ROTATING", strconv.FormatBool(len(m.Authorities.Signer) > 0)),
		shell.Assign("RESTORE", m.restoreMarker()),
		shell.Assign("ETCD_UPGRADE", m.EtcdUpgrade),
		shell.Assign("PEER_URL", shell.PeerURL(m.Address)),
		shell.Assign("HAIRPIN_HOST", m.Cluster.hairpinHost()),
		shell.Assign("ETCD_DATA", EtcdDataDir),
		shell.Assign("INIT_CONFIG", initPath),
		// The script's output ends up in the VM's boot diagnostics.
		shell.AssignList("INIT_FLAGS", append(kubeadmFlags(m.Spec.InitConfiguration.SkipPhases, m.Spec.Verbosity), "--skip-token-print")),
		shell.Assign("JOIN_CONFIG", joinPath),
		shell.AssignList("JOIN_FLAGS", kubeadmFlags(m.Spec.JoinConfiguration.SkipPhases, m.Spec.Verbosity)),
	}, commonScript, shell.Library(), restoreScript, upgradeScript, masterScript)
}

// restoreMarker makes a file's name of any identifier.
func (m Master) restoreMarker() string {
	if m.Restore == "" {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(m.Restore)))
}

func (w Worker) script(joinPath string) string {
	return shell.Script([]string{
		shell.Assign("DONE", donePath),
		shell.Assign("JOIN_CONFIG", joinPath),
		shell.AssignList("JOIN_FLAGS", kubeadmFlags(w.Spec.JoinConfiguration.SkipPhases, w.Spec.Verbosity)),
	}, commonScript, workerScript)
}

// kubeadmFlags repeats the user's skipped phases, since the flag replaces the
// list in the configuration file.
func kubeadmFlags(skipPhases []string, verbosity *int32) []string {
	flags := []string{"--skip-phases=" + strings.Join(append([]string{"preflight"}, skipPhases...), ",")}
	if verbosity != nil {
		flags = append(flags, fmt.Sprintf("--v=%d", *verbosity))
	}
	return flags
}
