version: "2"
run:
  build-tags: [stores, long, bench]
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
