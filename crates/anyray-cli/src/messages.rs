//! What goes to standard error: errors, and the warnings that anyray's libraries log.

use std::{io::Write, time::Instant};

use log::{Level, LevelFilter};

/// Shows anyray's warnings. `ANYRAY_LOG` takes an `env_logger` filter that shows more or less.
pub fn init() {
    env_logger::Builder::new()
        .filter_module("anyray", LevelFilter::Warn)
        .parse_env("ANYRAY_LOG")
        .format(|out, record| match record.level() {
            Level::Warn => writeln!(out, "warning: {}", record.args()),
            level => writeln!(out, "{}: {}", level.as_str().to_lowercase(), record.args()),
        })
        .init();
}

/// Prints an error and its causes. An error that only wants to say that standard output was closed is left out.
pub fn report(error: &anyhow::Error) {
    if error.downcast_ref::<std::io::Error>().is_none_or(|error| error.kind() != std::io::ErrorKind::BrokenPipe) {
        eprintln!("error: {error:#}");
    }
}

/// Logs how long `work` takes, for `ANYRAY_LOG=anyray=info`.
pub fn timed<T>(what: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    log::info!("{what} took {:.0} ms", start.elapsed().as_secs_f64() * 1e3);
    result
}
