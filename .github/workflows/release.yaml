# Publishes and signs the image, the Helm chart and the files of make dist, for the tag of internal/version/VERSION.
name: Release

on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+', 'v[0-9]+.[0-9]+.[0-9]+-*']

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yaml

  publish:
    needs: test
    runs-on: ubuntu-24.04
    # Kubernetes is compiled once for each platform.
    timeout-minutes: 90
    permissions:
      contents: write
      packages: write
      id-token: write # Signatures name this workflow, so there is no key to keep.
    defaults:
      run:
        shell: bash # For pipefail.
    env:
      VERSION: ${{ github.ref_name }}
    steps:
    - uses: actions/checkout@v5
      with:
        persist-credentials: false
    - name: Check the tag against the source's version
      run: diff internal/version/VERSION - <<<"${VERSION#v}"
    - uses: actions/setup-go@v6
      with:
        go-version: '1.26' # The latest patch. The one in go.mod lacks later security fixes.
        check-latest: true
        cache: false # A release is built from source alone.
    - uses: sigstore/cosign-installer@6f9f17788090df1f26f669e9d70d6ae9567deba6 # v4.1.2
    # Repository names in a registry are in lower case.
    - name: Name the image and the chart's repository
      run: |
        echo "IMAGE_REPOSITORY=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
        echo "CHART_REPOSITORY=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/charts" >>"$GITHUB_ENV"

    # Everything is built first, so that a failed build publishes nothing.
    - name: Build
      env:
        GOTOOLCHAIN: auto
      run: |
        make dist bin/helm VERSION="$VERSION" IMG="$IMAGE_REPOSITORY:$VERSION" REPOSITORY_URL="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
        cp -r config/helm/plimsoll dist/chart
        yq -i '.image.repository = strenv(IMAGE_REPOSITORY) | .image.tag = strenv(VERSION)' dist/chart/values.yaml
        bin/helm package dist/chart --destination dist
        cd dist && sha256sum "plimsoll-${VERSION#v}.tgz" >>checksums.txt

    # make image, Helm and cosign all read Docker's credentials. Digests are signed, because a tag can move.
    - name: Push and sign the image and the chart
      env:
        TOKEN: ${{ github.token }}
      run: |
        docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
        image=$(make --silent image VERSION="$VERSION" IMG="$IMAGE_REPOSITORY:$VERSION" | tail -n 1)
        cosign sign --yes --recursive "$image"
        bin/helm push "dist/plimsoll-${VERSION#v}.tgz" "oci://$CHART_REPOSITORY" 2>&1 | tee "$RUNNER_TEMP/push.log"
        cosign sign --yes "$CHART_REPOSITORY/plimsoll@$(sed -n 's/^Digest: //p' "$RUNNER_TEMP/push.log")"

    # The checksums list every file of the release, so their signature covers all of them.
    - name: Sign the files and create the release
      working-directory: dist
      env:
        GH_TOKEN: ${{ github.token }}
        PRERELEASE: ${{ contains(github.ref_name, '-') }}
      run: |
        sha256sum --check checksums.txt
        cosign sign-blob --yes --bundle checksums.txt.sigstore.json checksums.txt
        awk '{print $2}' checksums.txt | xargs gh release create "$VERSION" --verify-tag --prerelease="$PRERELEASE" \
          --notes "Read [the changelog]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$VERSION/CHANGELOG.md) before you upgrade." \
          checksums.txt checksums.txt.sigstore.json
