# What machines in containers boot from. docs/development/containers.md describes the folder.

PREVIOUS_KUBERNETES_VERSION := v1.36.3

# The etcd that the operator brings members to before an upgrade to KUBERNETES_VERSION.
PATCHED_ETCD_VERSION := 3.6.11

DEBIAN_RELEASE  := bookworm
DEBIAN_PACKAGES := apt busybox ca-certificates catatonit cloud-init conntrack containernetworking-plugins curl dbus \
	e2fsprogs ethtool fdisk gdisk iproute2 iptables jq kmod netbase nftables openssl procps runc sudo systemd systemd-sysv tzdata

checksum = $(firstword $(shell $1 | cksum))

NODES         := $(KUBE_CACHE)/nodes
DEBIAN        := $(CACHE)/debian-$(call checksum,echo $(DEBIAN_RELEASE) $(DEBIAN_PACKAGES))
DEBIAN_IMAGE  := localhost/azure-operator-machine:$(notdir $(DEBIAN))
RUNTIME_CACHE := $(CACHE)/runtime-$(call checksum,cat integration/tools/node/go.mod integration/tools/node/coredns/main.go)
PATCHED_ETCD  := $(CACHE)/etcd-$(PATCHED_ETCD_VERSION)

ETCD_PROGRAMS := etcd etcdctl etcdutl
NODE_PROGRAMS := $(ETCD_PROGRAMS) kube-apiserver kube-controller-manager kube-scheduler kube-proxy kubeadm kubelet kubectl
NODE_VERSIONS := $(KUBERNETES_VERSION) $(PREVIOUS_KUBERNETES_VERSION)

.PHONY: nodes test-nodes engine

nodes: engine $(DEBIAN)/root.tar $(NODE_VERSIONS:%=$(NODES)/%)
	@docker image inspect $(DEBIAN_IMAGE) >/dev/null 2>&1 || docker import $(DEBIAN)/root.tar $(DEBIAN_IMAGE) >/dev/null
	@echo $(DEBIAN_IMAGE) >$(NODES)/image
	CGO_ENABLED=0 go build -o $(NODES)/agent ./pkg/azuresim/internal/container/agent
	@mkdir -p bin && ln -sfn $(NODES) bin/nodes

test-nodes: build tools nodes
	GOGC=300 go test -tags $(TAGS),nodes -count 1 -v -parallel 1 -timeout 90m ./integration/nodes

engine:
	@[ "$$(uname)" = Linux ] && docker info >/dev/null 2>&1 || { echo 'This needs Docker Engine on this Linux machine, but `docker info` fails.' >&2; exit 1; }

$(DEBIAN)/root.tar:
	@command -v mmdebstrap >/dev/null || { echo 'The machines are built by mmdebstrap: run `apt-get install mmdebstrap debian-archive-keyring`.' >&2; exit 1; }
	@echo "Installing Debian $(DEBIAN_RELEASE) (once)"
	@mkdir -p $(@D) && mmdebstrap --quiet --variant=essential --include='$(DEBIAN_PACKAGES)' --format=tar \
		--dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
		$(DEBIAN_RELEASE) $@.new
	@mv $@.new $@

RUNTIME_PROGRAMS := $(addprefix $(RUNTIME_CACHE)/,containerd containerd-shim-runc-v2 ctr crictl flanneld coredns)
$(addprefix $(RUNTIME_CACHE)/,containerd containerd-shim-runc-v2 ctr):
	$(call build_program,integration/tools/node,github.com/containerd/containerd/v2/cmd/$(@F))
$(RUNTIME_CACHE)/crictl:
	$(call build_program,integration/tools/node,sigs.k8s.io/cri-tools/cmd/crictl)
# It has a backend in C.
$(RUNTIME_CACHE)/flanneld: CGO := 1
$(RUNTIME_CACHE)/flanneld:
	$(call build_program,integration/tools/node,-tags 'netgo osusergo' github.com/flannel-io/flannel,-linkmode external -extldflags -static)
$(RUNTIME_CACHE)/coredns:
	$(call build_program,integration/tools/node,./coredns)

$(eval $(call kubernetes_programs,$(PREVIOUS_KUBERNETES_VERSION),integration/tools/previous))
$(eval $(call etcd_programs,$(PATCHED_ETCD),integration/tools/etcd))

$(NODE_VERSIONS:%=$(NODES)/%): $(foreach v,$(NODE_VERSIONS),$(NODE_PROGRAMS:%=$(CACHE)/kubernetes-$v/%))
$(NODE_VERSIONS:%=$(NODES)/%): $(ETCD_PROGRAMS:%=$(PATCHED_ETCD)/%)
$(NODE_VERSIONS:%=$(NODES)/%): $(RUNTIME_PROGRAMS) $(DEBIAN)/root.tar bin/image $(wildcard integration/nodes/image/* integration/nodes/image/*/*) \
		service/internal/model/minors.go service/internal/resource/addons/catalog.go
	@echo "Assembling the machine image of Kubernetes $(@F)"
	@DEBIAN=$(DEBIAN)/root.tar RUNTIME=$(RUNTIME_CACHE) CACHE=$(CACHE) OTHER_ETCD=$(PATCHED_ETCD) \
		VERSIONS='$(NODE_VERSIONS)' integration/nodes/image/assemble.sh $(@F) $@
