# List the recipes
default:
    @just --list

# Check a model
check model="models/check_then_act.once":
    cargo run --release -- check {{ quote(model) }}

# Run the tests that need only Rust
test:
    cargo test --workspace

# Check formatting and lints
lint:
    cargo fmt --all --check
    cargo clippy --workspace --all-targets -- -D warnings

# Compare the real search with the plain one on more generated models
compare cases="5000" seed="2":
    PROPTEST_CASES={{ cases }} PROPTEST_RNG_SEED={{ seed }} cargo test --release -p unavez-engine --test search reference

# Rewrite the snapshots, the wheel's stubs, and the output that the docs show
refresh:
    UNAVEZ_UPDATE_DOCS=1 INSTA_UPDATE=always cargo test --workspace

# Time unavez beside its peers; name sections to run only those
bench *sections:
    cargo bench -p unavez-bench -- {{ sections }}

# Build the wheel into dist/; needs maturin
wheel:
    maturin build --release --out dist

# Build the lab as a static site into target/site/; name a folder to add its lessons
[no-cd]
site lessons="":
    {{ quote(justfile_directory() / "crates/unavez-lab-wasm/build-site") }} {{ if lessons == "" { "" } else { quote(lessons) } }}

# Do all that CI does
ci:
    bash .ci/run
