//! MTL material libraries, converted to metallic-roughness materials.

use std::collections::{HashMap, HashSet};

use glam::{Affine2, Vec2, Vec3};

use crate::{
    AlphaMode, ErrorKind, Image, Material, Sampler, Scene, Texture, Wrap, color,
    decode::{Encoded, decode_all},
    error::Result,
    files::{Files, exported_path},
    text::{self, Scanner},
};

/// Gives `scene` a material for each of `names`, and their images.
pub(super) fn load(
    libraries: &[&str],
    names: &[&str],
    has_colors: bool,
    files: &Files,
    scene: &mut Scene,
) -> Result<()> {
    let mut definitions = HashMap::new();
    let mut seen = HashSet::new();
    for line in libraries.iter().filter(|line| !line.is_empty() && seen.insert(**line)) {
        for name in library_names(line) {
            let path = exported_path("", name);
            match files.read(&path) {
                Ok(bytes) => parse(&text::decode(&bytes), &path, &mut definitions).map_err(|e| e.within(&path))?,
                // OBJ files are passed around without their libraries all the time, and their shape is whole.
                Err(missing @ ErrorKind::MissingResource { .. }) => scene.warnings.push(missing.to_string()),
                Err(other) => return Err(other),
            }
        }
    }

    let mut encoded = Vec::new();
    let mut images = HashMap::new();
    for map in names.iter().filter_map(|&name| definitions.get(name)).flat_map(Definition::maps) {
        if !images.contains_key(map.path.as_str()) {
            images.insert(map.path.as_str(), encoded.len() as u32);
            encoded.push(Encoded { name: map.path.clone(), bytes: files.read(&map.path)?.into() });
        }
    }
    scene.images = decode_all(&encoded, files)?;

    let undefined = if has_colors { color::white_material() } else { Material::PLAIN };
    let mut converter = Converter { indices: images, images: &mut scene.images, cutouts: HashMap::new() };
    for &name in names {
        let material = match definitions.get(name) {
            Some(definition) => converter.material(definition, has_colors),
            None => undefined.clone(),
        };
        scene.materials.push(Material { name: name.to_owned(), ..material });
    }
    let is_undefined = |name: &&&str| !name.is_empty() && !definitions.contains_key(**name);
    if let Some(name) = names.iter().find(is_undefined).filter(|_| scene.warnings.is_empty()) {
        scene.warnings.push(format!("no material library defines \"{name}\""));
    }
    Ok(())
}

/// A `mtllib` line lists files, but exporters also write one name with spaces in it.
fn library_names(line: &str) -> Vec<&str> {
    let words: Vec<&str> = line.split_whitespace().collect();
    if words.iter().all(|word| word.to_ascii_lowercase().ends_with(".mtl")) { words } else { vec![line] }
}

/// What a `newmtl` block says.
#[derive(Default)]
struct Definition {
    diffuse: Option<Vec3>,
    specular: Option<Vec3>,
    emission: Option<Vec3>,
    shininess: Option<f32>,
    roughness: Option<f32>,
    metallic: Option<f32>,
    opacity: Option<f32>,
    transparency: Option<f32>,
    diffuse_map: Option<Map>,
    emission_map: Option<Map>,
    opacity_map: Option<Map>,
    bump_map: Option<Map>,
}

impl Definition {
    fn maps(&self) -> impl Iterator<Item = &Map> {
        [&self.diffuse_map, &self.emission_map, &self.opacity_map, &self.bump_map].into_iter().flatten()
    }
}

/// A texture statement.
struct Map {
    path: String,
    scale: Vec2,
    offset: Vec2,
    wrap: Wrap,
    bump_scale: f32,
}

