# Azure's cloud provider, and the suite that runs it against the simulator.

CLOUD_PROVIDER_MODULE  := integration/tools/cloudprovider
CLOUD_PROVIDER_VERSION := $(shell awk '$$1 == "sigs.k8s.io/cloud-provider-azure" { print $$2 }' $(CLOUD_PROVIDER_MODULE)/go.mod)
CLOUD_PROVIDER_CACHE   := $(CACHE)/cloud-provider-azure-$(CLOUD_PROVIDER_VERSION)

.PHONY: test-cloud-provider

test-cloud-provider: tools bin/cloud-controller-manager
	GOGC=300 go test -tags $(TAGS),cloudprovider -count 1 -v -timeout 20m ./integration/cloudprovider

bin/cloud-controller-manager: $(CLOUD_PROVIDER_CACHE)/cloud-controller-manager
	@mkdir -p bin && ln -sf $< $@

$(CLOUD_PROVIDER_CACHE)/cloud-controller-manager:
	$(call build_program,$(CLOUD_PROVIDER_MODULE),sigs.k8s.io/cloud-provider-azure/cmd/$(@F))
