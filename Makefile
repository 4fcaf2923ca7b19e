# A thin front to CMake. `make test FILTER='suite/*'` runs some of the tests.
JOBS ?= $(shell nproc)
FILTER ?= *

.PHONY: build run test test-build lint format clean

build:
	@scripts/install-packages run
	@cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=RelWithDebInfo --log-level=WARNING >/dev/null
	@cmake --build build -j $(JOBS)

run: build
	@exec build/berth dev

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

lint:
	@scripts/install-packages run test lint
	@scripts/lint

format:
	@scripts/lint --format

clean:
	rm -rf build
