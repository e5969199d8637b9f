version: "2"

run:
  # Wait for another checkout's run rather than fail on its lock.
  allow-serial-runners: true

linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - depguard
  - durationcheck
  - errname
  - errorlint
  - forbidigo
  - ginkgolinter
  - gocritic
  - gocyclo
  - intrange
  - misspell
  - modernize
  - nilerr
  - nolintlint
  - revive
  - unconvert
  - unparam
  - usestdlibvars
  - usetesting
  - wastedassign
  settings:
    depguard:
      rules:
        # Go's rule for internal folders keeps the other layers apart.
        shared:
          files: ['${base-path}/api/**', '${base-path}/internal/**', '!$test']
          deny:
          - {pkg: plimsoll.dev/plimsoll/scheduler, desc: shared packages do not import their users}
          - {pkg: plimsoll.dev/plimsoll/controllers, desc: shared packages do not import their users}
        plugins:
          files: ['$all', '!${base-path}/scheduler/internal/plugins/plugins.go']
          deny:
          - {pkg: plimsoll.dev/plimsoll/scheduler/internal/plugins/, desc: use the declarations in the plugin.Registry}
    forbidigo:
      analyze-types: true
      forbid:
      - {pattern: '^scheduler\.New$', pkg: '^k8s\.io/kubernetes/pkg/scheduler$', msg: &assemble get a scheduler from scheduler/internal/assemble}
      - {pattern: '^app\.Setup$', pkg: '^k8s\.io/kubernetes/cmd/kube-scheduler/app$', msg: *assemble}
    gocyclo:
      min-complexity: 20
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      dot-import-whitelist:
      - github.com/onsi/ginkgo/v2
      - github.com/onsi/gomega
      - github.com/onsi/gomega/gstruct
    revive:
      enable-default-rules: true
      rules:
      - name: dot-imports
        disabled: true # staticcheck reports all but Ginkgo's and Gomega's.
  exclusions:
    presets:
    - std-error-handling
    rules:
    - {path: ^scheduler/internal/assemble/, linters: [forbidigo]}

formatters:
  enable:
  - gofmt
  - goimports
  settings:
    goimports:
      local-prefixes:
      - plimsoll.dev/plimsoll

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
