//! Finding a working adapter, or making one.

use std::{
    ffi::{OsStr, OsString},
    path::Path,
    process::Command,
};

use anyhow::{Context, Result, bail};

use crate::{
    cargo, lavapipe,
    process::{ask, run},
};

/// Environment variables to set.
pub type Variables = Vec<(&'static str, OsString)>;

/// How to run programs so that they find an adapter.
pub struct Driver {
    variables: Variables,
    pub is_lavapipe: bool,
}

impl Driver {
    /// Uses the machine's own adapter if the `anyray` command finds one and `software` is false, and otherwise
    /// lavapipe, which it installs if need be.
    pub fn set_up(anyray: &Path, software: bool) -> Result<Self> {
        if !software {
            if let Some(driver) = Self::working(anyray, Variables::new()) {
                return Ok(driver);
            }
            eprintln!("xtask: no adapter works, so lavapipe, a software Vulkan driver, is used");
        }
        let variables = lavapipe::install(cargo::target_of(anyray)?)?;
        if let Some(driver) = Self::working(anyray, variables.clone()) {
            return Ok(driver);
        }
        // In view this time, for its diagnosis.
        run(Command::new(anyray).arg("doctor").envs(variables)).context("lavapipe does not work")?;
        bail!("lavapipe works only some of the time")
    }

    fn working(anyray: &Path, variables: Variables) -> Option<Self> {
        let mut doctor = Command::new(anyray);
        // A misspelt choice of adapter or tier is no reason to install a driver.
        doctor.arg("doctor").envs(variables.clone()).env_remove("ANYRAY_ADAPTER").env_remove("ANYRAY_TIERS");
        // The adapter in use is listed first, and lavapipe's is called llvmpipe.
        let is_lavapipe = ask(&mut doctor)?.lines().next()?.contains("llvmpipe");
        Some(Self { variables, is_lavapipe })
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.envs(self.variables.clone());
        command
    }
}
