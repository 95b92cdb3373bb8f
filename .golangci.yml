version: "2"
run:
  build-tags: [spark]
linters:
  default: standard
  enable: [errorlint, misspell, nilerr, nolintlint, revive, unconvert, unparam]
  settings:
    errcheck:
      exclude-functions: # these record an error, and return it only so that a hint can be added
        - (*github.com/pql/pql/internal/option.Reader).Fail
        - (*github.com/pql/pql/internal/diag.Error).WithHint
        - (*github.com/pql/pql/internal/diag.Error).Suggest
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
  exclusions:
    rules:
      - path: planner/internal/logical/ # the interface Node says what these do
        text: 'exported method \w+\.(Columns|Inputs|Exprs|Defines) should'
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
