GOLANGCI_LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

# Without debug information a first build is a fifth quicker, and a quarter more if the compiler collects less garbage.
export GOGC ?= 400
export GOFLAGS := $(shell go env GOFLAGS) -gcflags=all=-dwarf=false -ldflags=-w
export TARN_BIN := $(CURDIR)/bin/tarn
export TARN_DBT := $(CURDIR)/.venv-dbt/bin/dbt
export TARN_STORES ?= $(CURDIR)/.stores

.PHONY: build release demo test test-long clients federation streams lint generate references leaks spark-compare spark-sharing postgres stores
.PHONY: faults-short faults soak race fuzz check-install fixture postgres-majors
.PHONY: bench bench-queries bench-growth bench-jobs bench-catalog bench-delta bench-delta-memory bench-drivers bench-iceberg bench-sharing bench-streams bench-foreign bench-audit bench-explorer bench-import bench-pipelines bench-ingest tpcds

build:
	go build -o bin/tarn ./cmd/tarn

release:
	scripts/release

# Runs the demo from the archive and from a clone, as root and as nobody. Run it as root.
check-install: postgres
	scripts/check-install

# Keeps what this build stores, for every later release to open.
fixture: postgres build
	go test -count=1 -tags long -run TestWhatEveryReleaseStoredOpens ./tests/e2e -release $(or $(VERSION),$(error name it: make fixture VERSION=0.2))

# Moves a private database from PostgreSQL 17 to 18. Needs micromamba.
postgres-majors: postgres build
	go test -count=1 -tags majors -run TestThePrivateDatabaseOutlivesItsPostgres ./tests/e2e

demo: postgres build
	bin/tarn demo

# The unit tests, and the SQL scripts against a server.
test: postgres build
	go test -count=1 -vet=off $$(go list ./... | grep -v '^tarn/tests/e2e$$')
	go test -count=1 -parallel 3 -vet=off -run '^TestScripts$$' ./tests/e2e

# All other end-to-end tests. The slowest have the build tag long, so that a plain go test leaves them out.
test-long: postgres build
	go test -count=1 -parallel 3 -timeout 30m -tags long -skip '^TestScripts$$' ./tests/e2e

# Real object stores, an OpenID provider and unmodified clients. Needs micromamba, npm, Python, a JDK and Maven.
clients: postgres stores build federation streams .venv/installed .venv-dbt/installed
	go test -count=1 -tags stores ./tests/storage
	.venv/bin/pytest -q tests/clients

# Every connector against a real source. Needs Debian's packages, for MariaDB.
federation: postgres stores build
	@scripts/install-mariadb
	go test -count=1 -timeout 30m -tags stores ./tests/federation

# Flows on tables, a real Kafka broker and a real PostgreSQL, with crashes. Needs Java 17 and Maven.
streams: postgres build
	@scripts/install-kafka $(TARN_STORES)
	go test -count=1 -parallel 4 -timeout 30m -tags stores ./tests/flows

# These tests mount small disks, which a namespace of their own allows, and takes away when they end.
FAULTS := go test -count=1 -v -timeout 0 -tags stores -exec 'unshare --mount $(if $(filter 0,$(shell id -u)),,--map-current-user --keep-caps)' ./tests/faults

# One fault of each kind.
faults-short: postgres stores build
	$(FAULTS) -skip TestSoak -timeout 10m $(ARGS)

faults: postgres stores build
	$(FAULTS) -run TestFaults -faults 204 $(ARGS)

soak: postgres stores build
	$(FAULTS) -run TestSoak $(ARGS)

fuzz:
	scripts/fuzz $(ARGS)

race: TARN_BIN := $(CURDIR)/bin/tarn-race
race: postgres stores
	go build -race -o $(TARN_BIN) ./cmd/tarn
	go test -race -count=1 -vet=off ./audit ./engine ./format/patch ./identity ./metastore ./storage/...
	$(FAULTS) -run TestFaults
	go test -count=1 -parallel 2 -timeout 30m -tags long -run 'Concurrent|Race|AnyReplica|HotCacheFills|OutsideCommits|MovesOn' ./tests/e2e

lint: .venv/installed
	$(GOLANGCI_LINT) run
	.venv/bin/ruff check tests
	.venv/bin/ruff format --check tests

generate:
	go generate ./...