fn parse(text: &str, path: &str, definitions: &mut HashMap<String, Definition>) -> Result<()> {
    let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
    let scanner = &mut Scanner::new(text);
    let mut before_first = Definition::default();
    let mut current = &mut before_first;
    while let Some(keyword) = scanner.next_word() {
        match keyword.to_ascii_lowercase().as_str() {
            "newmtl" => current = definitions.entry(scanner.rest_of_line().to_owned()).or_default(),
            "kd" => current.diffuse = parse_color(scanner)?,
            "ks" => current.specular = parse_color(scanner)?,
            "ke" => current.emission = parse_color(scanner)?,
            "ns" => current.shininess = scanner.optional_number()?,
            "pr" => current.roughness = scanner.optional_number()?,
            "pm" => current.metallic = scanner.optional_number()?,
            "d" => current.opacity = scanner.optional_number()?,
            "tr" => current.transparency = scanner.optional_number()?,
            "map_kd" => current.diffuse_map = parse_map(scanner, folder),
            "map_ke" => current.emission_map = parse_map(scanner, folder),
            "map_d" => current.opacity_map = parse_map(scanner, folder),
            "norm" | "bump" | "map_bump" => current.bump_map = parse_map(scanner, folder),
            _ => {}
        }
        scanner.skip_line();
    }
    Ok(())
}

/// Reads `r g b`, or one number for a grey.
fn parse_color(scanner: &mut Scanner) -> Result<Option<Vec3>> {
    let Some(red) = scanner.optional_number()? else { return Ok(None) };
    let color = match scanner.optional_number()? {
        Some(green) => Vec3::new(red, green, scanner.number()?),
        None => Vec3::splat(red),
    };
    Ok(color.is_finite().then_some(color.max(Vec3::ZERO)))
}

/// Reads options and then a file name, which may hold spaces.
fn parse_map(scanner: &mut Scanner, folder: &str) -> Option<Map> {
    let mut map =
        Map { path: String::new(), scale: Vec2::ONE, offset: Vec2::ZERO, wrap: Wrap::Repeat, bump_scale: 1.0 };
    loop {
        let mut ahead = *scanner;
        match ahead.word()? {
            "-s" => map.scale = option_numbers(&mut ahead, 1.0),
            "-o" => map.offset = option_numbers(&mut ahead, 0.0),
            "-bm" => map.bump_scale = option_numbers(&mut ahead, 1.0).x,
            "-t" | "-mm" | "-boost" | "-texres" => _ = option_numbers(&mut ahead, 0.0),
            "-clamp" => map.wrap = if ahead.word()? == "on" { Wrap::Clamp } else { Wrap::Repeat },
            "-blendu" | "-blendv" | "-cc" | "-imfchan" | "-type" | "-colorspace" => _ = ahead.word(),
            _ => return Some(Map { path: exported_path(folder, scanner.rest_of_line()), ..map }),
        }
        *scanner = ahead;
    }
}

/// Reads an option's one to three numbers, and returns the first two.
fn option_numbers(scanner: &mut Scanner, default: f32) -> Vec2 {
    let mut numbers = [default; 3];
    for number in &mut numbers {
        let mut ahead = *scanner;
        let Some(value) = ahead.word().and_then(|word| word.parse().ok()) else { break };
        (*number, *scanner) = (value, ahead);
    }
    Vec2::from_slice(&numbers)
}

struct Converter<'a> {
    indices: HashMap<&'a str, u32>,
    images: &'a mut Vec<Image>,
    /// The images made from a colour image, or none, and an opacity image.
    cutouts: HashMap<(Option<u32>, u32), u32>,
}

