//! Values that a benchmark can switch while kernels are being tuned.

use std::cell::RefCell;

thread_local!(static VALUES: RefCell<String> = const { RefCell::new(String::new()) });

/// Replaces all values with those of `NAME=VALUE,...`.
pub fn set(values: &str) {
    VALUES.set(values.to_owned());
}

/// The value called `name`.
pub fn get(name: &str) -> Option<u32> {
    VALUES.with_borrow(|values| {
        values.split(',').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
    })
}
