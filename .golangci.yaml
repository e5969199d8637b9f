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
        # Each layer lists all that it may import of this module. Tests may import any layer.
        api:
          list-mode: lax
          files: ['${base-path}/api/**', '!$test']
          deny:
          - {pkg: plimsoll.dev/plimsoll/, desc: &down imports run only down the list in docs/architecture.md}
        internal:
          list-mode: lax
          files: ['${base-path}/internal/**', '!$test']
          allow:
          - plimsoll.dev/plimsoll/api/
          - plimsoll.dev/plimsoll/config/
          - plimsoll.dev/plimsoll/internal/
          deny:
          - {pkg: plimsoll.dev/plimsoll/, desc: *down}
        usage:
          list-mode: lax
          files: ['${base-path}/scheduler/internal/checkpoint/**', '${base-path}/scheduler/internal/usage/**', '${base-path}/scheduler/internal/toggle/**', '${base-path}/scheduler/internal/trim/**', '${base-path}/scheduler/loadsource/**', '!$test']
          allow:
          - plimsoll.dev/plimsoll/api/
          - plimsoll.dev/plimsoll/internal/
          - plimsoll.dev/plimsoll/scheduler/loadsource$
          deny:
          - {pkg: plimsoll.dev/plimsoll/, desc: *down}
        plugin:
          list-mode: lax
          files: ['${base-path}/scheduler/internal/plugin/**', '!$test']
          allow:
          - plimsoll.dev/plimsoll/api/
          - plimsoll.dev/plimsoll/internal/
          - plimsoll.dev/plimsoll/scheduler/internal/checkpoint$
          - plimsoll.dev/plimsoll/scheduler/internal/trim$
          - plimsoll.dev/plimsoll/scheduler/internal/usage$
          deny:
          - {pkg: plimsoll.dev/plimsoll/, desc: *down}
        plugins:
          list-mode: lax
          files: ['${base-path}/scheduler/internal/plugins/**', '!$test']
          allow:
          - plimsoll.dev/plimsoll/api/
          - plimsoll.dev/plimsoll/internal/
          - plimsoll.dev/plimsoll/scheduler/loadsource$
          - plimsoll.dev/plimsoll/scheduler/internal/checkpoint$
          - plimsoll.dev/plimsoll/scheduler/internal/plugin$
          - plimsoll.dev/plimsoll/scheduler/internal/plugins/
          - plimsoll.dev/plimsoll/scheduler/internal/usage$
          deny:
          - {pkg: plimsoll.dev/plimsoll/, desc: *down}
        scheduler-parts:
          list-mode: lax
          files: ['${base-path}/scheduler/internal/election/**', '${base-path}/scheduler/internal/fastpath/**', '${base-path}/scheduler/internal/podgroup/**', '${base-path}/scheduler/internal/preemption/**', '${base-path}/scheduler/internal/recorder/**', '${base-path}/scheduler/internal/spread/**', '!$test']
          allow:
          - plimsoll.dev/plimsoll/api/
          - plimsoll.dev/plimsoll/internal/
          - plimsoll.dev/plimsoll/scheduler/internal/fastpath$
          - plimsoll.dev/plimsoll/scheduler/internal/plugin$
          - plimsoll.dev/plimsoll/scheduler/internal/spread$
          - plimsoll.dev/plimsoll/scheduler/internal/toggle$
          - plimsoll.dev/plimsoll/scheduler/internal/trim$
          deny:
          - {pkg: plimsoll.dev/plimsoll/, desc: *down}
        assemble:
          list-mode: lax
          files: ['${base-path}/scheduler/internal/assemble/**', '!$test']
          allow:
          - plimsoll.dev/plimsoll/api/
          - plimsoll.dev/plimsoll/internal/
          - plimsoll.dev/plimsoll/scheduler/internal/checkpoint$
          - plimsoll.dev/plimsoll/scheduler/internal/fastpath$
          - plimsoll.dev/plimsoll/scheduler/internal/plugin$
          - plimsoll.dev/plimsoll/scheduler/internal/podgroup$
          - plimsoll.dev/plimsoll/scheduler/internal/preemption$
          - plimsoll.dev/plimsoll/scheduler/internal/recorder$
          - plimsoll.dev/plimsoll/scheduler/internal/spread$
          - plimsoll.dev/plimsoll/scheduler/internal/usage$
          deny:
          - {pkg: plimsoll.dev/plimsoll/, desc: *down}
        wrappers-and-profile:
          list-mode: lax
          files: ['${base-path}/scheduler/fastpath/**', '${base-path}/scheduler/spread/**', '${base-path}/scheduler/targetloadpacking/**', '${base-path}/scheduler/profile/**', '${base-path}/scheduler/internal/differential/**', '!$test']
          allow:
          - plimsoll.dev/plimsoll/api/
          - plimsoll.dev/plimsoll/internal/
          - plimsoll.dev/plimsoll/scheduler/internal/
          - plimsoll.dev/plimsoll/scheduler/loadsource$
          deny:
          - {pkg: plimsoll.dev/plimsoll/, desc: *down}
        importer-and-simulate:
          list-mode: lax
          files: ['${base-path}/scheduler/importer/**', '${base-path}/scheduler/simulate/**', '!$test']
          allow:
          - plimsoll.dev/plimsoll/api/
          - plimsoll.dev/plimsoll/internal/
          - plimsoll.dev/plimsoll/scheduler/internal/
          - plimsoll.dev/plimsoll/scheduler/loadsource$
          - plimsoll.dev/plimsoll/scheduler/profile$
          deny:
          - {pkg: plimsoll.dev/plimsoll/, desc: *down}
        scheduler:
          list-mode: lax
          files: ['${base-path}/scheduler/**', '!$test']
          allow:
          - plimsoll.dev/plimsoll/api/
          - plimsoll.dev/plimsoll/internal/
          - plimsoll.dev/plimsoll/scheduler/
          deny:
          - {pkg: plimsoll.dev/plimsoll/, desc: *down}
        controllers:
          list-mode: lax
          files: ['${base-path}/controllers/**', '!$test']
          allow:
          - plimsoll.dev/plimsoll/api/
          - plimsoll.dev/plimsoll/controllers/
          - plimsoll.dev/plimsoll/internal/
          - plimsoll.dev/plimsoll/scheduler/profile$
          deny:
          - {pkg: plimsoll.dev/plimsoll/, desc: *down}
        command-logic:
          list-mode: lax
          files: ['${base-path}/cmd/plimsoll/internal/**', '!$test']
          allow:
          - plimsoll.dev/plimsoll/api/
          - plimsoll.dev/plimsoll/cmd/plimsoll/internal/
          - plimsoll.dev/plimsoll/internal/
          - plimsoll.dev/plimsoll/scheduler/
          deny:
          - {pkg: plimsoll.dev/plimsoll/, desc: *down}
        commands:
          list-mode: lax
          files: ['${base-path}/cmd/plimsoll/app/**', '!$test']
          allow:
          - plimsoll.dev/plimsoll/api/
          - plimsoll.dev/plimsoll/cmd/plimsoll/internal/
          - plimsoll.dev/plimsoll/controllers$
          - plimsoll.dev/plimsoll/internal/
          - plimsoll.dev/plimsoll/scheduler$
          - plimsoll.dev/plimsoll/scheduler/
          deny:
          - {pkg: plimsoll.dev/plimsoll/, desc: *down}
        test-support:
          list-mode: lax
          files: ['$all', '!$test']
          deny:
          - {pkg: plimsoll.dev/plimsoll/scheduler/internal/differential, desc: it is for tests only}
        # A plugin's package is for the plugin list and for the package that was released under its name, even in tests.
        one-plugin:
          list-mode: lax
          files: ['$all', '!${base-path}/scheduler/internal/plugins/plugins.go', '!${base-path}/scheduler/targetloadpacking/*']
          deny:
          - {pkg: plimsoll.dev/plimsoll/scheduler/internal/plugins/, desc: use the declarations in the plugin.Registry}
        # These packages only pass calls on, for other modules.
        released-wrappers:
          list-mode: lax
          files: ['$all', '!${base-path}/scheduler/fastpath/*_test.go']
          deny:
          - {pkg: plimsoll.dev/plimsoll/scheduler/fastpath, desc: use the package under scheduler/internal}
          - {pkg: plimsoll.dev/plimsoll/scheduler/spread, desc: use the package under scheduler/internal}
          - {pkg: plimsoll.dev/plimsoll/scheduler/targetloadpacking, desc: use the package under scheduler/internal}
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
