version: "2"
run:
  build-tags: [stores, long, bench, majors]
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nilerr, noctx, nolintlint, revive, unconvert]
  settings:
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
