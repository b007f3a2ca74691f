package world

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/stretchr/testify/require"
)

// Tests look at Azure, and meddle with it, as "someone else", and share no code with the operator.

// Resources returns the IDs of the subscription's groups and top-level resources.
func (w *World) Resources() []string { return w.Sim.Resources(w.Subscription) }

// Group returns the ID of a resource group.
func (w *World) Group(name string) string {
	return "/subscriptions/" + w.Subscription + "/resourceGroups/" + name
}

// Network returns the ID of a resource of Microsoft.Network, such as "virtualNetworks/demo-vnet".
func (w *World) Network(group, path string) string {
	return w.Group(group) + "/providers/Microsoft.Network/" + path
}

// Compute is Network for Microsoft.Compute.
func (w *World) Compute(group, path string) string {
	return w.Group(group) + "/providers/Microsoft.Compute/" + path
}

// Get reads a resource that must exist.
func Get[A any](w *World, id string) *A {
	w.T.Helper()
	a, err := Find[A](w, id)
	require.NoError(w.T, err)
	return a
}

// Find reads a resource, for use in Await.
func Find[A any](w *World, id string) (*A, error) {
	reply, err := w.call(http.MethodGet, w.url(id), nil)
	if err != nil {
		return nil, err
	}
	a := new(A)
	return a, json.Unmarshal(reply.body, a)
}

// List reads all pages of a collection.
func List[A any](w *World, collection string) (all []*A) {
	w.T.Helper()
	for link := w.url(collection); link != ""; {
		reply, err := w.call(http.MethodGet, link, nil)
		require.NoError(w.T, err)
		var page struct {
			Value    []*A
			NextLink string
		}
		require.NoError(w.T, json.Unmarshal(reply.body, &page))
		all, link = append(all, page.Value...), page.NextLink
	}
	return all
}

// Exists reports whether Azure has the resource.
func (w *World) Exists(id string) bool {
	w.T.Helper()
	reply, err := w.call(http.MethodGet, w.url(id), nil)
	if reply.status != http.StatusNotFound {
		require.NoError(w.T, err)
	}
	return err == nil
}

// Put writes a resource, and waits until Azure has finished.
func Put[A any](w *World, id string, a A) {
	w.T.Helper()
	w.finish(http.MethodPut, id, func() ([]byte, error) { return json.Marshal(a) })
}

// Patch writes a part of a resource, and waits until Azure has finished.
func Patch[A any](w *World, id string, a A) {
	w.T.Helper()
	w.finish(http.MethodPatch, id, func() ([]byte, error) { return json.Marshal(a) })
}

// Update reads a resource, lets change alter it, and writes it back.
func Update[A any](w *World, id string, change func(*A)) {
	w.T.Helper()
	w.finish(http.MethodPut, id, func() ([]byte, error) {
		a := Get[A](w, id)
		change(a)
		return json.Marshal(a)
	})
}

// Post runs an action, such as a VM's "/deallocate", and returns the last status of its operation. body may be empty.
func (w *World) Post(action, body string) []byte {
	w.T.Helper()
	return w.finish(http.MethodPost, action, func() ([]byte, error) { return []byte(body), nil })
}

// Remove deletes a resource, and waits until Azure has finished.
func (w *World) Remove(id string) {
	w.T.Helper()
	w.finish(http.MethodDelete, id, func() ([]byte, error) { return nil, nil })
}

func (w *World) startDeleting(id string) { _, _ = w.call(http.MethodDelete, w.url(id), nil) }

// finish repeats a write while the operator's are in its way, and returns Azure's last answer.
func (w *World) finish(method, id string, body func() ([]byte, error)) []byte {
	w.T.Helper()
	var last reply
	w.Await(func() error {
		content, err := body()
		require.NoError(w.T, err)
		last, err = w.call(method, w.url(id), content)
		if last.status != http.StatusConflict && last.status != http.StatusTooManyRequests {
			require.NoError(w.T, err)
		}
		return err
	})
	superseded := false
	operation, location := last.header.Get("Azure-AsyncOperation"), last.header.Get("Location")
	w.Await(func() (err error) {
		switch {
		case operation != "":
			var state struct{ Status string }
			if last, err = w.call(http.MethodGet, operation, nil); err == nil {
				err = json.Unmarshal(last.body, &state)
			}
			if state.Status == "Canceled" {
				superseded = true
				return nil
			}
			require.NotEqual(w.T, "Failed", state.Status, "%s", last.body)
			return Unless(state.Status == "Succeeded", "%s %s: %s %v", method, id, state.Status, err)
		case location != "":
			last, err = w.call(http.MethodGet, location, nil)
			return Unless(err == nil && last.status != http.StatusAccepted, "%s %s: %v", method, id, err)
		}
		return nil
	})
	if superseded {
		return w.finish(method, id, body)
	}
	return last.body
}

func (w *World) url(id string) string {
	version := "2025-04-01"
	for _, v := range [][2]string{
		{"Microsoft.Network/", "2025-03-01"}, {"/privateDnsZones", "2024-06-01"},
		{"Microsoft.Compute/", "2026-04-01"}, {"/disks", "2026-03-02"}, {"/diskEncryptionSets", "2026-03-02"}, {"/snapshots", "2026-03-02"}, {"/skus", "2021-07-01"},
		{"Microsoft.ManagedIdentity/", "2024-11-30"}, {"Microsoft.Authorization/", "2022-04-01"}, {"Microsoft.DBforMySQL/", "2021-05-01"},
	} {
		if strings.Contains(id, v[0]) {
			version = v[1]
		}
	}
	return w.Sim.URL() + id + "?api-version=" + version
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

func (w *World) call(method, url string, body []byte) (reply, error) {
	req, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	req.Header.Set("Authorization", "Bearer "+w.Sim.Token())
	req.Header.Set("Content-Type", "application/json")
	resp, err := w.Sim.HTTPClient().Do(req)
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	r := reply{status: resp.StatusCode, header: resp.Header}
	if r.body, err = io.ReadAll(resp.Body); err == nil && r.status >= http.StatusBadRequest {
		err = fmt.Errorf("%s %s: %d %s", method, req.URL.Path, r.status, r.body)
	}
	return r, err
}
