//! Which files a render writes.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsString,
    fs::File,
    io::BufReader,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use anyray_render::{Origin, Picture};

use crate::{output::Output, render::Args};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Png,
    Exr,
}

impl Format {
    /// The format that a file's extension names.
    pub fn of(path: &Path) -> Option<Self> {
        clap::ValueEnum::from_str(path.extension()?.to_str()?, true).ok()
    }

    /// The same, for a path that must have one.
    pub fn required(path: &Path) -> Result<Self> {
        Self::of(path).with_context(|| format!("{} must end in .png or .exr", path.display()))
    }

    /// What a picture of anyray's was made from.
    pub fn origin(self, path: &Path) -> Option<Origin> {
        let file = BufReader::new(File::open(path).ok()?);
        match self {
            Self::Png => Origin::from_png(file).ok(),
            Self::Exr => Origin::from_exr(file).ok(),
        }
    }
}

/// Writes a PNG or an EXR, as the path's extension says, with a PNG's passes beside it. Each file appears whole or not at
/// all.
pub fn save_picture(picture: &Picture, exposure: f32, path: &Path) -> Result<()> {
    let write_exr = |path: &Path| Output::claim(path)?.write(|file| Ok(picture.write_exr(file)?));
    if Format::required(path)? == Format::Exr {
        return write_exr(path);
    }
    if picture.depth.len() + picture.normal.len() + picture.albedo.len() + picture.id.len() > 0 {
        write_exr(&passes_beside(path))?;
    }
    Output::claim(path)?.write(|file| Ok(picture.write_png(file, exposure)?))
}

/// Where a PNG's passes go.
pub fn passes_beside(png: &Path) -> PathBuf {
    png.with_extension("aov.exr")
}

/// One scene, and where its pictures go.
#[derive(Debug)]
pub struct Job {
    /// `None` for the built-in scene.
    pub scene: Option<PathBuf>,
    /// One for each view.
    pub pictures: Vec<PathBuf>,
    pub cameras: PathBuf,
    pub format: Format,
    /// The folder to make, if the output is one.
    pub folder: Option<PathBuf>,
}

impl Job {
    /// What errors call it.
    pub fn name(&self) -> String {
        self.scene.as_ref().map_or("the built-in scene".to_owned(), |path| path.display().to_string())
    }
}

/// Names every output. Pictures are numbered if `views` is given.
pub fn plan(args: &Args, views: Option<usize>) -> Result<Vec<Job>> {
    let mut seen = HashSet::new();
    let scenes: Vec<_> = args.scenes.iter().filter(|&scene| seen.insert(scene)).cloned().collect();
    let output = &args.output;
    let is_folder = output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator);
    let (format, folder, paths) = match Format::of(output).filter(|_| !is_folder) {
        Some(format) => {
            ensure!(scenes.len() <= 1, "{} scenes need a folder as their output, not one file", scenes.len());
            ensure!(args.format.is_none_or(|asked| asked == format), "--format contradicts {}", output.display());
            (format, None, vec![output.clone()])
        }
        None if is_folder || output.extension().is_none() => {
            let format = args.format.unwrap_or(Format::Png);
            let extension = if format == Format::Png { "png" } else { "exr" };
            let names = if scenes.is_empty() { vec!["built-in".into()] } else { distinct_names(&scenes) };
            let paths = names.iter().map(|name| output.join(name).with_added_extension(extension));
            (format, Some(output.clone()), paths.collect())
        }
        None => bail!("{} must end in .png or .exr, or in a slash for a folder", output.display()),
    };
    let job = |(index, path): (usize, &PathBuf)| Job {
        scene: scenes.get(index).cloned(),
        pictures: match views {
            Some(count) => (0..count).map(|view| with_suffix(path, &format!("_{view:03}"))).collect(),
            None => vec![path.clone()],
        },
        cameras: path.with_extension("cameras.json"),
        format,
        folder: folder.clone(),
    };
    let jobs: Vec<_> = paths.iter().enumerate().map(job).collect();
    let mut taken = HashSet::new();
    for picture in jobs.iter().flat_map(|job| &job.pictures) {
        ensure!(taken.insert(folded(picture.as_os_str())), "two scenes would both be written to {}", picture.display());
    }
    Ok(jobs)
}

/// `path` with `suffix` before its extension.
pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(suffix);
    path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
}

/// A name as a file system that ignores letter case sees it.
fn folded(name: &std::ffi::OsStr) -> String {
    name.to_string_lossy().to_lowercase()
}

/// Each scene's stem. Scenes that share one are named by their paths from the folder that they share, joined with `_`.
pub fn distinct_names(scenes: &[PathBuf]) -> Vec<OsString> {
    let stem = |scene: &Path| scene.file_stem().unwrap_or_default().to_owned();
    let absolute = |scene: &Path| std::path::absolute(scene).unwrap_or_default();
    // For each stem, how many scenes have it and the folder that they share.
    let mut namesakes: HashMap<String, (usize, PathBuf)> = HashMap::new();
    for scene in scenes {
        let path = absolute(scene);
        let (count, shared) = namesakes.entry(folded(&stem(scene))).or_insert((0, path.with_file_name("")));
        *count += 1;
        while !path.starts_with(&*shared) && shared.pop() {}
    }
    let name = |scene: &PathBuf| match &namesakes[&folded(&stem(scene))] {
        (1, _) => stem(scene),
        (_, shared) => {
            let path = absolute(scene);
            let parts = path.strip_prefix(shared).unwrap_or(&path).components();
            let names = parts.filter(|part| matches!(part, Component::Normal(_))).map(Component::as_os_str);
            names.collect::<Vec<_>>().join("_".as_ref())
        }
    };
    scenes.iter().map(name).collect()
}
