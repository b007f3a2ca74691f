package kubelet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/kube"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/pki"
)

const (
	providerPrefix = "azure://"
	readMachines   = "Microsoft.Compute/virtualMachines/read"
)

var resourceGroup = regexp.MustCompile(`(?i)^(/subscriptions/[^/]+)/resourceGroups/([^/]+)(.*)$`)

// cloudConfig is the part of azure.json that decides whether the cloud provider can work.
type cloudConfig struct {
	Subscription    string `json:"subscriptionId"`
	Group           string `json:"resourceGroup"`
	Location        string `json:"location"`
	ManagedIdentity bool   `json:"useManagedIdentityExtension"`
	Identity        string `json:"userAssignedIdentityID"`
	ClientID        string `json:"aadClientId"`
	ClientSecret    string `json:"aadClientSecret"`
}

func (c cloudConfig) groupID() string {
	return "/subscriptions/" + c.Subscription + "/resourceGroups/" + c.Group
}

// cloudRoles are filled while the cluster has a cloud controller manager that works. A cluster is known
// by each of its CAs, since its machines trust different bundles while a CA is rotated.
func (s *session) cloudRoles() (roles []kube.Role) {
	for _, ca := range pki.Split(s.access.CA) {
		roles = append(roles, kube.Role{Job: "cloud-controller-manager", Subject: string(ca)})
	}
	return roles
}

func (w *workload) readCloudConfig(c corev1.Container) (config cloudConfig, err error) {
	named := kube.FlagsOf(c).Get("cloud-config")
	file, mounted := kube.HostFile(w.pod, c, named)
	if !mounted {
		return config, fmt.Errorf("no volume holds --cloud-config=%s", named)
	}
	data, err := w.FS.ReadFile(file)
	switch err := cmp.Or(err, yaml.Unmarshal(data, &config)); {
	case err != nil:
		return config, fmt.Errorf("reading %s: %w", named, err)
	case config.Subscription == "" || config.Group == "" || config.Location == "":
		return config, fmt.Errorf("%s lacks subscriptionId, resourceGroup or location", named)
	case !config.ManagedIdentity && config.ClientSecret == "":
		return config, fmt.Errorf("%s sets neither useManagedIdentityExtension nor aadClientSecret, the only credentials that are simulated", named)
	}
	return config, nil
}

// checkReadable returns why the cloud provider may not read the machines at an ID. Like the real one, it prefers a managed identity.
func (w *workload) checkReadable(config cloudConfig, id string) error {
	if config.ManagedIdentity {
		return w.Cloud.Authorize(config.Identity, readMachines, id)
	}
	return w.Cloud.AuthorizeClient(config.ClientID, config.ClientSecret, readMachines, id)
}

// manageCloud is cloud-controller-manager: it proves that it can reach Azure, and deletes the Nodes of machines that are gone.
func (w *workload) manageCloud(ctx context.Context, c corev1.Container) error {
	if time.Since(w.lastSweep) < w.Scale(5*time.Second, time.Second) {
		w.loop.Again()
		return w.checkRoots(c)
	}
	config, err := w.readCloudConfig(c)
	if err != nil {
		return err
	}
	if err := cmp.Or(w.Cloud.Internet(), w.checkReadable(config, config.groupID())); err != nil {
		return fmt.Errorf("calling Azure: %w", err)
	}
	api, err := w.api(ctx)
	if err != nil {
		return err
	}
	nodes, err := api.Core.Nodes().List(ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return err
	}
	if w.lastSweep = time.Now(); w.resign == nil {
		w.resign = w.registry.Take(w.cloudRoles()...)
		w.loop.Heed("nodes", nil)
		w.client.Nudge()
	}
	if err := w.checkRoots(c); err != nil {
		return err
	}
	for _, node := range nodes.Items {
		id := strings.TrimPrefix(node.Spec.ProviderID, providerPrefix)
		inGroup := strings.HasPrefix(strings.ToLower(id), strings.ToLower(config.groupID())+"/")
		if !inGroup || kube.Readiness(&node) == corev1.ConditionTrue {
			continue
		}
		w.loop.Again()
		// The group may be read, so a machine in it that may not does not exist.
		if w.checkReadable(config, id) != nil {
			unchanged := metav1.NewRVDeletionPrecondition(node.ResourceVersion)
			err = errors.Join(err, kube.IgnoreStale(api.Core.Nodes().Delete(ctx, node.Name, *unchanged)))
		}
	}
	return err
}

// initializeNode is cloud-node-manager: it tells the Node what machine it is.
func (w *workload) initializeNode(ctx context.Context) error {
	tainted := slices.ContainsFunc(w.node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&uninitialized) })
	if !tainted {
		w.stop() // It needs its client no more.
		return nil
	}
	if !slices.ContainsFunc(w.cloudRoles(), w.registry.Filled) {
		return nil
	}
	id := resourceGroup.FindStringSubmatch(w.ID)
	if id == nil || !strings.EqualFold(w.node.Name, w.ComputerName) {
		return fmt.Errorf("instance not found: node %s is not named for its computer, %s", w.node.Name, w.ComputerName)
	}
	api, err := w.api(ctx)
	if err != nil {
		return err
	}
	zone := strconv.Itoa(w.FaultDomain)
	if w.Zone != "" {
		zone = w.Location + "-" + w.Zone
	}
	node := w.node.DeepCopy()
	node.Spec.ProviderID = cmp.Or(node.Spec.ProviderID, providerPrefix+id[1]+"/resourceGroups/"+strings.ToLower(id[2])+id[3])
	maps.Copy(node.Labels, map[string]string{
		corev1.LabelTopologyRegion: w.Location, corev1.LabelTopologyZone: zone, corev1.LabelInstanceTypeStable: w.Size,
	})
	kube.SetTaint(node, uninitialized, false)
	return kube.Wrote(api.Core.Nodes().Update(ctx, node, metav1.UpdateOptions{}))
}
