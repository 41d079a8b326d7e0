//! Recognising finished work without loading its scene.
//!
//! A picture's stamp is a hash, and then the names of the files beside the scene that went into it.

use std::{
    hash::Hasher,
    path::{Path, PathBuf},
};

use anyray_render::View;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use twox_hash::XxHash64;

use crate::render::Args;

/// Has taken in all that the scenes of one command share.
#[derive(Debug)]
pub struct Stamper(XxHash64);

impl Stamper {
    pub fn new(args: &Args, listed_views: Option<&[View]>, is_software: bool) -> Self {
        let mut hasher = XxHash64::default();
        let options = (&args.picture, &args.camera, &args.look, listed_views);
        hasher.write(format!("{:?}", (env!("CARGO_PKG_VERSION"), options, is_software)).as_bytes());
        args.look.sky_file().into_iter().for_each(|path| add_file(&mut hasher, path));
        Self(hasher)
    }

    /// `side_files` are relative to the scene's folder.
    pub fn stamp(&self, scene: Option<&Path>, side_files: &[PathBuf]) -> String {
        let mut hasher = self.0.clone();
        if let Some(scene) = scene {
            add_file(&mut hasher, scene);
            side_files.iter().for_each(|name| add_file(&mut hasher, &scene.with_file_name("").join(name)));
        }
        let encode = |name: &PathBuf| utf8_percent_encode(&name.to_string_lossy(), NON_ALPHANUMERIC).to_string();
        let words: Vec<_> =
            [format!("{:016x}", hasher.finish())].into_iter().chain(side_files.iter().map(encode)).collect();
        words.join(" ")
    }

    /// Whether rendering the scene now would give this stamp again.
    pub fn is_current(&self, scene: Option<&Path>, stamp: &str) -> bool {
        let decode = |name| percent_decode_str(name).decode_utf8_lossy().into_owned().into();
        self.stamp(scene, &stamp.split(' ').skip(1).map(decode).collect::<Vec<_>>()) == stamp
    }
}

fn add_file(hasher: &mut XxHash64, path: &Path) {
    let state = path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
    hasher.write(format!("{:?}", (path.canonicalize().ok(), state)).as_bytes());
}
