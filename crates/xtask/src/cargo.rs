//! Building the workspace, and learning where its executables are.

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// The cargo that built this program.
pub const PROGRAM: &str = env!("CARGO");

pub struct Built {
    /// The `anyray` command.
    pub anyray: PathBuf,
    pub tests: Vec<TestExecutable>,
}

pub struct TestExecutable {
    pub name: String,
    pub is_example: bool,
    /// The folder of its package.
    pub package: PathBuf,
    pub executable: PathBuf,
}

/// Builds some targets. Choosing them from the whole workspace gives each dependency the same features every time,
/// so that it is compiled once.
pub fn build(targets: &[&str]) -> Result<Built> {
    let mut command = Command::new(PROGRAM);
    command.args(["build", "--workspace", "--message-format=json-render-diagnostics"]).args(targets);
    let output = command.stderr(Stdio::inherit()).output().context("cannot run cargo")?;
    ensure!(output.status.success(), "the build failed");

    let (mut anyray, mut tests) = (None, Vec::new());
    for message in serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>() {
        let message = message.context("cannot read cargo's messages")?;
        let Some(executable) = message["executable"].as_str().map(PathBuf::from) else { continue };
        if message["profile"]["test"] == true {
            let package = message["manifest_path"].as_str().and_then(|manifest| Path::new(manifest).parent());
            tests.push(TestExecutable {
                name: message["target"]["name"].as_str().context("a test has no name")?.to_owned(),
                is_example: message["target"]["kind"][0] == "example",
                package: package.context("a test has no package")?.to_owned(),
                executable,
            });
        } else if message["target"]["name"] == "anyray" {
            anyray = Some(executable);
        }
    }
    Ok(Built { anyray: anyray.context("cargo did not build the anyray command")?, tests })
}

/// The target folder that the `anyray` command was built in.
pub fn target_of(anyray: &Path) -> Result<&Path> {
    anyray.ancestors().nth(2).context("the anyray command is not in a target folder")
}
