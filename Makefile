# A thin front to CMake. `make test FILTER='suite/*'` runs some of the tests.
JOBS ?= $(shell nproc)
FILTER ?= *
TIME ?= 1m
FUZZ_SECONDS ?= 600
OPTIMISED = -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON
NPM = npm --prefix api/dashboard

.PHONY: build run deb test test-build test-dashboard test-vm soak bench tsan fuzz lint format node_modules clean

build:
	@scripts/install-packages run
	@cmake -S . -B build -G Ninja $(OPTIMISED) --log-level=WARNING >/dev/null
	@cmake --build build -j $(JOBS)

run: build
	@exec build/berth dev

deb: build
	@scripts/install-packages deb
	@cmake --build build --target package

test-build:
	@scripts/install-packages run test
	@cmake -S . -B build/test -G Ninja -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-Werror -DBERTH_TESTS=ON \
		-DBERTH_SANITIZE=address,undefined --log-level=WARNING >/dev/null
	@cmake --build build/test -j $(JOBS)

# GLib's slice allocator would hide leaks and races from the sanitizers.
test: export G_SLICE = always-malloc
test: test-build
	build/test/unit-tests --filter '$(FILTER)'
	build/test/integration-tests --filter '$(FILTER)' --jobs 4
	@[ '$(FILTER)' != '*' ] || $(MAKE) --no-print-directory test-dashboard

test-dashboard: test-build node_modules
	@scripts/install-packages node browser
	@$(NPM) run --silent test

# The package in an emulated Debian guest, with systemd and cgroup v2: `make test-vm [CHECKS='limits devices']`.
test-vm: deb
	@scripts/install-packages vm
	@tests/vm/run $(CHECKS)

# Random histories against the plain scheduler, optimised but with assertions: `make soak TIME=1h [SEED=first]`.
soak:
	@scripts/install-packages run test
	@cmake -S . -B build/soak -G Ninja -DCMAKE_C_FLAGS='-O2 -g' -DBERTH_TESTS=ON --log-level=WARNING >/dev/null
	@cmake --build build/soak -j $(JOBS) --target soak
	build/soak/soak $(TIME) $(SEED)

# Wants an idle machine, and takes over ten minutes.
bench:
	@scripts/install-packages run test bench
	@cmake -S . -B build/bench -G Ninja $(OPTIMISED) -DBERTH_TESTS=ON --log-level=WARNING >/dev/null
	@cmake --build build/bench -j $(JOBS) --target bench bench-outside
	build/bench/bench
	build/bench/bench-outside --jobs 1

# Criterion does not start under TSan, so the usual tests drive a server that is built with it.
tsan: export G_SLICE = always-malloc
tsan: export TSAN_OPTIONS = halt_on_error=1 suppressions=$(CURDIR)/tests/tsan.supp
tsan: export BERTH_TEST_SERVER = $(CURDIR)/build/tsan/berth
tsan: test-build
	@cmake -S . -B build/tsan -G Ninja -DCMAKE_BUILD_TYPE=RelWithDebInfo -DBERTH_SANITIZE=thread \
		--log-level=WARNING >/dev/null
	@cmake --build build/tsan -j $(JOBS)
	build/test/integration-tests --filter '$(FILTER)' --jobs 2

# `make fuzz FUZZERS='requests records'` runs some of them.
fuzz:
	@scripts/install-packages run test fuzz
	@CC=clang cmake -S . -B build/fuzz -G Ninja -DCMAKE_C_FLAGS='-O1 -g' -DBERTH_TESTS=ON \
		-DBERTH_SANITIZE=address,undefined,fuzzer-no-link --log-level=WARNING >/dev/null
	@cmake --build build/fuzz -j $(JOBS) --target fuzzers
	@scripts/fuzz $(FUZZ_SECONDS) $(FUZZERS)

lint: node_modules
	@scripts/install-packages run test lint node
	@$(NPM) run --silent lint
	@scripts/lint

format: node_modules
	@scripts/lint --format
	@$(NPM) run --silent format

# What checks and tests the dashboard; building needs none of it.
node_modules: api/dashboard/node_modules
api/dashboard/node_modules: api/dashboard/package-lock.json
	@scripts/install-packages node
	$(NPM) ci --ignore-scripts --no-audit --no-fund
	@touch $@

clean:
	rm -rf build api/dashboard/node_modules
