# Each target first installs the system packages that it lacks, and builds with a supported z3.

CARGO := scripts/with-z3 cargo
PREFIX ?= $(or $(CARGO_INSTALL_ROOT),$(CARGO_HOME),$(HOME)/.cargo)

.PHONY: check build install test lint bench nightly build-packages llvm-packages test-packages

check: build-packages
	$(CARGO) run --locked --release -- check

build: build-packages
	$(CARGO) build --locked --release

install: build-packages
	scripts/with-z3 scripts/install '$(PREFIX)'

# The unit tests are a second build of the crate, and optimising it takes longer than they do.
test: test-packages
	$(CARGO) test --locked --test '*' --examples
	$(CARGO) test --locked --doc
	$(CARGO) test --locked --lib --config profile.dev.package.wavecheck.opt-level=0

lint: build-packages
	@scripts/install-packages shellcheck
	cargo fmt --check
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	$(CARGO) clippy --locked --all-targets -- -D warnings
	cargo clippy --locked --no-default-features --lib --examples -- -D warnings
	$(CARGO) clippy --locked --all-targets --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
	shellcheck scripts/* contrib/slurm/* tests/data/docs/bin/* .ci/run
	scripts/actionlint contrib/github/*.yml

bench: test-packages
	$(CARGO) bench --locked --no-fail-fast

# `make nightly TIME=28800 ORACLE=build/bin/llvm-mc`; see docs/nightly.md.
nightly: build $(if $(ORACLE),,llvm-packages)
	command -v cargo-fuzz >/dev/null || cargo install --locked cargo-fuzz
	scripts/with-z3 scripts/nightly

build-packages:
	@scripts/install-packages g++ 'pkgconf|pkg-config'

llvm-packages:
	@scripts/install-packages 'llvm-22|llvm-21|llvm-20|llvm-19|llvm-18'

# The tests run LLVM's real tools and cvc5, and open the corpus's report in Chromium.
test-packages: build-packages llvm-packages
	@scripts/install-packages cvc5 'chromium|chromium-browser' \
	  'clang-22|clang-21|clang-20|clang-19|clang-18' 'lld-22|lld-21|lld-20|lld-19|lld-18' \
	  'llvm-22-tools|llvm-21-tools|llvm-20-tools|llvm-19-tools|llvm-18-tools'
