//! PLY, binary and ASCII.

mod body;
mod rows;

use glam::Vec3;
use ply_rs_bw::{
    parser::Parser,
    ply::{DefaultElement, Encoding, Header},
};

use self::{
    body::{Ascii, Binary},
    rows::read_elements,
};
use crate::{
    Geometry, LoadOptions, Material, Scene, Texture, color,
    decode::{Encoded, decode_all},
    error::{Result, ensure, malformed},
    files::{Files, exported_path},
    limits,
    text::{self, Scanner},
};

pub(crate) fn load(bytes: &[u8], files: &Files, options: LoadOptions, origin: Vec3) -> Result<Scene> {
    let (header, body_start) = read_header(bytes)?;
    let count = |name: &str| header.elements.get(name).map_or(0, |element| element.count as u64);
    limits::VERTICES.check(count("vertex"))?;
    limits::TRIANGLES.check(count("face"))?;
    let body = &bytes[body_start..];
    let geometry = match header.encoding {
        Encoding::BinaryLittleEndian => read_elements(&header, Binary::<false>(body), options, origin),
        Encoding::BinaryBigEndian => read_elements(&header, Binary::<true>(body), options, origin),
        Encoding::Ascii => {
            let text = text::decode(bytes);
            let scanner = Scanner::starting_at(&text, text::decode(&bytes[..body_start]).len());
            read_elements(&header, Ascii { scanner, is_at_row_start: true }, options, origin)
        }
    }?;
    with_materials(geometry, &header, files)
}

/// Returns the header and the offset of what follows it.
fn read_header(bytes: &[u8]) -> Result<(Header, usize)> {
    const MAX_HEADER_BYTES: usize = 1 << 20;
    /// Enough for the first line, and less than any header.
    const MAGIC_BYTES: usize = 32;
    let head = &bytes[..bytes.len().min(MAX_HEADER_BYTES)];
    let magic = text::decode(&head[..head.len().min(MAGIC_BYTES)]);
    ensure!(Scanner::new(&magic).next_word().is_some_and(|word| word.eq_ignore_ascii_case("ply")), "not a PLY file");

    // The parser wants tidy UTF-8 lines. Blank ones become comments, so that its line numbers stay right.
    let mut tidy = String::new();
    let line_end = if magic.contains('\n') { b'\n' } else { b'\r' };
    let mut length = 0;
    for line in head.split_inclusive(|&byte| byte == line_end) {
        length += line.len();
        let line = text::decode(line);
        let (keyword, rest) = line.trim().split_once([' ', '\t']).unwrap_or((line.trim(), ""));
        match keyword.to_ascii_lowercase().as_str() {
            "" if tidy.is_empty() => {}
            "" | "comment" | "obj_info" => tidy += &format!("comment {rest}\n"),
            keyword => tidy += &format!("{keyword} {}\n", rest.to_ascii_lowercase()),
        }
        if keyword.eq_ignore_ascii_case("end_header") {
            let header = Parser::<DefaultElement>::new().read_ply_header(&mut tidy.as_bytes()).map_err(|error| {
                let number = error.line().unwrap_or(1);
                let line = tidy.lines().nth(number - 1).unwrap_or_default();
                let reason = error.to_string();
                let reason = reason.lines().next().unwrap_or_default().rsplit(": ").next().unwrap_or_default();
                malformed!("line {number} of the header, {}: {reason}", text::quoted(line.trim()))
            })?;
            return Ok((header, length));
        }
    }
    Err(malformed!("the file is cut off, or its header has no \"end_header\""))
}

/// Makes the scene, with a material for each `TextureFile` comment or one that shows the colours.
fn with_materials(mut geometry: Geometry, header: &Header, files: &Files) -> Result<Scene> {
    let mut encoded = Vec::new();
    for comment in header.comments.iter().filter(|_| !geometry.uvs[0].is_empty()) {
        if let Some((keyword, name)) = comment.trim().split_once([' ', '\t'])
            && keyword.eq_ignore_ascii_case("TextureFile")
        {
            let name = exported_path("", name.trim());
            encoded.push(Encoded { bytes: files.read(&name)?.into(), name });
        }
    }
    let images = decode_all(&encoded, files)?;
    let textured = |image| Material {
        base_color_texture: Some(Texture { image, ..Texture::default() }),
        ..color::white_material()
    };
    let mut materials: Vec<Material> = (0..images.len() as u32).map(textured).collect();
    if images.len() < 2 {
        geometry.triangle_materials = Vec::new();
    } else if let Some(number) = geometry.triangle_materials.iter().find(|&&number| number as usize >= images.len()) {
        return Err(malformed!("a face uses texture {number}, but the header names only {}", images.len()));
    }
    if !images.is_empty() {
        // Where there are both, the colours are a coarse copy of the texture, or a placeholder.
        geometry.colors = Vec::new();
    } else if !geometry.colors.is_empty() {
        materials.push(color::white_material());
    }
    geometry.material = (!materials.is_empty()).then_some(0);
    Ok(Scene { materials, images, ..geometry.into() })
}
