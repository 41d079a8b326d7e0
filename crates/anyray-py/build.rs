//! Lets the module link without Python's library on macOS, as it does elsewhere.

fn main() {
    pyo3_build_config::add_extension_module_link_args();
}
