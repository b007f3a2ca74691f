package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
)

// node is the part of a Node that is read and patched. client-go would take minutes more to compile.
type node struct {
	Metadata struct {
		ResourceVersion string            `json:"resourceVersion"`
		Labels          map[string]string `json:"labels"`
	} `json:"metadata"`
	Spec struct {
		ProviderID string            `json:"providerID"`
		Taints     []json.RawMessage `json:"taints"`
	} `json:"spec"`
	Status struct {
		Addresses []address `json:"addresses"`
	} `json:"status"`
}

type address struct {
	Type    string `json:"type"`
	Address string `json:"address"`
}

// instance is what the machine's agent tells.
type instance struct {
	Hostname string `json:"local-hostname"`
	Address  string `json:"local-ipv4"`
	IMDS     struct {
		Compute struct{ Location, ResourceID, VMSize, Zone, PlatformFaultDomain string }
	}
}

func uninitialized(taint json.RawMessage) bool {
	return bytes.Contains(taint, []byte(`"node.cloudprovider.kubernetes.io/uninitialized"`))
}

// initializeNode does what cloud-node-manager does for a new Node, with its rights.
func initializeNode(name string) error {
	var n node
	if err := call(http.MethodGet, name, &n); err != nil || !slices.ContainsFunc(n.Spec.Taints, uninitialized) {
		return err
	}
	machine, err := readInstance()
	if err != nil {
		return err
	}
	if !strings.EqualFold(name, machine.Hostname) {
		return fmt.Errorf("instance not found: node %s is not named for its computer, %s", name, machine.Hostname)
	}
	n.Status.Addresses = []address{{"InternalIP", machine.Address}, {"Hostname", name}}
	if err := call(http.MethodPatch, name+"/status", &n); err != nil {
		return err
	}

	vm := machine.IMDS.Compute
	zone := vm.PlatformFaultDomain
	if vm.Zone != "" {
		zone = vm.Location + "-" + vm.Zone
	}
	const resourceGroup = 4
	id := strings.Split(vm.ResourceID, "/")
	id[resourceGroup] = strings.ToLower(id[resourceGroup])
	n.Spec.ProviderID, n.Spec.Taints = "azure://"+strings.Join(id, "/"), slices.DeleteFunc(n.Spec.Taints, uninitialized)
	n.Metadata.Labels = map[string]string{
		"topology.kubernetes.io/region": vm.Location, "topology.kubernetes.io/zone": zone, "node.kubernetes.io/instance-type": vm.VMSize,
	}
	return call(http.MethodPatch, name, &n)
}

func readInstance() (machine instance, err error) {
	agent, err := net.Dial("unix", "@instance")
	if err != nil {
		return machine, err
	}
	defer agent.Close()
	err = json.NewDecoder(agent).Decode(&machine)
	return machine, err
}

// call reaches the API as any pod does, through kube-proxy. It leaves the answer in n.
func call(method, path string, n *node) error {
	const account = "/var/run/secrets/kubernetes.io/serviceaccount/"
	token, tokenErr := os.ReadFile(account + "token")
	ca, caErr := os.ReadFile(account + "ca.crt")
	body, bodyErr := json.Marshal(n)
	server := net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT"))
	request, err := http.NewRequest(method, "https://"+server+"/api/v1/nodes/"+path, bytes.NewReader(body))
	if err := errors.Join(tokenErr, caErr, bodyErr, err); err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+string(token))
	request.Header.Set("Content-Type", "application/merge-patch+json")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	client := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots}}}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s %s: %s", method, path, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(n)
}
