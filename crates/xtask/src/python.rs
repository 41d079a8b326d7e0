//! Building the Python wheel and testing it, in an environment of its own.

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result};

use crate::{driver::Driver, process::run};

/// Installs the wheel and the tests' dependencies into `target/python`, and runs the tests against what was installed.
pub fn test(driver: &Driver, target: &Path) -> Result<()> {
    let (root, home) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), target.join("python"));
    let (base, programs) = if cfg!(windows) { ("python", "Scripts") } else { ("python3", "bin") };
    let program = |name: &str| {
        let mut command = driver.command(home.join(programs).join(name));
        command.current_dir(&root);
        command
    };
    let install = || {
        let mut command = program("python");
        command.args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]);
        command
    };
    eprintln!("xtask: installing the Python package and what its tests need into {}", home.display());
    run(Command::new(base).args(["-m", "venv"]).arg(&home)).context("the Python tests need Python 3.11 or later")?;
    // Dependency groups came with this version.
    run(install().arg("pip>=25.1"))?;
    run(install().args(["--group", "test"]))?;

    let wheels = tempfile::tempdir_in(target)?;
    // The dev profile shares the dependencies that the Rust tests have compiled.
    run(program("maturin").args(["build", "--profile", "dev", "--strip", "--out"]).arg(wheels.path()))?;
    let wheel = fs::read_dir(wheels.path())?.next().context("maturin built no wheel")??.path();
    run(install().args(["--force-reinstall", "--no-deps"]).arg(wheel))?;
    run(program("pytest").args(["--quiet", "-p", "no:cacheprovider"]))
}
