version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, nilerr, nolintlint, revive, unconvert, unparam, wastedassign]
  settings:
    misspell:
      ignore-rules: [spelt]
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: error-return
        - name: indent-error-flow
        - name: unused-parameter
        - name: var-naming
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
