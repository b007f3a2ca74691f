// Package lightapi stands in for kube-apiserver, for the few kinds that
// machines and their operator need. It refuses all others.
package lightapi

import (
	"crypto/x509"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/lightetcd"
)

const maxBody = 3 << 20

// Server serves the objects of a store.
type Server struct {
	store     *lightetcd.Store
	clientCAs *x509.CertPool
	version   string
	tokenKeys TokenKeys
	// verified holds the client certificates that a CA has vouched for, by their digest.
	verified map[[32]byte]bool
}

// New returns a server, and gives a new store its namespaces.
func New(store *lightetcd.Store, clientCAs *x509.CertPool, tokenKeys TokenKeys, version string) (*Server, error) {
	s := &Server{store: store, clientCAs: clientCAs, version: version, tokenKeys: tokenKeys, verified: map[[32]byte]bool{}}
	return s, store.Do(func() error {
		for _, name := range []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic, corev1.NamespaceNodeLease} {
			q := &request{kind: kindOf(namespaces), name: name}
			if _, err := s.create(q, q.named()); err != nil && !apierrors.IsAlreadyExists(err) {
				return err
			}
		}
		return nil
	})
}

// request is a call about objects.
type request struct {
	*http.Request
	user                               user
	kind                               *kind
	verb, namespace, name, subresource string
	body                               []byte
}

// named returns an object that has nothing but the request's name.
func (q *request) named() Object {
	object := q.kind.new()
	object.SetNamespace(q.namespace)
	object.SetName(q.name)
	return object
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/readyz", "/livez", "/healthz":
		if err := s.store.Do(func() error { return nil }); err != nil {
			refuse(w, r, err)
			return
		}
		_, _ = io.WriteString(w, "ok") // A client that has left needs no answer.
	case "/version":
		parts := strings.Split(strings.TrimPrefix(s.version, "v")+".", ".")
		_ = json.NewEncoder(w).Encode(version.Info{Major: parts[0], Minor: parts[1], GitVersion: s.version})
	default:
		if err := s.serve(w, r); err != nil {
			refuse(w, r, err)
		}
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) (err error) {
	q := &request{Request: r}
	if q.body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody)); err != nil {
		return apierrors.NewRequestEntityTooLargeError(err.Error())
	}
	answer := discovery[r.URL.Path]
	err = s.store.Do(func() (err error) {
		if q.user, err = s.authenticate(r); err != nil {
			return err
		}
		if answer != nil && r.Method == http.MethodGet && q.user.name != anonymous {
			return nil
		}
		if err := q.parse(); err != nil {
			return err
		}
		if err := s.authorize(q); err != nil || q.verb == "watch" {
			return err
		}
		answer, err = s.answer(q)
		return err
	})
	switch {
	case err != nil:
		return err
	case q.verb == "watch":
		return s.watch(w, q)
	case q.verb == "create":
		send(w, r, http.StatusCreated, q.shown(answer))
	default:
		send(w, r, http.StatusOK, q.shown(answer))
	}
	return nil
}

// parse reads a path such as /api/v1/namespaces/default/pods/web/status.
func (q *request) parse() error {
	root, rest, _ := strings.Cut(q.URL.Path, "/v1/")
	parts := strings.Split(rest, "/")
	if len(parts) > 2 && parts[0] == namespaces {
		q.namespace, parts = parts[1], parts[2:]
	}
	parts = append(parts, "", "")
	q.kind, q.name, q.subresource, q.verb = kindOf(parts[0]), parts[1], strings.Trim(strings.Join(parts[2:], "/"), "/"), verbs[q.Method]
	switch k := q.kind; {
	case k == nil, k.root() != root+"/v1", !k.namespaced && q.namespace != "", q.subresource != "" && !slices.Contains(k.subresources, q.subresource):
		return apierrors.NewGenericServerResponse(http.StatusNotFound, q.Method, schema.GroupResource{}, "", "", 0, false)
	case q.URL.Query().Has("dryRun"):
		return notSimulated("a dry run")
	case q.verb != "get" || q.name != "":
	case slices.Contains([]string{"true", "1"}, q.URL.Query().Get("watch")):
		q.verb = "watch"
	default:
		q.verb = "list"
	}
	return nil
}

func (s *Server) answer(q *request) (runtime.Object, error) {
	switch {
	case q.verb == "list":
		return s.list(q)
	case q.verb == "create" && q.name == "":
		return s.post(q)
	case q.name == "":
		return nil, apierrors.NewMethodNotSupported(q.kind.resource, q.verb)
	case q.verb == "patch":
		return s.patch(q)
	}
	old := s.stored(q)
	if old == nil {
		return nil, apierrors.NewNotFound(q.kind.resource, q.name)
	}
	switch q.verb + " " + q.subresource {
	case "get ", "get status":
		return old, nil
	case "update ", "update status", "update approval":
		return s.put(q, old)
	case "delete ":
		return s.deleteAsAsked(q, old)
	case "create binding":
		return s.bind(q, old)
	case "create eviction":
		return s.evict(q, old)
	case "create token":
		return s.issueToken(q, old)
	}
	return nil, apierrors.NewMethodNotSupported(q.kind.resource, q.verb)
}

func (s *Server) stored(q *request) Object {
	return s.store.Get(q.kind.resource.Resource, q.namespace, q.name)
}

func notSimulated(what string) error {
	return apierrors.NewBadRequest("a light API server does not simulate " + what)
}

// decode reads a body in JSON, YAML or protobuf, which must be of the object's kind.
func decode(body []byte, into runtime.Object) error {
	wanted := into.GetObjectKind().GroupVersionKind()
	decoded, found, err := scheme.Codecs.UniversalDeserializer().Decode(body, &wanted, into)
	switch {
	case err != nil:
		return apierrors.NewBadRequest(err.Error())
	case decoded != into:
		return apierrors.NewBadRequest("the body holds a " + found.String())
	}
	into.GetObjectKind().SetGroupVersionKind(wanted)
	return nil
}

func send(w http.ResponseWriter, r *http.Request, status int, object runtime.Object) {
	media := runtime.ContentTypeJSON
	if strings.HasPrefix(r.Header.Get("Accept"), runtime.ContentTypeProtobuf) {
		media = runtime.ContentTypeProtobuf
	}
	format, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), media)
	w.Header().Set("Content-Type", media)
	w.WriteHeader(status)
	_ = format.Serializer.Encode(object, w) // A client that has left needs no answer.
}

func refuse(w http.ResponseWriter, r *http.Request, err error) {
	known, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		known = apierrors.NewInternalError(err)
	}
	send(w, r, int(known.ErrStatus.Code), statusOf(known.ErrStatus))
}

func statusOf(status metav1.Status) *metav1.Status {
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	return &status
}
