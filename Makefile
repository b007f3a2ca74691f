# `make demo` and `make test` build everything they need; Go, make and git are enough.

KUBERNETES_VERSION := v1.37.2

# The commit from whose daemon `make test-upgrade` upgrades.
PREVIOUS_RELEASE := b4acc53328af67ee74a9a05300f7eb022320a684

# Each is bin/NAME, built when a target first needs it.
GO_TOOLS := \
	github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0 \
	github.com/rhysd/actionlint/cmd/actionlint@v1.7.12 \
	helm.sh/helm/v4/cmd/helm@v4.3.2 \
	sigs.k8s.io/cluster-api/cmd/clusterctl@v1.13.3 \
	sigs.k8s.io/controller-tools/cmd/controller-gen@v0.20.1 \
	sigs.k8s.io/kind@v0.33.0

# What `make dist` builds. The version is the commit's tag, if it has one.
PLATFORMS      := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
VERSION         = $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo v0.0.0-g$$(git describe --always --dirty))
VERSION_SYMBOL := github.com/azure-operator/azure-operator/service/command.release
build_release   = CGO_ENABLED=0 GOOS=$1 GOARCH=$2 go build -tags $(TAGS) -trimpath -ldflags '-s -w -X $(VERSION_SYMBOL)=$(VERSION)' -o $3 .
SHA256SUM       = $(or $(shell command -v sha256sum),shasum -a 256)

# What `make image` writes to bin/image.tar.
IMAGE = azure-operator:$(VERSION)
ARCH  = $(shell go env GOARCH)

# Programs take minutes to build, so they are kept across clones and linked from bin/.
CACHE         := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/azure-operator
KUBE_CACHE    := $(CACHE)/kubernetes-$(KUBERNETES_VERSION)
RELEASE_CACHE := $(CACHE)/release-$(PREVIOUS_RELEASE)

SANDBOX_TOOLS := bin/etcd bin/etcdutl bin/kube-apiserver bin/kubectl
TEST_TOOLS    := $(SANDBOX_TOOLS) bin/kube-controller-manager bin/kubeadm bin/kube-scheduler bin/kubelet

# kubectl's drain package imports kustomize, whose support for Go plugins doubles the time of every link.
TAGS := kustomize_disable_go_plugin_support

export KUBEBUILDER_ASSETS := $(CURDIR)/bin

.PHONY: build tools demo sandbox test test-unit test-faults test-upgrade test-all fuzz bench e2e e2e-nodes e2e-kind lint generate image dist clean

build:
	go build -tags $(TAGS) -o bin/azure-operator .

tools: $(TEST_TOOLS)

demo: build $(SANDBOX_TOOLS)
	@docs/examples/demo.sh

sandbox: build $(SANDBOX_TOOLS)
	bin/azure-operator sandbox --dir bin/sandbox

# Tests spend much of their time waiting for real servers, so more run at once than two cores suggest.
# GOGC trades memory for the time that the collector would take.
test: build tools bin/helm
	GOGC=300 go test -tags $(TAGS) -parallel 3 -timeout 30m ./...

# Every package but the suites in integration/. Without the assets, a test that needs a built program fails unless -short skips it.
# Linking takes longer than the tests, so the binaries are kept, in two folders because two packages are named ipam.
UNIT_TEST = KUBEBUILDER_ASSETS=/nonexistent GOGC=300 go test -tags $(TAGS) -short -ldflags '-s -w'
test-unit:
	$(UNIT_TEST) -o bin/unit/service/ ./service/...
	$(UNIT_TEST) -o bin/unit/ $$(go list -e -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./... | grep -Ev '/service(/|$$)|/integration/[^/]*$$')

# The shards of the fault suite, each as NAME:TESTS-AT-ONCE. docs/development/reliability.md explains them.
SHARDS := Sweep/uniform:12 Sweep/flexible:12 Sweep/deployment:12 Sweep/masters:3 Sweep/scaling:6 Sweep/backups:6 Sweep/rotation:6 Chaos:12 Planted:3
test-faults: build tools
	@set -e; for shard in $(SHARDS); do \
		GOGC=300 go test -tags $(TAGS) -count 1 -v -timeout 30m -run "Test$${shard%:*}" -parallel "$${shard#*:}" ./integration/faults -all $(FAULTFLAGS); \
	done

test-upgrade: build tools $(RELEASE_CACHE)/azure-operator
	PREVIOUS_RELEASE_DIR=$(RELEASE_CACHE) GOGC=300 go test -tags $(TAGS),upgrade -count 1 -v -timeout 20m ./integration/upgrade

# One after the other, also under -j: each suite takes all the cores.
test-all:
	ALL_SCENARIOS=1 $(MAKE) test
	$(MAKE) test-faults
	$(MAKE) test-upgrade
	$(MAKE) test-cloud-provider

# Go fuzzes one target at a time.
FUZZTIME := 30s
fuzz:
	@set -e; grep -rHo --include '*_test.go' '^func Fuzz[A-Za-z0-9]*' . | while IFS=': ' read -r file _ target; do \
		echo "$$target"; \
		go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) "$$(dirname "$$file")"; \
	done

