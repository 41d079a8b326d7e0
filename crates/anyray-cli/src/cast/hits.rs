//! Writing hits to a NumPy `.npz` file, whose arrays grow side by side but are stored one after another.

use std::{
    io::{BufReader, Seek, Write},
    path::Path,
};

use anyhow::Result;
use anyray::{AllHits, Hits};
use bytemuck::cast_slice;
use npyz::{DType, Endianness, WriterBuilder};
use tempfile::SpooledTempFile;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

/// Each array's name, type and row shape, in the order of [`HitFile::append`]. Only `--all-hits` has the last.
const ARRAYS: [(&str, &str, &[u64]); 7] = [
    ("t", "f4", &[]),
    ("primitive", "i4", &[]),
    ("geometry", "i4", &[]),
    ("instance", "i4", &[]),
    ("uv", "f4", &[2]),
    ("normal", "f4", &[3]),
    ("ray", "i8", &[]),
];
/// An array that outgrows this waits on disk, so memory does not grow with the number of rays.
const BYTES_IN_MEMORY: usize = 64 << 20;

/// The rows so far.
pub struct HitFile {
    rows: u64,
    arrays: Vec<SpooledTempFile>,
}

impl HitFile {
    /// Large arrays wait in nameless files in `folder`.
    pub fn new(folder: &Path, with_rays: bool) -> Self {
        let count = ARRAYS.len() - usize::from(!with_rays);
        Self { rows: 0, arrays: (0..count).map(|_| SpooledTempFile::new_in(BYTES_IN_MEMORY, folder)).collect() }
    }

    pub fn append(&mut self, AllHits { rays, rows }: &AllHits) -> std::io::Result<()> {
        let Hits { t, primitive, geometry, instance, uv, normal } = rows;
        let [primitive, geometry, instance] = [primitive, geometry, instance].map(|ids| cast_slice(ids));
        let columns =
            [cast_slice(t), primitive, geometry, instance, cast_slice(uv), cast_slice(normal), cast_slice(rays)];
        self.rows += t.len() as u64;
        self.arrays.iter_mut().zip(columns).try_for_each(|(array, bytes)| array.write_all(bytes))
    }

    pub fn write(self, file: impl Write + Seek) -> Result<()> {
        let mut zip = ZipWriter::new(file);
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
        for (mut array, (name, kind, row_shape)) in self.arrays.into_iter().zip(ARRAYS) {
            zip.start_file(npyz::npz::file_name_from_array_name(name), options)?;
            let dtype = DType::new_scalar(format!("{}{kind}", Endianness::of_machine().to_str()).parse()?);
            let shape = [&[self.rows], row_shape].concat();
            npyz::WriteOptions::new_header_only().dtype(dtype).shape(&shape).writer(&mut zip).write_header_only()?;
            array.rewind()?;
            std::io::copy(&mut BufReader::with_capacity(1 << 20, array), &mut zip)?;
        }
        zip.finish()?;
        Ok(())
    }
}
