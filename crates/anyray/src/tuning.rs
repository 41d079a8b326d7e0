//! Values that a benchmark can switch while kernels are being tuned.

use std::sync::Mutex;

static VALUES: Mutex<Vec<(String, f32)>> = Mutex::new(Vec::new());

/// Replaces all values with those of `NAME=VALUE,...`.
pub fn set(values: &str) {
    let parse = |pair: &str| pair.split_once('=').map(|(name, value)| (name.to_owned(), value.parse().unwrap()));
    *VALUES.lock().unwrap() = values.split(',').filter_map(parse).collect();
}

/// The value called `name`.
pub fn get(name: &str, default: f32) -> f32 {
    VALUES.lock().unwrap().iter().find(|(known, _)| known == name).map_or(default, |(_, value)| *value)
}

/// The whole number called `name`.
pub fn int(name: &str, default: u32) -> u32 {
    get(name, default as f32) as u32
}
