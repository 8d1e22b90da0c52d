//! The WebAssembly module: one core for each instance, and no imports.
//!
//! Text passes through one buffer. The caller writes UTF-8 at `reserve(length)`, runs `call`, and reads as many bytes
//! as that returned from `output()`. A panic is a trap, after which `panic_report` is read in the same way.

use std::cell::{Cell, RefCell};

use super::panics;
use crate::wire::Wire;

thread_local! {
    static WIRE: RefCell<Wire> = RefCell::default();
    // A trap runs no destructors, so a `RefCell` would stay borrowed just when the panic's report needs it.
    static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// Makes room for a message of `length` bytes, and returns its address.
#[unsafe(no_mangle)]
extern "C" fn reserve(length: usize) -> *mut u8 {
    BUFFER.set(vec![0; length]);
    output()
}

/// Replaces the message in the buffer with the core's answer, and returns the answer's length.
#[unsafe(no_mangle)]
extern "C" fn call() -> usize {
    panics::capture();
    let message = BUFFER.take();
    store(WIRE.with_borrow_mut(|wire| wire.call(&String::from_utf8_lossy(&message))))
}

/// Puts the last panic's report in the buffer, and returns its length.
#[unsafe(no_mangle)]
extern "C" fn panic_report() -> usize {
    store(panics::take_report())
}

/// The buffer's address.
#[unsafe(no_mangle)]
extern "C" fn output() -> *mut u8 {
    let mut buffer = BUFFER.take();
    let address = buffer.as_mut_ptr();
    BUFFER.set(buffer);
    address
}

fn store(text: String) -> usize {
    let length = text.len();
    BUFFER.set(text.into_bytes());
    length
}
