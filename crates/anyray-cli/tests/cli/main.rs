//! Runs the `anyray` binary as a user would. One module a subcommand.

mod cast;
mod doctor;
mod info;
mod lower;
mod mip;
mod render;

use std::{path::PathBuf, process::Command};

/// An empty folder that commands run in.
struct Workspace(tempfile::TempDir);

impl Workspace {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With `cube.obj`, the cube from -1 to 1.
    fn with_cube() -> Self {
        let workspace = Self::new();
        let vertices = "v -1 -1 -1\nv 1 -1 -1\nv -1 1 -1\nv 1 1 -1\nv -1 -1 1\nv 1 -1 1\nv -1 1 1\nv 1 1 1\n";
        let faces = "f 1 3 4 2\nf 5 6 8 7\nf 1 2 6 5\nf 3 7 8 4\nf 1 5 7 3\nf 2 4 8 6\n";
        std::fs::write(workspace.path("cube.obj"), [vertices, faces].concat()).unwrap();
        workspace
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The names of everything in the folder, in order.
    fn names(&self) -> Vec<String> {
        self.names_in("")
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `anyray` with the arguments in `line`, which are split at spaces.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_anyray"));
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    fn run(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert!(output.status.success(), "`{line}` failed: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Checks that a command fails with one error that mentions `cause`, and leaves no file behind.
    #[track_caller]
    fn refuses(&self, line: &str, cause: &str) {
        let before = self.names();
        let output = self.command(line).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(1 | 2)), "`{line}` gave {}: {message}", output.status);
        assert_eq!(message.lines().filter(|line| line.starts_with("error: ")).count(), 1, "{message}");
        assert!(message.contains(cause), "`{line}` should mention `{cause}`: {message}");
        assert_eq!(self.names(), before, "`{line}` left a file");
    }
}
