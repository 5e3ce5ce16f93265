use std::env;

fn main() {
    // `include_dir!` cannot tell cargo that the embedded files changed.
    println!("cargo::rerun-if-changed=spec");
    println!("cargo::rerun-if-changed=corpus/cases");
    println!("cargo::rerun-if-changed=corpus/known");

    // Set here and not in RUSTFLAGS, which `cargo fuzz` replaces.
    println!("cargo::rerun-if-env-changed=Z3_LIBRARY_PATH_OVERRIDE");
    if let Ok(folder) = env::var("Z3_LIBRARY_PATH_OVERRIDE") {
        // `make install` puts a copy in the first, so that the program outlives the cache.
        println!("cargo::rustc-link-arg=-Wl,-rpath,$ORIGIN/../lib/wavecheck:{folder}");
    }
}
