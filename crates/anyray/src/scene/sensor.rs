//! Cameras and lidars, whose rays are made on the GPU from their poses.

use std::ops::Range;

use anyray_gpu::{Binding, Gpu, Module, Plan, Shader, wgsl_struct};

use super::{
    Scene,
    pack::{ROWS_WORKGROUP, SIZES},
    worlds::{affine, with_translation},
};
use crate::{Error, Ray};

/// Leaves room in a u32 for a chunk of rays after any beam.
const MAX_BEAMS: u32 = 1 << 31;

wgsl_struct! {
    struct SensorParams {
        focal: [f32; 2],
        centre: [f32; 2],
        /// Zero for a table of beams.
        width: u32,
        beam_count: u32,
        first_beam: u32,
        ray_count: u32,
    }

    pub(super) struct PoseRecord {
        rows: [[f32; 4]; 3],
        structure: u32,
        padding: u32,
        more_padding: [u32; 2],
    }
}

static SENSE: Module = Module::new(
    "sense",
    &[&SIZES, Ray::WGSL, SensorParams::WGSL, PoseRecord::WGSL],
    include_str!("../shaders/scene/sense.wgsl"),
);

/// A pattern of rays in its own frame, kept on one GPU. [`Rays::from_sensor`](super::Rays::from_sensor) casts it.
#[derive(Clone, Debug)]
pub struct Sensor {
    device: wgpu::Device,
    beams: wgpu::Buffer,
    params: SensorParams,
}

/// A camera with a ray through the centre of each pixel, row by row from the top. A hit's `t` is its depth.
#[derive(Clone, Debug, PartialEq)]
pub struct Pinhole {
    /// Columns and rows.
    pub size: [u32; 2],
    /// The horizontal and vertical focal lengths, in pixels.
    pub focal: [f32; 2],
    /// Where the axis meets the picture, in pixels from its top left corner.
    pub centre: [f32; 2],
    /// Whether it looks along +Z with +Y down, as in OpenCV, and not along -Z with +Y up, as in glTF. +X is right.
    pub y_down: bool,
    /// The depths that it sees.
    pub range: Range<f32>,
}

/// Where a sensor is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// From the sensor's frame to world space, as a row-major 3x4 matrix.
    pub transform: [f64; 12],
    /// The world that it sees.
    pub world: u32,
}

impl Sensor {
    /// A lidar, or any other table of beams. Each has its own origin, direction and range.
    pub fn beams(gpu: &Gpu, beams: &[Ray]) -> Result<Self, Error> {
        Error::check_limit("the number of beams", beams.len() as u64, MAX_BEAMS)?;
        let params = SensorParams { beam_count: beams.len() as u32, ..SensorParams::default() };
        Ok(Self { device: gpu.device().clone(), beams: gpu.upload("a sensor's beams", beams)?, params })
    }

    /// A camera.
    pub fn pinhole(gpu: &Gpu, camera: &Pinhole) -> Result<Self, Error> {
        let &Pinhole { size: [width, height], focal: [fx, fy], centre, y_down, ref range } = camera;
        Error::check_limit("the number of pixels", u64::from(width) * u64::from(height), MAX_BEAMS)?;
        if !(fx > 0.0 && fy > 0.0 && [fx, fy, centre[0], centre[1]].iter().all(|value| value.is_finite())) {
            return Err(Error::Mismatch("a camera needs finite intrinsics, with focal lengths above 0"));
        }
        let sign = if y_down { 1.0 } else { -1.0 };
        let axis = Ray { origin: [0.0; 3], t_min: range.start, direction: [0.0, 0.0, sign], t_max: range.end };
        let (focal, beam_count) = ([fx, sign * fy], width * height);
        let params = SensorParams { focal, centre, width, beam_count, ..SensorParams::default() };
        Ok(Self { params, ..Self::beams(gpu, &[axis])? })
    }

    /// How many rays it has at each pose.
    pub fn beam_count(&self) -> usize {
        self.params.beam_count as usize
    }

    /// The poses that some of a cast's rays start from.
    pub(super) fn poses_of(&self, rays: &Range<usize>) -> Range<usize> {
        let beams = self.beam_count().max(1);
        rays.start / beams..rays.end.div_ceil(beams)
    }

    /// Adds the dispatch that makes `rays`, and the structures that they walk, from the records of their poses.
    pub(super) fn append(&self, plan: &mut Plan, rays: &Range<usize>, [poses, made, structures]: [Binding; 3]) {
        let (first_beam, ray_count) = ((rays.start % self.beam_count()) as u32, rays.len() as u32);
        let params = plan.gpu().constant(&SensorParams { first_beam, ray_count, ..self.params });
        let bindings = [params.into(), poses, (&self.beams).into(), made, structures];
        plan.dispatch(Shader::new(&SENSE), bindings, ray_count.div_ceil(ROWS_WORKGROUP));
    }
}

impl Scene {
    pub(super) fn pose_records(&self, sensor: &Sensor, poses: &[Pose]) -> Result<Vec<PoseRecord>, Error> {
        if sensor.device != *self.gpu().device() {
            return Err(Error::Mismatch("a sensor is used on the GPU that it was made for"));
        }
        let record = |Pose { transform, world }: &Pose| {
            let world = Error::index("world", &self.worlds, *world as usize)?;
            let rows = bytemuck::cast(with_translation(transform, affine(transform).translation - world.origin));
            Ok(PoseRecord { rows, structure: world.address(), ..PoseRecord::default() })
        };
        poses.iter().map(record).collect()
    }
}
