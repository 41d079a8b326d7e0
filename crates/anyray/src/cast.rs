//! Casting a buffer of rays.

use anyray_gpu::{Binding, Module, Plan, Shader, Workgroups, wgsl_consts, wgsl_struct};
use wgpu::BufferSlice;

use crate::{
    Context, Error, Tlas,
    traversal::{
        self, ANYRAY_FORCE_NO_OPAQUE, ANYRAY_FORCE_OPAQUE, ANYRAY_SKIP_AABBS, ANYRAY_TERMINATE_ON_FIRST_HIT, Levels,
    },
};

pub use crate::traversal::AnyrayRay as Ray;

/// A dispatch takes at most this many rays: they fit the smallest storage binding, and end within a watchdog's patience.
pub(crate) const RAYS_PER_DISPATCH: u32 = 1 << 22;
/// The refilled schedule starts at most this many workgroups, which is enough to fill the largest GPU.
const MAX_DRAWING_WORKGROUPS: u32 = 1536;
const _: () = assert!(MAX_DRAWING_WORKGROUPS * CAST_WORKGROUP * traversal::ANYRAY_RAYS_PER_LANE >= RAYS_PER_DISPATCH);
/// With fewer rays than this, a large GPU has a lane for each, and nothing to refill them with.
const LEAST_REFILLED: u32 = 1 << 17;
const LEAST_REFILLED_ON_CPU: u32 = 1 << 12;

wgsl_consts! {
    static SIZES;
    const CAST_WORKGROUP: u32 = 128;
}

wgsl_struct! {
    struct CastParams {
        structure: u32,
        count: u32,
        cull_mask: u32,
        /// WGSL cannot spell infinity.
        infinity: u32,
    }
}

static BATCH: Module = Module::new("cast_batch", &[&SIZES, CastParams::WGSL], include_str!("shaders/cast/batch.wgsl"));
static CHOOSE: Module = Module::new("cast_choose", &[&BATCH], include_str!("shaders/cast/choose.wgsl"));
static QUERY: Module = Module::new("cast_query", &[&BATCH], include_str!("shaders/cast/query.wgsl"));
static ONE_EACH: Module = Module::new("cast_one_each", &[&QUERY], include_str!("shaders/cast/one_each.wgsl"));
static REFILLED: Module =
    Module::new("cast_refilled", &[&QUERY, &traversal::QUEUE], include_str!("shaders/cast/refilled.wgsl"));

impl Ray {
    /// A ray with no end.
    pub fn new(origin: [f32; 3], direction: [f32; 3]) -> Self {
        Self { origin, t_min: 0.0, direction, t_max: f32::INFINITY }
    }
}

/// Where a ray met a triangle.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Hit {
    /// The distance in units of the ray's direction; infinite on a miss.
    pub t: f32,
    /// The barycentric weights of the triangle's second and third vertex.
    pub uv: [f32; 2],
    /// The triangle's index in its geometry; [`NONE`](crate::NONE) on a miss.
    pub primitive: u32,
}

/// What a hit's triangle belongs to. Both are [`NONE`](crate::NONE) on a miss.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct HitIds {
    /// The instance's index in the top level.
    pub instance: u32,
    /// The geometry's index in its bottom level.
    pub geometry: u32,
}

/// The buffers that get a row for each hit. Leave out those that are not wanted.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outputs<'a> {
    /// A [`Hit`] a row.
    pub hits: Option<BufferSlice<'a>>,
    /// A [`HitIds`] a row.
    pub ids: Option<BufferSlice<'a>>,
    /// Three f32 a row: the unit geometric normal in world space, not flipped toward the ray; zero on a miss.
    pub normals: Option<BufferSlice<'a>>,
}

