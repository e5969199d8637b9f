# Everything here needs only Go and make. Run `make help` for the targets.

# One set of flags for every build, so that Kubernetes is compiled once for the
# product, its tests and the local cluster's servers.
export CGO_ENABLED := 0
export GOWORK := off
# Before make 4.4, $(shell) does not see what is exported here.
ask-go = $(shell GOWORK=off go $(1))
export GOFLAGS := $(filter-out -trimpath,$(call ask-go,env GOFLAGS)) -trimpath

# Where envtest finds etcd and kube-apiserver.
export KUBEBUILDER_ASSETS := $(CURDIR)/bin

# The generators and the install tests have their own modules, to keep their dependencies out of the product's go.mod.
TOOL_MODULES := hack test/install
MODULES := . $(TOOL_MODULES) $(patsubst %/go.mod,%,$(wildcard hack/*/go.mod))
KUBE_PROGRAMS := bin/kube-apiserver bin/kube-controller-manager bin/kube-scheduler bin/kubectl

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:

.PHONY: help
help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

.PHONY: build
build: ## Build bin/plimsoll.
	go build -ldflags '-s -w' -o bin/plimsoll ./cmd/plimsoll

.PHONY: generate
generate: bin/controller-gen bin/hack/boundcrd bin/hack/chart bin/hack/bundle ## Regenerate deep copies, the CRD, the operator's role and webhook, the chart, the bundle and the manual's references.
	bin/controller-gen object crd paths=./api/... output:crd:dir=config/crd/bases
	bin/hack/boundcrd
	bin/controller-gen rbac:roleName=plimsoll-operator webhook paths=./controllers/... \
		output:rbac:dir=config/rbac output:webhook:dir=config/webhook
	bin/hack/chart
	bin/hack/bundle
	go test -count 1 -vet off -run TestGenerated ./test/docs ./cmd/plimsoll/app -update

.PHONY: tidy
tidy: ## Run go mod tidy in every module, and keep go.work usable.
	for module in $(MODULES); do go -C $$module mod tidy || exit; done
	GOWORK=auto go work use
	GOWORK=auto go list -m all >/dev/null

.PHONY: lint
lint: bin/golangci-lint bin/actionlint ## Run go vet and golangci-lint on all code, tests included, and actionlint on the workflows.
	bin/actionlint .github/workflows/*
	for module in . $(TOOL_MODULES) hack/olm; do (cd $$module && go vet ./... && $(CURDIR)/bin/golangci-lint run ./...) || exit; done

# Tests use the Prometheus on the PATH if there is one, since building it takes minutes. Likewise promtool.
PROMETHEUS := $(foreach program,prometheus promtool,$(if $(shell command -v $(program)),,bin/$(program)))

UNIT_TESTS := -vet off ./api/... ./cmd/... ./config/... ./controllers/... ./guard/... ./internal/... ./scheduler/...

# These tests run promtool or an API server, which only make test builds.
SKIP_PROGRAMS := -skip 'CAdvisor|OnACluster'

.PHONY: test-unit
test-unit: ## Run the tests that need no cluster, in parallel. Unchanged packages are skipped.
	go test $(SKIP_PROGRAMS) $(UNIT_TESTS) ./test/cluster/kubelet ./test/docs
	go -C hack test -vet off ./...

# test/e2e is the longest suite, and it mostly waits. The unit tests run beside it, at a priority that leaves the CPU to
# its cluster. The other suites follow them one at a time, because more than two clusters would starve one another.
TEST := test -p 1 -count 1 -vet off -timeout 40m

.PHONY: test
test: first-build-notice cluster-programs bin/metrics-server bin/helm olm-programs $(PROMETHEUS) build ## Run every test, the end-to-end ones included.
	go $(TEST) ./test/e2e & e2e=$$!; status=0; \
	nice go test -count 1 -timeout 40m $(UNIT_TESTS) || status=1; \
	go $(TEST) $$(go list ./test/... | grep -v -e /test/e2e -e /test/neighbours) || status=1; \
	for module in $(TOOL_MODULES); do go -C $$module $(TEST) ./... || status=1; done; \
	wait $$e2e && exit $$status

RACE_TESTS := ./controllers/... ./guard/... ./internal/nomination ./scheduler/internal/... ./cmd/plimsoll/internal/simulate/...

# The race detector needs cgo, and so a second build of Kubernetes.
.PHONY: test-race
test-race: ## Run the tests of the concurrent parts under the race detector.
	CGO_ENABLED=1 go test -race -count 1 -vet off -timeout 30m $(SKIP_PROGRAMS) $(RACE_TESTS)

BENCH ?= .

.PHONY: bench
bench: first-build-notice cluster-programs build ## Run the benchmarks, or those that match BENCH.
	go test -p 1 -vet off -timeout 2h -run '^$$' -bench '$(BENCH)' ./...

.PHONY: performance
performance: first-build-notice cluster-programs build ## Measure Plimsoll beside kube-scheduler, and rewrite the figures in docs/reference/performance.md.
	go test ./scheduler/internal/bench/cost -vet off -timeout 1h -run '^$$' -benchtime 1x -bench 'Choose|Scale|Process' | tee bin/cost.txt
	go run ./scheduler/internal/bench/cost/report bin/cost.txt docs/reference/performance.md

RESULTS ?= bin/load.txt bin/cost.txt

.PHONY: pictures
pictures: bin/hack/pictures $(RESULTS) ## Draw the manual's pictures from the benchmarks' output in RESULTS. `make performance` writes bin/cost.txt.
	bin/hack/pictures docs/images $(RESULTS)

bin/load.txt:
	go test ./scheduler/internal/bench/load -vet off -timeout 2h -run '^$$' -benchtime 1x -bench LoadPacking >$@

.PHONY: cluster-up
cluster-up: first-build-notice cluster-programs bin/metrics-server build bin/local-cluster ## Start a local cluster with Plimsoll installed.
	@bin/local-cluster up

.PHONY: cluster-down
cluster-down: bin/local-cluster ## Stop the local cluster and discard its state.
	@bin/local-cluster down

.PHONY: demo
demo: first-build-notice cluster-programs bin/metrics-server build ## Show sample profiles placing pods in a throwaway cluster.
	@go build -ldflags '-s -w' -o bin/demo ./test/demo
	@bin/demo

.PHONY: bin/local-cluster
bin/local-cluster:
	@go build -ldflags '-s -w' -o $@ ./test/cluster/cmd/local-cluster

# These programs read the repository from its top, so "go -C hack run" would not do.
bin/hack/%: always
	@go -C hack build -ldflags '-s -w' -o $(CURDIR)/$@ ./$*

.PHONY: first-build-notice
first-build-notice:
	@test -e bin/kube-apiserver || printf '%s\n' \
		'The first run downloads and compiles Kubernetes: about 10 minutes on 2 cores,' \
		'most of it for kube-apiserver. Later runs reuse what is in bin/.'

# Other people's programs, each at the version that a module under hack/ pins.

.PHONY: cluster-programs
cluster-programs: bin/etcd $(KUBE_PROGRAMS)

# $(call build-program,module,package,linker flags,build flags)
define build-program
@echo "Building $@"
@go -C hack/$(1) build $(4) -ldflags '-s -w $(3)' -o $(CURDIR)/$@ $(2)
endef

# Unstamped, Kubernetes' programs call themselves v0.0.0-master.
KUBE_VERSION = $(or $(call ask-go,-C hack/tools list -m -f '{{.Version}}' k8s.io/kubernetes),\
	$(error cannot read the version of Kubernetes from hack/tools/go.mod))
KUBE_STAMP = $(foreach package,k8s.io/component-base/version k8s.io/client-go/pkg/version,\
	-X $(package).gitVersion=$(KUBE_VERSION) -X $(package).gitMajor=1 \
	-X $(package).gitMinor=$(word 2,$(subst ., ,$(KUBE_VERSION))))

$(KUBE_PROGRAMS): bin/%: hack/tools/go.mod
	$(call build-program,tools,k8s.io/kubernetes/cmd/$*,$(KUBE_STAMP))

bin/etcd: hack/tools/go.mod
	$(call build-program,tools,go.etcd.io/etcd/server/v3)

bin/controller-gen: hack/tools/go.mod
	$(call build-program,tools,sigs.k8s.io/controller-tools/cmd/controller-gen)

bin/actionlint: hack/actionlint/go.mod
	$(call build-program,actionlint,github.com/rhysd/actionlint/cmd/actionlint)

bin/golangci-lint: hack/lint/go.mod
	$(call build-program,lint,github.com/golangci/golangci-lint/v2/cmd/golangci-lint)

bin/metrics-server: hack/metrics-server/go.mod
	$(call build-program,metrics-server,sigs.k8s.io/metrics-server/cmd/metrics-server)

bin/prometheus: hack/prometheus/go.mod
	$(call build-program,prometheus,github.com/prometheus/prometheus/cmd/prometheus)

include hack/install.mk hack/neighbours.mk
