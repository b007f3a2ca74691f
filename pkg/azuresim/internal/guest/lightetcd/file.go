package lightetcd

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
)

// saved is the content of a member's one file.
type saved struct {
	ClusterID, MemberID uint64
	Members             []Identity
	Revision, Changes   int64
	Objects             map[string][][]byte
}

func fileIn(dataDir string) string { return filepath.Join(dataDir, "member", "wal", "objects.json") }

var codec = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)

func read(file string) (state saved, err error) {
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &state)
	}
	return state, err
}

func (s saved) write(file string) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o600)
}

// alone returns the same objects in a new cluster of one member.
func (s saved) alone(member Identity) saved {
	s.ClusterID, s.MemberID, s.Members = rand.Uint64(), member.ID, []Identity{member}
	return s
}

func (s saved) load() (*cluster, error) {
	c := &cluster{id: s.ClusterID, members: s.Members, changes: s.Changes, tieBreak: rand.Uint64(), running: map[uint64]*Member{}}
	c.revision, c.opened = s.Revision, s.Revision
	c.objects, c.written, c.listeners = map[string]map[types.NamespacedName]Object{}, map[string]int64{}, map[*func(Change)]bool{}
	for resource, objects := range s.Objects {
		for _, encoded := range objects {
			object, kind, err := codec.Decode(encoded, nil, nil)
			if err != nil {
				return nil, err
			}
			object.GetObjectKind().SetGroupVersionKind(*kind)
			c.hold(resource, object.(Object))
		}
	}
	return c, nil
}

// Save writes the member to its folder, unless that has been removed.
func (m *Member) Save() error { return m.SaveAs(fileIn(m.config.DataDir)) }

// SaveAs writes a snapshot.
func (m *Member) SaveAs(file string) error {
	c := m.lock()
	defer c.mu.Unlock()
	state := saved{ClusterID: c.id, MemberID: m.id, Members: c.members, Revision: c.revision, Changes: c.changes, Objects: map[string][][]byte{}}
	for resource, objects := range c.objects {
		for _, object := range objects {
			var encoded bytes.Buffer
			if err := codec.Encode(object, &encoded); err != nil {
				return err
			}
			state.Objects[resource] = append(state.Objects[resource], encoded.Bytes())
		}
	}
	return state.write(file)
}

// Restore makes the data folder of a new cluster's only member from a file of SaveAs, with its revision raised by bump.
func Restore(snapshot, dataDir string, peerURLs []string, bump int64) error {
	if entries, _ := os.ReadDir(dataDir); len(entries) > 0 {
		return fmt.Errorf("data-dir %q not empty", filepath.Base(dataDir))
	}
	state, err := read(snapshot)
	if err != nil {
		return err
	}
	state.Revision += bump
	if err := os.MkdirAll(filepath.Dir(fileIn(dataDir)), 0o700); err != nil {
		return err
	}
	return state.alone(Identity{ID: rand.Uint64(), PeerURLs: peerURLs}).write(fileIn(dataDir))
}
