package lightetcd

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
)

type answer struct {
	Header struct {
		MemberID uint64 `json:"member_id,string"`
		Revision int64  `json:"revision,string"`
	} `json:"header"`
	Members []Identity `json:"members,omitempty"`
	KVs     []keyValue `json:"kvs,omitempty"`
}

type keyValue struct {
	ModRevision int64 `json:"mod_revision,string"`
}

// writtenSince returns one of the objects that were written at the revision or later, if there is any.
func (s *keyspace) writtenSince(revision int64) []keyValue {
	for _, objects := range s.objects {
		for _, object := range objects {
			if written, _ := strconv.ParseInt(object.GetResourceVersion(), 10, 64); written >= revision {
				return []keyValue{{written}}
			}
		}
	}
	return nil
}

// ServeHTTP is as much of etcd's JSON gateway as scripts use to look after members.
func (m *Member) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var question struct {
		ID             uint64 `json:"ID,string"`
		Key            []byte `json:"key"`
		MinModRevision int64  `json:"min_mod_revision,string"`
	}
	if err := json.NewDecoder(r.Body).Decode(&question); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var a answer
	err := m.do(func(c *cluster) (err error) {
		a.Header.MemberID, a.Header.Revision = m.id, c.revision
		switch call := r.Method + " " + r.URL.Path; {
		case call == "POST /v3/kv/range" && question.MinModRevision > 0:
			a.KVs = c.writtenSince(question.MinModRevision)
			return nil
		case call == "POST /v3/kv/range" && !bytes.HasPrefix(question.Key, []byte("/")):
			return nil // Kubernetes has no such key.
		case call == "POST /v3/cluster/member/remove":
			err = c.remove(question.ID, m.config.HealthInterval)
		case call != "POST /v3/cluster/member/list":
			return errors.New("a light etcd does not simulate " + call)
		}
		a.Members = slices.Clone(c.members)
		return err
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	_ = json.NewEncoder(w).Encode(a) // A client that has left needs no answer.
}