CLUSTERS := 100
# Only the part "previous" needs the previous release. It runs unless -parts leaves it out.
BENCH_PARTS = $(if $(findstring -parts,$(BENCHFLAGS)),$(BENCHFLAGS),previous)
bench: build $(SANDBOX_TOOLS) $(if $(findstring previous,$(BENCH_PARTS)),$(RELEASE_CACHE)/azure-operator)
	go run -tags $(TAGS) ./integration/bench -clusters $(CLUSTERS) -previous $(RELEASE_CACHE) $(BENCHFLAGS)

e2e: build tools bin/helm bin/clusterctl
	go test -tags $(TAGS),e2e -count 1 -v -timeout 20m ./integration/e2e

e2e-nodes: engine build tools nodes bin/helm bin/clusterctl
	@TAGS=$(TAGS) integration/e2e/containers/sandbox.sh

e2e-kind: engine build tools bin/helm bin/clusterctl bin/kind
	@TAGS=$(TAGS) integration/e2e/containers/kind.sh

lint: bin/golangci-lint bin/actionlint
	bin/golangci-lint run ./...
	cd integration/tools/image && ../../../bin/golangci-lint run ./...
	bin/actionlint

generate: bin/controller-gen
	PATH="$(CURDIR)/bin:$$PATH" go generate ./...

# It needs no engine and pulls nothing. A test keeps it in step with the Dockerfile.
image: bin/image
	$(call build_release,linux,$(ARCH),bin/linux-$(ARCH)/azure-operator)
	bin/image -o bin/image.tar -tag '$(IMAGE)' -arch $(ARCH) -roots -zones "$$(go env GOROOT)/lib/time/zoneinfo.zip" \
		-user 65532:65532 -entrypoint /usr/local/bin/azure-operator -cmd daemon bin/linux-$(ARCH)/azure-operator=/usr/local/bin/azure-operator

# The chart comes first, since Helm refuses a VERSION that is not semantic.
dist: bin/helm
	rm -rf dist
	bin/helm package helm/azure-operator --version '$(VERSION:v%=%)' --app-version '$(VERSION)' --destination dist
	set -e; for platform in $(PLATFORMS); do \
		name=azure-operator-$(VERSION)-$${platform%/*}-$${platform#*/}; \
		$(call build_release,$${platform%/*},$${platform#*/},dist/$$name/azure-operator); \
		cp LICENSE README.md dist/$$name; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && $(SHA256SUM) *.tar.gz *.tgz >SHA256SUMS

clean:
	rm -rf bin dist

$(TEST_TOOLS): bin/%: $(KUBE_CACHE)/%
	@mkdir -p bin && ln -sf $< $@

# The rules of one of GO_TOOLS, from its name and its PACKAGE@VERSION.
define go_tool
bin/$1: $(CACHE)/$(subst @,-,$(notdir $2))/$1
	@mkdir -p bin && ln -sf $$< $$@

$(CACHE)/$(subst @,-,$(notdir $2))/$1:
	GOBIN=$$(@D) go install $2
endef
$(foreach tool,$(GO_TOOLS),$(eval $(call go_tool,$(firstword $(subst @, ,$(notdir $(tool)))),$(tool))))

# The release's source stays beside its binary, for its CRDs and its Azure role.
$(RELEASE_CACHE)/azure-operator:
	@git cat-file -e '$(PREVIOUS_RELEASE)^{commit}' 2>/dev/null || { \
		echo 'The previous release is built from the commit $(PREVIOUS_RELEASE), which is not in this copy of the history.' >&2; \
		echo 'Use a full clone, or run `git fetch --unshallow` in a shallow one.' >&2; \
		exit 1; \
	}
	@echo "Building the previous release from git history (once)"
	@mkdir -p $(@D) && git archive -o $(@D)/source.tar $(PREVIOUS_RELEASE) && tar -C $(@D) -xf $(@D)/source.tar && rm $(@D)/source.tar
	@go -C $(@D) build -buildvcs=false -o $@ .

# Unstamped, Kubernetes programs call themselves v0.0.0 and refuse to work together.
kube_ldflags = $(foreach p,k8s.io/component-base/version k8s.io/client-go/pkg/version,\
	-X $(p).gitVersion=$1 -X $(p).gitMajor=1 -X $(p).gitMinor=$(word 2,$(subst ., ,$1)))

# Builds a target from a MODULE's folder, a PACKAGE and LDFLAGS. It is static, so that it also runs in an empty image.
define build_program
@echo "Building $(notdir $(@D))/$(@F) from source (once)"
@CGO_ENABLED=$(or $(CGO),0) go -C $1 build -ldflags '-s -w $3' -o $@ $2
endef

# The rules of etcd's programs in a FOLDER, from a MODULE's folder.
define etcd_programs
$1/etcd:
	$$(call build_program,$2,go.etcd.io/etcd/server/v3)
$1/etcdctl $1/etcdutl:
	$$(call build_program,$2,go.etcd.io/etcd/$$(@F)/v3)
endef

# The rules of the programs of a Kubernetes VERSION, from a MODULE's folder.
define kubernetes_programs
$(call etcd_programs,$(CACHE)/kubernetes-$1,$2)
$(CACHE)/kubernetes-$1/kube%:
	$$(call build_program,$2,k8s.io/kubernetes/cmd/$$(@F),$(call kube_ldflags,$1))
endef
$(eval $(call kubernetes_programs,$(KUBERNETES_VERSION),integration/tools))

bin/image: $(wildcard integration/tools/image/*)
	go -C integration/tools/image build -o $(CURDIR)/$@ .

include integration/cloudprovider/cloudprovider.mk integration/nodes/nodes.mk
