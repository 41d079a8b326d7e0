//! The `anyray` command. It is a library so that the Python package can bring it too.

fn main() -> std::process::ExitCode {
    anyray_cli::run(std::env::args_os()).into()
}
