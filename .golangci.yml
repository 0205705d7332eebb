version: "2"
run:
  timeout: 30m
  build-tags: [soak, bench]
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocognit
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      allow-unused: true
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # Plugins are linked in by importing them.
      - path: /all/
        text: blank-imports
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [earshot]
