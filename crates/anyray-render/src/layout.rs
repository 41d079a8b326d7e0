//! The constants and structs that Rust and WGSL share.

use anyray_gpu::{Module, WgslType, wgsl_consts, wgsl_struct};

wgsl_consts! {
    pub static CONSTANTS;
    /// An offset or index that stands for nothing.
    pub const ABSENT: u32 = u32::MAX;
    pub const LANES: u32 = 64;
    /// Wider than the other stages, since each workgroup adds to the same two counters.
    pub const SHADE_LANES: u32 = 256;

    /// A film has the first three, four or ten of these channels.
    pub const COLOR_CHANNEL: u32 = 0;
    pub const COVERAGE_CHANNEL: u32 = 3;
    pub const ALBEDO_CHANNEL: u32 = 4;
    pub const NORMAL_CHANNEL: u32 = 7;

    pub const ALBEDO_SIZE: u32 = 32;
    pub const ALBEDO_LAYERS: u32 = 40;
    pub const DISTRIBUTION_TOTAL: u32 = 1 << 31;

    /// `Material::flags`.
    pub const ALPHA_MASK: u32 = 1;
    pub const ALPHA_BLEND: u32 = 2;
    pub const HIDES_BACK: u32 = 4;
    pub const UNLIT: u32 = 8;
    pub const BOUNDS_VOLUME: u32 = 16;

    /// Bit numbers in `Material::texture_slots`.
    pub const SLOT_BASE_COLOR: u32 = 0;
    pub const SLOT_METALLIC_ROUGHNESS: u32 = 1;
    pub const SLOT_NORMAL: u32 = 2;
    pub const SLOT_EMISSION: u32 = 3;
    pub const SLOT_SPECULAR: u32 = 4;
    pub const SLOT_SPECULAR_COLOR: u32 = 5;
    pub const SLOT_TRANSMISSION: u32 = 6;
    pub const SLOT_COAT: u32 = 7;
    pub const SLOT_COAT_ROUGHNESS: u32 = 8;
    pub const SLOT_COAT_NORMAL: u32 = 9;
    pub const SLOT_SHEEN_COLOR: u32 = 10;
    pub const SLOT_SHEEN_ROUGHNESS: u32 = 11;
    pub const SLOT_ANISOTROPY: u32 = 12;
    pub const SLOT_GLOSSINESS: u32 = 13;

    pub const WRAP_REPEAT: u32 = 0;
    pub const WRAP_MIRROR: u32 = 1;
    pub const WRAP_CLAMP: u32 = 2;
}

wgsl_struct! {
    /// What stays the same through one round of samples on one band of the film.
    pub struct Frame {
        pub camera_to_world: [[f32; 4]; 3],
        pub principal_point: [f32; 2],
        /// The size of a pixel on the camera's plane, with y pointing up.
        pub pixel_size: [f32; 2],
        pub orthographic: u32,
        pub seed: u32,
        pub bounces: u32,
        pub transparent: u32,
        pub film_origin: [u32; 2],
        pub film_width: u32,
        pub film_pixels: u32,
        pub film_channels: u32,
        /// Whether this is the round of the unfiltered passes.
        pub pixel_centres: u32,
        pub first_sample: u32,
        pub samples: u32,
        /// The round's pixels times its samples.
        pub work: u32,
        /// The slots in each queue.
        pub capacity: u32,
        /// The top level's address in the heap.
        pub structure: u32,
        pub padding: u32,
    }

    /// The paths that are in flight together: survivors first, then new ones.
    pub struct Wave {
        pub survivors: u32,
        pub paths: u32,
        pub first_work: u32,
        pub end_work: u32,
    }

    /// Where the lights are. Totals are offsets into `words`, and lists are rows of `tables`.
    pub struct Lighting {
        pub to_sky: [[f32; 4]; 3],
        pub sky_color: [f32; 3],
        pub sky_rows: u32,
        pub sky_cells: [u32; 2],
        pub sky_columns: u32,
        pub punctual: u32,
        pub punctual_count: u32,
        pub emitters: u32,
        pub emitter_totals: u32,
        pub emitter_count: u32,
    }
}

/// One row of `tables`.
pub type Row = [u32; 4];

