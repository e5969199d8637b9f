# The suites that run Plimsoll beside other people's programs. A module under hack/neighbours/ pins each program.
# `make tidy` leaves those modules alone, so that CI does not download them.

# A Ginkgo label filter, such as karpenter. A suite builds its program when it starts.
NEIGHBOURS ?=

.PHONY: test-neighbours
test-neighbours: first-build-notice cluster-programs build ## Test beside Karpenter and other real programs, or those that NEIGHBOURS names.
	go test -count 1 -vet off -timeout 2h ./test/neighbours -v -ginkgo.v -ginkgo.timeout 2h -ginkgo.label-filter '$(NEIGHBOURS)'

bin/karpenter: $(wildcard hack/neighbours/karpenter/*)
	$(call build-program,neighbours/karpenter,.)

bin/kustomize-controller: hack/neighbours/flux/go.mod
	$(call build-program,neighbours/flux,github.com/fluxcd/kustomize-controller)

# The controller watches Flux's sources too, and its module lacks their CRDs.
bin/flux-crds.yaml: hack/neighbours/flux/go.mod bin/controller-gen
	cd $(<D) && $(CURDIR)/bin/controller-gen crd output:stdout \
		paths=github.com/fluxcd/kustomize-controller/api/v1 paths=github.com/fluxcd/source-controller/api/v1 >$(CURDIR)/$@

bin/argocd-engine: $(wildcard hack/neighbours/argocd/*)
	$(call build-program,neighbours/argocd,.)

bin/descheduler: hack/neighbours/descheduler/go.mod
	$(call build-program,neighbours/descheduler,sigs.k8s.io/descheduler/cmd/descheduler)
