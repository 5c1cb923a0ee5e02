version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - usetesting
  settings:
    misspell:
      mode: restricted
    staticcheck:
      # !(a <= b) is how a comparison refuses NaN, so De Morgan's law does not hold.
      checks: [all, -QF1001]
  exclusions:
    generated: strict
    presets:
      - std-error-handling
    rules:
      # These loops name every argument, because their assembly twins use it.
      - path: internal/cpu/(loop/|roi/loops.go|separable/(loops|halves|pairs).go)
        text: "unused-parameter"
      # These methods are documented at the interface vec.Machine.
      - path: amd64/amd64.go
        text: "exported method Core"
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
