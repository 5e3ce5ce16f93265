# Each target first installs the system packages that it lacks, and builds with a supported z3.

CARGO := scripts/with-z3 cargo
FUZZ_SECONDS ?= 60

.PHONY: check build test lint bench fuzz build-packages test-packages

check: build-packages
	$(CARGO) run --locked --release -- check

build: build-packages
	$(CARGO) build --locked --release

test: test-packages
	$(CARGO) test --locked

lint: build-packages
	@scripts/install-packages shellcheck
	cargo fmt --check
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	$(CARGO) clippy --locked --all-targets -- -D warnings
	$(CARGO) clippy --locked --all-targets --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
	shellcheck scripts/* .ci/run

bench: test-packages
	$(CARGO) bench --locked

# `--sanitizer none` lets it run on stable Rust.
fuzz: build-packages
	command -v cargo-fuzz >/dev/null || cargo install --locked cargo-fuzz
	for target in $$(cargo fuzz list); do \
	  $(CARGO) fuzz run --sanitizer none "$$target" -- -max_total_time=$(FUZZ_SECONDS) || exit; \
	done

build-packages:
	@scripts/install-packages g++ 'pkgconf|pkg-config'

# The tests run the real llvm-tblgen and llc.
test-packages: build-packages
	@scripts/install-packages 'llvm-22|llvm-21|llvm-20|llvm-19|llvm-18|llvm'
