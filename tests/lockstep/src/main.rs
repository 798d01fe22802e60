//! Prints a hash of the bits that the portable kernel computes. It must be the same on every target.
#![no_std]
#![no_main]

mod frames;

#[cfg(not(target_family = "wasm"))]
#[link(name = "c")]
unsafe extern "C" {
    safe fn abort() -> !;
    fn printf(format: *const core::ffi::c_char, ...) -> i32;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    #[cfg(target_family = "wasm")]
    core::arch::wasm32::unreachable();
    #[cfg(not(target_family = "wasm"))]
    abort()
}

/// The prebuilt `core` names this. With `panic = "abort"` nothing calls it.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}

#[unsafe(no_mangle)]
extern "C" fn digest() -> u64 {
    frames::digest().expect("a call failed")
}

#[cfg(not(target_family = "wasm"))]
#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    // SAFETY: the format takes one 64-bit number.
    i32::from(unsafe { printf(c"%llu\n".as_ptr(), digest()) } < 0)
}
