//! The two ways into the core from JavaScript. Both only carry JSON text to [`crate::wire::Wire`] and back.

#[cfg(feature = "node")]
mod node;
#[cfg(any(feature = "node", target_arch = "wasm32"))]
mod panics;
#[cfg(target_arch = "wasm32")]
mod wasm;
