export CGO_ENABLED = 0

LINT_VERSION = v2.16.0
LINTER ?= bin/golangci-lint-$(LINT_VERSION)
PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

.PHONY: build install demo test test-race test-portable test-arm test-arm-quick lint cross fuzz test-peers test-spark dist bench

build:
	go build -o bin/ ./cmd/pql

install:
	go install ./cmd/pql

demo: build
	cd examples/urlresolution && ../../bin/pql -f resolve.pql

# Go's test cache cannot see all that the command's tests build and run. The slowest packages start first.
test:
	go test -count=1 -timeout=30m ./internal/enginetest ./cmd/pql ./...
	go -C benchmarks test ./sqlx

# The race detector needs cgo, and is slow, so it gets fewer cases and none that only try one input after another.
test-race:
	CGO_ENABLED=1 go test -race -timeout=30m ./internal/enginetest -rapid.checks=8 -queries=30 \
		-skip 'CasesGiveTheSame|CutWhereRowsEnd|CutOrDamaged|EachTypeIs|EveryFormatGives|ChildColumns|NoEdgeValue|HintsWork|EveryHint|LostOrRepeated|SkippingParquet'
	CGO_ENABLED=1 go test -race $$(go list ./internal/... | grep -vE 'enginetest|regex|scalar') ./arrowio/arrowv18 ./examples/service

# The purego tag puts the portable twins in place of the assembly.
test-portable:
	go test -tags purego ./internal/...

# These run the tests for linux/arm64 under an emulator, which Debian's package qemu-user has.
# With fmahash, the compiler names each place where it fuses a product with a sum, as it does on Arm and not on amd64.
EMULATOR ?= qemu-aarch64
ARM_GO = GOOS=linux GOARCH=arm64 EMULATOR=$(EMULATOR) GOFLAGS="$$GOFLAGS -gcflags=$$(go list -m)/...=-d=fmahash=vy" go

test-arm: test-arm-quick
	$(ARM_GO) test -exec $(EMULATOR) -count=1 -timeout=3h ./...

test-arm-quick:
	@if $(ARM_GO) build ./cmd/pql/cli 2>&1 | grep 'fmahash triggered'; then \
		echo 'Arm would round these differently: write float64(x*y) + z, or math.FMA'; exit 1; fi
	@if git grep -E 'math\.(Exp|Expm1|Exp2|Log|Log1p|Log2|Log10|Pow|Cbrt|Hypot|Atan2|A?(Sin|Cos|Tan|sin|cos|tan)h?)\(' \
		-- '*.go' ':!*_test.go' ':!benchmarks' ':!internal/scalar'; then \
		echo 'These differ between processors: use those of internal/scalar'; exit 1; fi
	$(ARM_GO) test -exec $(EMULATOR) ./internal/simd ./internal/sortkey ./internal/aggregate
	$(ARM_GO) test -exec $(EMULATOR) -count=1 ./cmd/pql -run '^TestCases$$/^(processors|released)\.txt$$'

lint: $(LINTER)
	go vet -tags spark ./...
	$(LINTER) run

$(LINTER):
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	mkdir -p $(dir $@) && mv bin/golangci-lint $@

CROSS = ./...
cross:
	for platform in $(PLATFORMS); do GOOS=$${platform%/*} GOARCH=$${platform#*/} go build $(CROSS) || exit 1; done

# Each archive has the binary, and the docs and examples of the last commit.
VERSION ?= $(shell git describe --tags --always --dirty)
dist:
	rm -rf dist
	for platform in $(PLATFORMS); do \
		os=$${platform%/*}; name=pql-$(VERSION)-$$os-$${platform#*/}; type=tar.gz; [ $$os != windows ] || type=zip; \
		GOOS=$$os GOARCH=$${platform#*/} go build -trimpath -o dist/build/ \
			-ldflags '-s -w -X github.com/pql/pql/cmd/pql/cli.version=$(VERSION)' ./cmd/pql && \
		git archive --prefix=$$name/ --add-file=$$(echo dist/build/*) -o dist/$$name.$$type HEAD README.md CHANGELOG.md docs examples && \
		rm -r dist/build || exit 1; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) pql-* > checksums.txt

FUZZ_TIME = 2m
fuzz:
	for package in ./internal/enginetest ./internal/regex ./internal/simd ./arrowio/xlsx ./arrowio/avro; do for target in $$(go test -list '^Fuzz' $$package | grep ^Fuzz); do \
		go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 1s $$package || exit 1; done; done

# DuckDB, Polars and pyarrow come from conda-forge, by way of micromamba.
PEERS ?= $(HOME)/.cache/pql-peers
$(PEERS)/bin/duckdb:
	micromamba create -y -q -p $(PEERS) -c conda-forge python=3.12 duckdb-cli python-duckdb polars pyarrow

test-peers: build $(PEERS)/bin/duckdb
	PEERS=$(PEERS)/bin go test -count=1 -timeout=1h ./internal/enginetest ./cmd/pql -run 'DuckDB|^TestCases$$'
	$(PEERS)/bin/python -B testdata/peers/files.py bin/pql

# Spark, Java and SeaweedFS come from there too. SPARK_VERSION=3.5 chooses that Spark, in a folder of its own.
# SPARK_TEST takes flags, such as SPARK_TEST='-run S3'.
SPARK_VERSION ?= 4.1
SPARK_TOOLS ?= $(HOME)/.cache/pql-spark$(addprefix -,$(filter-out 4.1,$(SPARK_VERSION)))
SPARK_PYTHON = $(if $(filter 3.%,$(SPARK_VERSION)),3.11,3.12)
SPARK_TEST ?= -run '^Test(Spark|S3)$$'
$(SPARK_TOOLS)/bin/weed:
	micromamba create -y -q -p $(SPARK_TOOLS) -c conda-forge python=$(SPARK_PYTHON) pyspark=$(SPARK_VERSION) openjdk=17 seaweedfs

test-spark: $(SPARK_TOOLS)/bin/weed
	env -u SPARK_HOME -u JAVA_HOME PATH="$(SPARK_TOOLS)/bin:$$PATH" go test ./cmd/pql -count=1 -timeout=1h -tags spark $(SPARK_TEST)

# BENCH takes flags, such as BENCH='-rows 1000000 -only sort'.
bench: build
	go run ./cmd/pql/bench -peers $(PEERS)/bin $(BENCH)
	PEERS=$(PEERS)/bin go test -timeout=1h -run '^$$' -bench . ./...
	CGO_ENABLED=1 go -C benchmarks run -tags duckdb_arrow ./duckdb
