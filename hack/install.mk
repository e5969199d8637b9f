# Building images and releases, and installing. docs/start/install.md describes the variables.

ARCHES := amd64 arm64
PLATFORMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64
MAIN := ./cmd/plimsoll
DIST := dist
# Shells often have these set for other purposes, so only make's command line counts.
NAMESPACE :=
VERSION :=
COMPONENTS :=
REPOSITORY_URL :=
BUNDLE_DIR := .

# Recipes read these from the environment, where the shell does not take them for its own syntax.
export IMG BUNDLE_IMG BUNDLE_DIR ARCHES NAMESPACE VERSION COMPONENTS PULL_SECRETS REPOSITORY_URL

$(DIST)/plimsoll-%: always
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(basename $(word 2,$(subst -, ,$*))) \
		go build -ldflags "-s -w -X plimsoll.dev/plimsoll/internal/version.override=$$VERSION" -o $@ $(MAIN)

.PHONY: always
always:

IMAGE_BINARIES := $(ARCHES:%=$(DIST)/plimsoll-linux-%)

.PHONY: image check-image
image: check-image $(IMAGE_BINARIES) ## Build the image for amd64 and arm64, and push it to IMG.
	@bin/hack/image -tag "$$IMG" $(IMAGE_BINARIES)

# A mistake in IMG should not wait for minutes of compiling.
check-image: bin/hack/image
	@bin/hack/image -tag "$$IMG"

.PHONY: image-tarballs
image-tarballs: bin/hack/image $(IMAGE_BINARIES) ## Write the image to dist/, for docker load or kind load.
	@bin/hack/image -tag "$${IMG:-plimsoll:latest}" -tarballs $(DIST) $(IMAGE_BINARIES)

DEPLOY := PATH="$(CURDIR)/bin:$$PATH" hack/deploy.sh

.PHONY: deploy
deploy: bin/hack/manifests bin/kubectl ## Install or upgrade IMG in the cluster of your current kubeconfig.
	@$(DEPLOY) apply

.PHONY: undeploy
undeploy: bin/hack/manifests bin/kubectl ## Remove Plimsoll and every profile from that cluster. The profiles are saved in dist/.
	@$(DEPLOY) remove $(DIST)

$(DIST)/install.yaml: bin/hack/manifests
	@mkdir -p $(DIST)
	@$(DEPLOY) print >$@

BINARIES := $(patsubst %,$(DIST)/plimsoll-%,$(PLATFORMS:windows-%=windows-%.exe))
SBOMS := $(BINARIES:%=%.cdx.json)
RELEASE = "$${VERSION:-v$$(cat internal/version/VERSION)}"

.PHONY: dist
dist: bin/hack/dist $(DIST)/install.yaml $(BINARIES) $(SBOMS) ## Write a release's files to dist/: install.yaml, the command line, its SBOMs, the krew manifest and the JSON schema.
	@bin/hack/dist -out $(DIST) -version $(RELEASE) -repository "$$REPOSITORY_URL" -others '$(DIST)/install.yaml $(SBOMS)' $(BINARIES)

$(SBOMS): %.cdx.json: % bin/cyclonedx-gomod
	bin/cyclonedx-gomod bin -json -std -version $(RELEASE) -output $@ $<

# Pinned here and not by a module, which every make tidy would download.
bin/cyclonedx-gomod: hack/install.mk
	GOBIN=$(CURDIR)/bin go install github.com/CycloneDX/cyclonedx-gomod/cmd/cyclonedx-gomod@v1.10.0

.PHONY: bundle
bundle: bin/hack/bundle ## Write the OLM bundle and catalog for IMG and VERSION.
	@bin/hack/bundle -image "$$IMG" -version "$$VERSION" -bundle-image "$$BUNDLE_IMG" -pull-secrets "$$PULL_SECRETS" \
		-arches "$$ARCHES" -namespace "$$NAMESPACE" -components "$$COMPONENTS" -out "$$BUNDLE_DIR"

bin/helm: hack/helm/go.mod
	$(call build-program,helm,helm.sh/helm/v4/cmd/helm)

bin/promtool: hack/prometheus/go.mod
	$(call build-program,prometheus,github.com/prometheus/prometheus/cmd/promtool)

.PHONY: olm-programs
olm-programs: bin/olm bin/opm bin/released/plimsoll

bin/olm: hack/olm/go.mod $(wildcard hack/olm/*.go)
	$(call build-program,olm,.)

# Without the tag, opm needs cgo and GPGME.
bin/opm: hack/olm/go.mod
	$(call build-program,olm,github.com/operator-framework/operator-registry/cmd/opm,,-tags containers_image_openpgp)

# The release that test/install upgrades from: its binary, and beside that its bundle, catalog and config.
# A source archive or a shallow clone lacks the commit, and can still run the other tests.
bin/released/plimsoll: test/install/testdata/released/COMMIT
	@set -e; commit=$$(cat $<); rm -rf $(@D); \
	git cat-file -e "$$commit^{commit}" 2>/dev/null || { \
		echo "Skipping the upgrade and OLM tests: they need the released commit. In a git clone, run: git fetch origin $$commit" >&2; exit 0; }; \
	echo "Building $@"; \
	source=$$(mktemp -d); trap 'rm -rf "$$source"' EXIT; \
	git archive "$$commit" | tar -x -C "$$source"; \
	mkdir -p $(@D); cp -R "$$source/bundle" "$$source/catalog" "$$source/config" $(@D); \
	go -C "$$source" build -buildvcs=false -ldflags '-s -w' -o $(CURDIR)/$@ ./cmd/plimsoll