/// What to find out about each ray. Triangles count whatever their opacity, and procedural boxes never do.
#[derive(Clone, Copy, Debug)]
pub enum Query<'a> {
    /// The closest hit, in the ray's row. A tie goes to the lowest instance, then geometry, then primitive.
    Closest(Outputs<'a>),
    /// Some hit if there is one, in the ray's row. It promises only hit or miss.
    Any(Outputs<'a>),
    /// The number of crossings, as a u32 for each ray. One through a shared edge or vertex counts once.
    Count(BufferSlice<'a>),
    /// Every crossing, in no set order. Ray `i` fills the rows `offsets[i]..offsets[i + 1]`.
    All {
        /// One more u32 than there are rays: the running sums of [`Query::Count`], from zero.
        offsets: BufferSlice<'a>,
        /// The rows.
        outputs: Outputs<'a>,
    },
}

/// A batch of rays and what to do with them. Buffers need the `STORAGE` usage, and offsets that the device can bind.
#[derive(Clone, Copy, Debug)]
pub struct Cast<'a> {
    /// A [`Ray`] each. One that is not finite, has no direction or has an empty range is a miss.
    pub rays: BufferSlice<'a>,
    /// How many rays there are.
    pub count: u32,
    /// Only instances whose masks share a bit with this are seen.
    pub cull_mask: u8,
    /// What to find out, and where to put it.
    pub query: Query<'a>,
}

/// A buffer that a query may have, and the WGSL function through which the kernel reaches it.
struct Port {
    role: &'static str,
    row_bytes: u64,
    variable: &'static str,
    signature: &'static str,
    body: &'static str,
    absent_body: &'static str,
}

const fn output(
    role: &'static str,
    row_bytes: u64,
    variable: &'static str,
    signature: &'static str,
    body: &'static str,
) -> Port {
    Port { role, row_bytes, variable, signature, body, absent_body: "" }
}

const HITS: Port = output("hits", 16, "read_write> hits: array<vec4u>", "store_hit(i: u32, v: vec4u)", "hits[i] = v;");
const IDS: Port = output("ids", 8, "read_write> ids: array<vec2u>", "store_ids(i: u32, v: vec2u)", "ids[i] = v;");
const NORMALS: Port = output(
    "normals",
    12,
    "read_write> normals: array<array<f32, 3>>",
    "store_normal(i: u32, v: vec3f)",
    "normals[i] = array(v.x, v.y, v.z);",
);
const COUNTS: Port =
    output("counts", 4, "read_write> counts: array<u32>", "store_count(i: u32, v: u32)", "counts[i] = v;");
const OFFSETS: Port = Port {
    absent_body: "return 0u;",
    ..output("offsets", 4, "read> offsets: array<u32>", "load_offset(i: u32) -> u32", "return offsets[i];")
};
const STRUCTURES: Port = Port {
    absent_body: "return cast_params.structure;",
    ..output("structures", 4, "read> structures: array<u32>", "load_structure(i: u32) -> u32", "return structures[i];")
};
const SCHEDULE_BINDING: usize = 2;
const FIRST_PORT_BINDING: u32 = 3;

impl Port {
    /// Its WGSL, with the buffer at `binding` or absent.
    fn declaration(&self, binding: Option<u32>) -> String {
        let Self { variable, signature, body, absent_body, .. } = self;
        match binding {
            Some(at) => format!("@group(0) @binding({at}) var<storage, {variable};\nfn {signature} {{ {body} }}"),
            None => format!("fn {signature} {{ {absent_body} }}"),
        }
    }
}

/// The top levels that a cast's rays walk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Targets<'a> {
    /// The address of the one for every ray.
    pub structure: u32,
    /// Or else an address for each ray.
    pub structures: Option<BufferSlice<'a>>,
    /// The [`Tlas::traversal_flags`] that all of them have.
    pub flags: u32,
    /// Whether a hit's instance is its custom data, which unlike its index can tell apart those of many top levels.
    pub by_custom_data: bool,
}

/// Which rows of a buffer a dispatch binds.
#[derive(Clone, Copy)]
enum Rows {
    /// Those of its rays, and this many more.
    OfRays(u32),
    All,
}

impl<'a> Query<'a> {
    fn flags(&self) -> u32 {
        ANYRAY_SKIP_AABBS
            | match self {
                Self::Closest(_) => ANYRAY_FORCE_OPAQUE,
                Self::Any(_) => ANYRAY_FORCE_OPAQUE | ANYRAY_TERMINATE_ON_FIRST_HIT,
                Self::Count(_) | Self::All { .. } => ANYRAY_FORCE_NO_OPAQUE,
            }
    }

    fn ports(&self, structures: Option<BufferSlice<'a>>) -> [(&'static Port, Option<BufferSlice<'a>>, Rows); 6] {
        let (outputs, rows, counts, offsets) = match *self {
            Self::Closest(outputs) | Self::Any(outputs) => (outputs, Rows::OfRays(0), None, None),
            Self::Count(counts) => (Outputs::default(), Rows::All, Some(counts), None),
            Self::All { offsets, outputs } => (outputs, Rows::All, None, Some(offsets)),
        };
        [
            (&HITS, outputs.hits, rows),
            (&IDS, outputs.ids, rows),
            (&NORMALS, outputs.normals, rows),
            (&COUNTS, counts, Rows::OfRays(0)),
            (&OFFSETS, offsets, Rows::OfRays(1)),
            (&STRUCTURES, structures, Rows::OfRays(0)),
        ]
    }
}

impl Context {
    /// Records a cast of a batch of rays. The kernel picks its own schedule for coherent and incoherent rays.
    pub fn cast(&self, encoder: &mut wgpu::CommandEncoder, tlas: &Tlas, cast: &Cast<'_>) -> Result<(), Error> {
        let (structure, flags) = (self.tlas_address(tlas)?, tlas.traversal_flags());
        let mut plan = Plan::new(&self.gpu);
        self.append_cast(&mut plan, Targets { structure, structures: None, flags, by_custom_data: false }, cast)?;
        plan.record(encoder);
        Ok(())
    }

