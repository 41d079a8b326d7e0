//! Output files that appear whole or not at all.

use std::{
    fs::File,
    io::BufWriter,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// A place that was found writable. Claim it before the work, so that a mistyped path costs no time.
#[derive(Debug)]
pub struct Output {
    path: PathBuf,
}

impl Output {
    /// Checks that a file can be written at `path`, and leaves nothing there.
    pub fn claim(path: impl AsRef<Path>) -> Result<Self> {
        let output = Self { path: path.as_ref().to_owned() };
        output.draft().with_context(|| output.failure())?;
        Ok(output)
    }

    /// Lets `fill` write a hidden file beside the path, which takes the path's place once it is complete.
    pub fn write(&self, fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
        let write = || {
            let (draft, target) = self.draft()?;
            let mut writer = BufWriter::with_capacity(1 << 20, draft.as_file());
            fill(&mut writer)?;
            writer.into_inner().map_err(|error| error.into_error())?;
            // A network file system may not report a full disk before this.
            draft.as_file().sync_data()?;
            draft.persist(target).map_err(|error| error.error)?;
            anyhow::Ok(())
        };
        write().with_context(|| self.failure())
    }

    /// The folder that the file goes in.
    pub fn folder(&self) -> Result<PathBuf> {
        Ok(self.target()?.with_file_name(""))
    }

    /// A link stays a link: the file that it points to is what gets replaced.
    fn target(&self) -> std::io::Result<PathBuf> {
        self.path.canonicalize().or_else(|_| std::path::absolute(&self.path))
    }

    /// A new temporary file, and the path that it is to have.
    fn draft(&self) -> Result<(NamedTempFile, PathBuf)> {
        let target = self.target()?;
        let old = target.metadata().ok();
        ensure!(!self.path.to_string_lossy().ends_with(std::path::is_separator), "it names a folder");
        ensure!(old.as_ref().is_none_or(|old| old.is_file()), "it exists and is not a regular file");
        ensure!(old.as_ref().is_none_or(|old| !old.permissions().readonly()), "it is read-only");
        let folder = target.parent().context("it names a folder")?;
        ensure!(folder.is_dir(), "the folder {} does not exist", folder.display());
        // `File::create_new` gives ordinary permissions, where tempfile's own would be the owner's alone.
        let draft = tempfile::Builder::new().prefix(".anyray-").make_in(folder, |path| File::create_new(path))?;
        if let Some(old) = old {
            draft.as_file().set_permissions(old.permissions())?;
        }
        Ok((draft, target))
    }

    /// What to say if writing fails.
    pub fn failure(&self) -> String {
        format!("cannot write {}", self.path.display())
    }
}
