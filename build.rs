//! Gives the Node-API addon its platform's link arguments.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Release builds of every checkout share one target folder, where file times cannot tell whose source was built.
    println!("cargo::rerun-if-env-changed=RIDEOUT_SOURCE_HASH");
    if std::env::var_os("CARGO_FEATURE_NODE").is_some() {
        napi_build::setup();
    }
}