    pub(crate) fn append_cast(
        &self,
        plan: &mut Plan,
        Targets { structure, structures, flags, by_custom_data }: Targets<'_>,
        cast: &Cast<'_>,
    ) -> Result<(), Error> {
        let ports = cast.query.ports(structures);
        let [hits, ids, normals, counts, inputs @ ..] = ports.map(|(_, slice, _)| slice.map(|slice| slice.buffer()));
        let is_written = |input| [hits, ids, normals, counts].contains(&Some(input));
        if inputs.into_iter().flatten().chain([cast.rays.buffer()]).any(is_written) {
            return Err(Error::Mismatch("wgpu does not let one buffer be both read and written by a cast"));
        }
        let levels = if flags & traversal::ANYRAY_ONE_INSTANCE == 0 { Levels::Two } else { Levels::One };
        let shader = |main| {
            let mut shader = Shader::new(main)
                .constant("BY_CUSTOM_DATA", by_custom_data)
                .constant("FLAGS", cast.query.flags() | flags);
            for (binding, (port, buffer, _)) in (FIRST_PORT_BINDING..).zip(&ports) {
                shader = shader.declare(port.declaration(buffer.is_some().then_some(binding)));
            }
            traversal::include(
                shader,
                self.gpu.tiers(),
                self.heap.layout,
                levels,
                0,
                FIRST_PORT_BINDING + ports.len() as u32,
            )
        };
        let bound = 1 + ports.iter().filter(|(_, buffer, _)| buffer.is_some()).count() as u32 + self.heap.layout.pages;
        let most_bound = self.gpu.device().limits().max_storage_buffers_per_shader_stage;
        Error::check_limit("the number of storage bindings of the cast and the heap", bound, most_bound)?;
        let schedule = self.gpu.scratch("the cast's schedule", 16)?;
        let least_refilled = if self.gpu.is_software() { LEAST_REFILLED_ON_CPU } else { LEAST_REFILLED };

        for first in (0..cast.count).step_by(RAYS_PER_DISPATCH as usize) {
            let count = (cast.count - first).min(RAYS_PER_DISPATCH);
            let bind = |role, slice, row_bytes, rows| {
                self.bind_rows(role, slice, row_bytes, rows, first..first + count, cast.count)
            };
            let params =
                CastParams { structure, count, cull_mask: cast.cull_mask.into(), infinity: f32::INFINITY.to_bits() };
            let mut bindings = vec![
                self.gpu.constant(&params).into(),
                bind("ray", cast.rays, size_of::<Ray>() as u64, Rows::OfRays(0))?,
                Binding::Unused,
            ];
            for &(port, slice, rows) in &ports {
                bindings.push(slice.map_or(Ok(Binding::Unused), |slice| bind(port.role, slice, port.row_bytes, rows))?);
            }
            bindings.extend(self.heap.bindings());
            let workgroups = count.div_ceil(CAST_WORKGROUP);
            if !self.gpu.tiers().subgroups || count < least_refilled || bound == most_bound {
                plan.dispatch(shader(&ONE_EACH), bindings, workgroups);
                continue;
            }
            let mut scheduled = bindings.clone();
            scheduled[SCHEDULE_BINDING] = (&schedule).into();
            let mut sampled = scheduled.clone();
            // Of the ports it reads only the last, the structures.
            sampled[FIRST_PORT_BINDING as usize..][..ports.len() - 1].fill(Binding::Unused);
            plan.dispatch(shader(&CHOOSE), sampled, 1)
                .dispatch(shader(&REFILLED).subgroups(true), scheduled, workgroups.min(MAX_DRAWING_WORKGROUPS))
                .dispatch(shader(&ONE_EACH), bindings, Workgroups::Indirect(schedule.clone(), 0));
        }
        Ok(())
    }

    /// Checks a buffer of a cast of `total` rays, and binds its part for the dispatch of `rays`.
    fn bind_rows(
        &self,
        role: &'static str,
        slice: BufferSlice<'_>,
        row_bytes: u64,
        rows: Rows,
        rays: std::ops::Range<u32>,
        total: u32,
    ) -> Result<Binding, Error> {
        let alignment = self.gpu.device().limits().min_storage_buffer_offset_alignment;
        Error::check_alignment("the offset of a cast's buffer", slice.offset(), alignment.into())?;
        let (start, end, needed) = match rows {
            Rows::OfRays(extra) => {
                (rays.start.into(), u64::from(rays.end) + u64::from(extra), u64::from(total) + u64::from(extra))
            }
            Rows::All => (0, slice.size() / row_bytes, 1),
        };
        Error::check_storage(role, slice.buffer(), slice.size(), needed * row_bytes)?;
        self.gpu.check_size("a list of all hits", (end - start) * row_bytes)?;
        Ok(slice.slice(start * row_bytes..end * row_bytes).into())
    }
}