# Writes the generated pages of the manual.
references: postgres build
	go test -count=1 -tags long -run '^TestManualReferences' ./tests/e2e -rewrite
	go test -count=1 -run '^TestFunctionReference' ./dialect/analyze -rewrite

# Every peer, in turn. It takes hours, most of them Spark's at scale factor 10.
bench: bench-queries bench-catalog bench-delta

# Beside DuckDB and Spark. Needs a JDK. ARGS=-help lists the options.
SCALES ?= 1 10
bench-queries: postgres build .venv/installed
	for scale in $(SCALES); do for suite in tpch tpcds; do go run ./tests/bench -suite $$suite -scale $$scale $(ARGS) || exit; done; done

# Times each feature at one size, and at ten times that.
bench-growth: postgres build
	go test -count=1 -v -timeout 30m -tags bench -run TestGrowth ./tests/e2e

# Beside Unity Catalog OSS. Needs wrk, a JDK and Maven. ARGS=-help lists the options.
bench-catalog: postgres build
	mvn -q -B -f tests/jvm/unity/pom.xml dependency:copy-dependencies
	go run ./tests/bench/catalog $(ARGS)

bench-delta-memory: postgres build .venv/installed
	.venv/bin/pytest -q -s tests/clients/bench_delta_memory.py

bench-iceberg: postgres build .venv/installed
	go run ./tests/bench -iceberg
	.venv/bin/pytest -q -s tests/clients/bench_iceberg.py

bench-streams: postgres build
	@scripts/install-kafka $(TARN_STORES)
	go test -count=1 -v -timeout 30m -tags stores,bench -run TestSpeedOf ./tests/flows

bench-jobs: postgres build .venv/installed
	.venv/bin/pytest -q -s tests/clients/bench_jobs.py

bench-foreign: postgres
	go run ./tests/bench/foreign

bench-delta: postgres build .venv/installed
	.venv/bin/pytest -q -s tests/clients/bench_delta.py

bench-drivers: postgres build .venv/installed .venv-dbt/installed
	.venv/bin/pytest -q -s tests/clients/bench_drivers.py

bench-sharing: postgres stores build
	go test -count=1 -v -tags stores,bench -run TestSharingSpeed ./tests/storage

bench-audit: postgres build
	go test -count=1 -v -timeout 30m -tags bench -run TestTimeOneObjectsDay ./tests/e2e

bench-ingest: postgres build
	go test -count=1 -v -timeout 30m -tags bench ./tests/bench/ingest

bench-pipelines: postgres build
	go test -count=1 -v -timeout 30m -tags bench -run TestPipelineSpeed ./tests/e2e

bench-import: postgres build
	go test -count=1 -v -timeout 30m -tags bench -run TestImportSpeed ./tests/e2e

bench-explorer: postgres build
	go test -count=1 -v -timeout 30m -tags bench -run TestExplorerWith100000Tables ./tests/e2e

# Checks the answers of all 99 queries at scale factor 1.
tpcds: postgres build
	go test -count=1 -timeout 30m -tags bench -run TestTPCDSGivesDuckDBsAnswersAtFullScale ./tests/e2e

# Compares queries on protected tables with the same on copies that hold only what is visible.
leaks: postgres build
	go test -count=1 -timeout 0 -v -run TestNothingLeaks ./tests/e2e -leak-queries 100000

# Compares generated queries with Apache Spark's answers. Needs Java 17.
spark-compare: postgres build .venv/installed
	.venv/bin/pip install -q -r tests/clients/spark_compare/requirements.txt
	.venv/bin/pytest -q -s tests/clients/spark_compare/compare.py

# Reads shares through Delta Sharing's Spark connector.
spark-sharing: postgres stores build .venv/installed
	.venv/bin/pytest -q tests/clients/spark_sharing.py

postgres:
	@scripts/install-postgres

stores:
	@scripts/install-stores $(TARN_STORES)

.venv/installed: tests/clients/requirements.txt
	python3 -m venv .venv
	.venv/bin/pip install -q -r $<
	touch $@

# dbt pins older versions of Databricks' clients than the other suites use.
.venv-dbt/installed: tests/clients/requirements-dbt.txt
	python3 -m venv .venv-dbt
	.venv-dbt/bin/pip install -q -r $<
	touch $@
