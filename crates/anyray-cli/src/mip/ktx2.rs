//! Writing a 2D RGBA texture as KTX 2.0, without supercompression.

use std::io::{Result, Write};

const IDENTIFIER: &[u8] = b"\xABKTX 20\xBB\r\n\x1A\n";
const HEADER_BYTES: usize = 80;
const LEVEL_ENTRY_BYTES: usize = 24;
const WRITER: &str = concat!("KTXwriter\0anyray ", env!("CARGO_PKG_VERSION"), "\0");

/// The type of each of the four channels. The numbers are the formats' in Vulkan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Unorm8 = 37,
    Srgb8 = 43,
    Unorm16 = 91,
    Float32 = 109,
}

impl Format {
    fn channel_bytes(self) -> u32 {
        match self {
            Self::Unorm8 | Self::Srgb8 => 1,
            Self::Unorm16 => 2,
            Self::Float32 => 4,
        }
    }

    /// The data format descriptor: its size, then one basic block with a sample for each channel.
    fn descriptor(self, is_premultiplied: bool) -> Vec<u8> {
        const BLOCK_BYTES: u32 = 24 + 4 * 16;
        const VERSION: u32 = 2;
        const MODEL_RGBSDA: u8 = 1;
        const PRIMARIES_BT709: u8 = 1;
        const TRANSFER_LINEAR: u8 = 1;
        const TRANSFER_SRGB: u8 = 2;
        const ALPHA: u32 = 15;
        const LINEAR: u32 = 0x10;
        const SIGNED_FLOAT: u32 = 0xc0;

        let bits = 8 * self.channel_bytes();
        let transfer = if self == Self::Srgb8 { TRANSFER_SRGB } else { TRANSFER_LINEAR };
        let colour = u32::from_le_bytes([MODEL_RGBSDA, PRIMARIES_BT709, transfer, is_premultiplied.into()]);
        let mut words = vec![4 + BLOCK_BYTES, 0, BLOCK_BYTES << 16 | VERSION, colour, 0, 4 * self.channel_bytes(), 0];
        for (index, channel) in (0..).zip([0, 1, 2, ALPHA]) {
            let (qualifiers, lower, upper) = match self {
                Self::Float32 => (SIGNED_FLOAT, (-1f32).to_bits(), 1f32.to_bits()),
                Self::Srgb8 if channel == ALPHA => (LINEAR, 0, 255),
                _ => (0, 0, (1 << bits) - 1),
            };
            words.extend([(channel | qualifiers) << 24 | (bits - 1) << 16 | (index * bits), 0, lower, upper]);
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}

/// Writes `levels`, which run from the largest down and have no padding between rows.
pub fn write(
    file: &mut impl Write,
    format: Format,
    is_premultiplied: bool,
    [width, height]: [u32; 2],
    levels: &[Vec<u8>],
) -> Result<()> {
    let descriptor = format.descriptor(is_premultiplied);
    let mut metadata = [&(WRITER.len() as u32).to_le_bytes(), WRITER.as_bytes()].concat();
    metadata.resize(metadata.len().next_multiple_of(4), 0);
    let descriptor_start = HEADER_BYTES + LEVEL_ENTRY_BYTES * levels.len();
    let metadata_start = descriptor_start + descriptor.len();
    // Each level must start at a multiple of the texel's size, which the levels' own sizes keep.
    let levels_start = (metadata_start + metadata.len()).next_multiple_of(4 * format.channel_bytes() as usize);

    let (depth, layers, faces, supercompression) = (0, 0, 1, 0);
    let shape = [format as u32, format.channel_bytes(), width, height, depth, layers, faces, levels.len() as u32];
    let sections = [descriptor_start, descriptor.len(), metadata_start, metadata.len()].map(|bytes| bytes as u32);
    let mut head = IDENTIFIER.to_vec();
    head.extend(shape.into_iter().chain([supercompression]).chain(sections).flat_map(u32::to_le_bytes));
    // The place of the supercompression data, of which there is none.
    head.resize(HEADER_BYTES, 0);

    // The index lists the largest level first, but the file holds the smallest first.
    let mut start = levels_start + levels.iter().map(Vec::len).sum::<usize>();
    for level in levels {
        start -= level.len();
        head.extend([start, level.len(), level.len()].into_iter().flat_map(|bytes| (bytes as u64).to_le_bytes()));
    }
    head.extend(descriptor);
    head.extend(metadata);
    head.resize(levels_start, 0);
    file.write_all(&head)?;
    levels.iter().rev().try_for_each(|level| file.write_all(level))
}
