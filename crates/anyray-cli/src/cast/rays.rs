//! Reading rays from a NumPy `.npy` file, a piece at a time.

use std::{
    fs::File,
    io::{Cursor, Read, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use anyray::Ray;
use glam::DVec3;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

/// An N×6 or N×8 array whose header and length have been checked.
#[derive(Debug)]
pub struct RayFile {
    path: PathBuf,
    /// The number of rays.
    pub count: u64,
    /// What is taken from each ray's origin before it is rounded to f32.
    pub origin: DVec3,
    columns: u64,
    order: Order,
    data_offset: u64,
    value_bytes: u64,
    decode: fn(&[u8]) -> Vec<f64>,
}

impl RayFile {
    pub fn open(path: &Path) -> Result<Self> {
        Self::check(path).with_context(|| Self::failure(path))
    }

    fn check(path: &Path) -> Result<Self> {
        let metadata = path.metadata()?;
        ensure!(metadata.is_file(), "it is not a regular file");
        let (header, data_offset) = read_header(File::open(path)?)?;
        let &[count, columns @ (6 | 8)] = header.shape() else {
            let shape: Vec<_> = header.shape().iter().map(u64::to_string).collect();
            bail!(
                "its shape is ({}), but rays are N×6 (origin, direction) or N×8 (origin, t_min, direction, t_max)",
                shape.join(", ")
            );
        };
        let layout = match header.dtype() {
            DType::Plain(kind) if kind.type_char() == TypeChar::Float => (kind.size_field(), kind.endianness()),
            _ => (0, Endianness::Irrelevant),
        };
        let decode: fn(&[u8]) -> Vec<f64> = match layout {
            (4, Endianness::Little) => |bytes| decode_all(bytes, f32::from_le_bytes),
            (4, Endianness::Big) => |bytes| decode_all(bytes, f32::from_be_bytes),
            (8, Endianness::Little) => |bytes| decode_all(bytes, f64::from_le_bytes),
            (8, Endianness::Big) => |bytes| decode_all(bytes, f64::from_be_bytes),
            _ => bail!("its dtype is {}, but rays are float32 or float64", header.dtype().descr()),
        };
        let value_bytes = layout.0;
        let present = metadata.len().saturating_sub(data_offset) / (columns * value_bytes);
        ensure!(present >= count, "it is cut off: it has room for {present} of its {count} rays");
        Ok(Self {
            path: path.to_owned(),
            count,
            origin: DVec3::ZERO,
            columns,
            order: header.order(),
            data_offset,
            value_bytes,
            decode,
        })
    }

    /// Reads some of the rays. Several threads may do so at once.
    pub fn read(&self, rays: Range<u64>) -> Result<Vec<Ray>> {
        let count = rays.end - rays.start;
        let read = || {
            let mut file = File::open(&self.path)?;
            let mut bytes = vec![0; (count * self.columns * self.value_bytes) as usize];
            // A Fortran-ordered file has a run of values for each column, and a C-ordered one a single run.
            let (runs, first) =
                if self.order == Order::C { (1, rays.start * self.columns) } else { (self.columns, rays.start) };
            let run_bytes = bytes.len() / runs as usize;
            for (run, bytes) in (0..).zip(bytes.chunks_mut(run_bytes)) {
                file.seek(SeekFrom::Start(self.data_offset + (run * self.count + first) * self.value_bytes))?;
                file.read_exact(bytes)?;
            }
            std::io::Result::Ok((self.decode)(&bytes))
        };
        let values = read().with_context(|| Self::failure(&self.path))?;
        let (ray_stride, column_stride) =
            if self.order == Order::C { (self.columns as usize, 1) } else { (1, count as usize) };
        let ray = |ray: usize| {
            let value = |column: usize| values[ray * ray_stride + column * column_stride];
            let vector = |first| DVec3::new(value(first), value(first + 1), value(first + 2));
            let (origin, direction) =
                ((vector(0) - self.origin).as_vec3().into(), |first| vector(first).as_vec3().into());
            match self.columns {
                6 => Ray::new(origin, direction(3)),
                _ => Ray { origin, t_min: value(3) as f32, direction: direction(4), t_max: value(7) as f32 },
            }
        };
        Ok((0..count as usize).map(ray).collect())
    }

    fn failure(path: &Path) -> String {
        format!("cannot read rays from {}", path.display())
    }
}

/// The header, and the offset of what follows it.
///
/// The parser sets aside whatever length a file claims, and takes exponential time over nested brackets. So it is only
/// given a header that is as short and as flat as a plain array's.
fn read_header(file: File) -> Result<(NpyHeader, u64)> {
    const NOT_NPY: &str = "it is not a .npy file as numpy.save writes them";
    const MAX_HEADER_BYTES: u64 = 10_000;
    let mut start = Vec::new();
    file.take(MAX_HEADER_BYTES).read_to_end(&mut start)?;
    let text = match start.strip_prefix(b"\x93NUMPY") {
        Some(&[1, _, a, b, ref rest @ ..]) => rest.get(..u16::from_le_bytes([a, b]).into()),
        Some(&[_, _, a, b, c, d, ref rest @ ..]) => rest.get(..u32::from_le_bytes([a, b, c, d]) as usize),
        _ => None,
    };
    let brackets = text.context(NOT_NPY)?.iter().filter(|byte| b"{[(".contains(byte)).count();
    ensure!(brackets <= 2, "it holds records, but rays are a plain array of float32 or float64");
    let mut reader = Cursor::new(start);
    Ok((NpyHeader::from_reader(&mut reader).ok().context(NOT_NPY)?, reader.position()))
}

fn decode_all<const N: usize, T: Into<f64>>(bytes: &[u8], decode: impl Fn([u8; N]) -> T) -> Vec<f64> {
    bytes.as_chunks().0.iter().map(|&value| decode(value).into()).collect()
}