/// WGSL that reads a field from `tables`, given its offset in bytes from the row `row`.
fn field_reader<T: WgslType>(offset: usize) -> String {
    let (row, word) = (offset / size_of::<Row>(), offset % size_of::<Row>() / 4);
    if size_of::<T>() > size_of::<Row>() {
        let rows = row..row + size_of::<T>() / size_of::<Row>();
        let columns: Vec<_> = rows.map(|row| format!("bitcast<vec4f>(tables[row + {row}u])")).collect();
        return format!("{}({})", T::NAME, columns.join(", "));
    }
    format!("bitcast<{}>(tables[row + {row}u].{})", T::NAME, &"xyzw"[word..word + size_of::<T>() / 4])
}

/// Declares structs that share the one binding `tables`. WGSL gets `load_Name(row)` and `Name_ROWS` for each.
macro_rules! records {
    ($($(#[$meta:meta])* struct $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty,)* })*) => {
        wgsl_struct! { $($(#[$meta])* pub struct $name { $($(#[$field_meta])* pub $field: $type),* })* }

        pub static RECORDS: Module = Module::generated("records", &[$($name::WGSL),*], || {
            [$({
                const { assert!(size_of::<$name>().is_multiple_of(size_of::<Row>())) };
                let (name, rows) = (stringify!($name), size_of::<$name>() / size_of::<Row>());
                let fields = [$(field_reader::<$type>(core::mem::offset_of!($name, $field))),*].join(", ");
                format!("const {name}_ROWS = {rows}u;\nfn load_{name}(row: u32) -> {name} {{ return {name}({fields}); }}\n")
            }),*]
            .concat()
        });
    };
}

records! {
    /// The instances' records are the first in `tables`.
    struct InstanceRecord {
        to_world: [[f32; 4]; 3],
        to_object: [[f32; 4]; 3],
        /// The row of its mesh's first geometry.
        geometries: u32,
        /// The cube root of the transform's determinant.
        scale: f32,
        /// How many times a point is rounded on its way to the world and back.
        roundings: f32,
        padding: u32,
    }

    /// Offsets into `words`, or `ABSENT`.
    struct GeometryRecord {
        triangles: u32,
        positions: u32,
        /// Each triangle's material, if they differ.
        materials: u32,
        /// A row of `tables`.
        material: u32,
        uvs: [u32; 2],
        normals: u32,
        tangents: u32,
        colors: u32,
        /// The two corners of its box, if it is a hull: see `opacity.wgsl`.
        hull: u32,
        padding: [u32; 2],
    }

    struct Material {
        base_color: [f32; 4],
        flags: u32,
        /// Which slots have textures. Their records follow each other from the row `textures`.
        texture_slots: u32,
        textures: u32,
        alpha_cutoff: f32,
        emission: [f32; 3],
        /// The square root of the density, over area, with which its points are drawn as lights.
        emitter_rate: f32,
        /// In tangent space. A normal map multiplies it.
        normal: [f32; 3],
        roughness: f32,
        specular_color: [f32; 3],
        specular: f32,
        metallic: f32,
        ior: f32,
        transmission: f32,
        coat: f32,
        coat_normal: [f32; 3],
        coat_roughness: f32,
        sheen_color: [f32; 3],
        sheen_roughness: f32,
        absorption: [f32; 3],
        anisotropy: f32,
        anisotropy_direction: [f32; 2],
        thickness: f32,
        padding: u32,
    }

    struct TextureRecord {
        /// The columns of the coordinates' transform.
        matrix: [f32; 4],
        offset: [f32; 2],
        wrap: [u32; 2],
        /// The row of its first level.
        levels: u32,
        last_level: u32,
        /// Full-size texels across a unit of untransformed coordinates.
        texels_per_unit: f32,
        uv_set: u32,
        srgb: u32,
        nearest: u32,
        padding: [u32; 2],
    }

    /// Where a mip level lies in the atlas.
    struct LevelRecord {
        corner: [u32; 2],
        size: [u32; 2],
        layer: u32,
        spare: u32,
        padding: [u32; 2],
    }

    struct LightRecord {
        position: [f32; 3],
        inverse_range: f32,
        direction: [f32; 3],
        distant: u32,
        intensity: [f32; 3],
        /// The cosine from the axis, times this, plus `cone_offset`, rises from 0 to 1 across the penumbra.
        cone_scale: f32,
        cone_offset: f32,
        spare: u32,
        padding: [u32; 2],
    }
}

/// The three rows of a transform, as `mat3x4f` holds them.
pub fn rows_of(transform: glam::Affine3A) -> [[f32; 4]; 3] {
    let [x, y, z, _] = glam::Mat4::from(transform).transpose().to_cols_array_2d();
    [x, y, z]
}