impl Converter<'_> {
    fn material(&mut self, definition: &Definition, has_colors: bool) -> Material {
        let plain = Material::PLAIN;
        let unit = |value: Option<f32>| value.filter(|value| !value.is_nan()).map(|value| value.clamp(0.0, 1.0));
        // MeshLab writes `Tr 1` for opaque, and nobody means to make a material invisible.
        let from_transparency = unit(definition.transparency).filter(|&tr| tr < 1.0).map(|tr| 1.0 - tr);
        let opacity = unit(definition.opacity).or(from_transparency).unwrap_or(1.0);
        // Exporters leave `Kd` at some grey, or black, beside the texture or the vertex colours that replace it.
        let diffuse = match definition.diffuse_map.is_some() || has_colors {
            true => Vec3::ONE,
            false => definition.diffuse.map_or(plain.base_color.truncate(), |color| color.min(Vec3::ONE)),
        };
        // A Phong exponent n matches a microfacet alpha of sqrt(2 / (n + 2)), and roughness is the root of alpha.
        let from_shininess = definition.shininess.map(|exponent| (2.0 / (exponent.max(0.0) + 2.0)).powf(0.25));
        let mut base_color_texture = self.texture(&definition.diffuse_map);
        if let Some(cutout) = self.texture(&definition.opacity_map) {
            let image = self.cutout(base_color_texture.map(|texture| texture.image), cutout.image);
            base_color_texture = Some(Texture { image, ..base_color_texture.unwrap_or(cutout) });
        }
        // Blender writes normal maps as bump maps; a grey image is a true height map, which is left out.
        let normal_texture =
            self.texture(&definition.bump_map).filter(|map| !is_grey(&self.images[map.image as usize]));
        let emission_texture = self.texture(&definition.emission_map);
        let emission = definition.emission.filter(|&color| color != Vec3::ZERO);
        Material {
            base_color: diffuse.extend(opacity),
            base_color_texture,
            alpha_mode: if opacity < 1.0 || definition.opacity_map.is_some() {
                AlphaMode::Blend
            } else {
                AlphaMode::Opaque
            },
            roughness: unit(definition.roughness).or(from_shininess).unwrap_or(plain.roughness),
            metallic: unit(definition.metallic).unwrap_or(plain.metallic),
            // Blender writes the usual dielectric as `Ks 0.5`.
            specular: unit(definition.specular.map(|color| 2.0 * color.max_element())).unwrap_or(plain.specular),
            emission: emission.or(emission_texture.map(|_| Vec3::ONE)).unwrap_or(Vec3::ZERO),
            emission_texture,
            normal_texture,
            normal_scale: definition.bump_map.as_ref().map_or(1.0, |map| map.bump_scale),
            ..plain
        }
    }

    fn texture(&self, map: &Option<Map>) -> Option<Texture> {
        let map = map.as_ref()?;
        // The options count v from the bottom.
        let flip = Affine2::from_scale_angle_translation(Vec2::new(1.0, -1.0), 0.0, Vec2::Y);
        Some(Texture {
            image: self.indices[map.path.as_str()],
            sampler: Sampler { wrap: [map.wrap; 2], nearest: false },
            uv_set: 0,
            transform: flip * Affine2::from_scale_angle_translation(map.scale, 0.0, map.offset) * flip,
        })
    }

    /// An image with the colours of one, or white, and as alpha the alpha of another, or else its grey.
    fn cutout(&mut self, color: Option<u32>, opacity: u32) -> u32 {
        if color == Some(opacity) {
            return opacity;
        }
        *self.cutouts.entry((color, opacity)).or_insert_with(|| {
            let mask = &self.images[opacity as usize];
            let channel = if mask.texels.iter().any(|texel| texel[3] < u8::MAX) { 3 } else { 1 };
            let color = color.map(|index| &self.images[index as usize]);
            let largest = color.filter(|color| color.texels.len() > mask.texels.len()).unwrap_or(mask);
            let (width, height) = (largest.width, largest.height);
            let nearest = |image: &Image, x: u32, y: u32| {
                image.texels[(y * image.height / height * image.width + x * image.width / width) as usize]
            };
            let texels = (0..height).flat_map(|y| (0..width).map(move |x| (x, y))).map(|(x, y)| {
                let [red, green, blue, _] = color.map_or([u8::MAX; 4], |color| nearest(color, x, y));
                [red, green, blue, nearest(mask, x, y)[channel]]
            });
            let image = Image { name: mask.name.clone(), width, height, texels: texels.collect() };
            self.images.push(image);
            self.images.len() as u32 - 1
        })
    }
}

/// Normal maps are mostly blue, by about half the range.
fn is_grey(image: &Image) -> bool {
    const LEAST_MEAN_BLUENESS: i64 = 32;
    let blueness = image.texels.iter().map(|&[red, _, blue, _]| i64::from(blue) - i64::from(red));
    blueness.sum::<i64>() < LEAST_MEAN_BLUENESS * image.texels.len() as i64
}
