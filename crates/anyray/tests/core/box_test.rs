//! The f32 and f16 box tests alone, against f64, on rays that graze the edges and corners of boxes.

use anyray::Ray;
use anyray_gpu::{Module, Plan, Shader};
use fastrand::Rng;
use glam::{DVec3, Vec3};

use crate::common::{
    built::{context, read},
    on_every_tier,
    reference::U,
    seeded,
    world::Draw,
};

static TEST_BOXES: Module = Module::new("test_boxes", &[], include_str!("shaders/test_boxes.wgsl"));

const CASES: usize = 1 << 17;
/// The steps by which a stored box is larger than its content, at the least.
const PADDING: f64 = 0.7;
/// A box that a ray would miss even if it grew by this many steps, and by this share of its distance, must be culled.
const LOOSEST: (f64, f64) = (2.0 * PADDING, 256.0 * U);
/// How far the triangle test may see a crossing from where it is, in the same terms. The box test must allow for it.
const TRIANGLE_ERROR: (f64, f64) = (0.04, 20.0 * U);

/// A ray, and a node as `docs/format.md` lays it out.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Case {
    ray: Ray,
    grid: [u32; 4],
    codes: [[u16; 8]; 3],
}

impl Case {
    fn draw(rng: &mut Rng) -> Self {
        let largest = rng.i32(-30..30);
        let mut case: Self = bytemuck::Zeroable::zeroed();
        let spread = rng.i32(0..8);
        for axis in 0..3 {
            let origin = rng.between(-1.0, 1.0) * rng.magnitude(0.0, 20.0) * 2f32.powi(largest);
            case.grid[axis] = origin.to_bits() & !0xff | (127 + 24 + largest - rng.i32(0..=spread)) as u32;
            for code in &mut case.codes[axis] {
                // Errors grow toward the ends of the grid, so those are drawn most.
                let [a, b] = [(); 2].map(|()| [rng.i32(-126..=126), rng.i32(110..=126), -126, 126][rng.usize(..4)]);
                let centre = a.midpoint(b);
                let half_steps = 2 * (a.max(b) - centre).max(centre - a.min(b)) + rng.i32(2..=3);
                *code = u16::from(centre < 0) << 15 | (half_steps << 7 | centre.abs()) as u16;
            }
        }

        let [low, high] = case.corners(0);
        let target = DVec3::from(
            [0, 1, 2]
                .map(|axis| low[axis] + (high[axis] - low[axis]) * [0.0, 1.0, 0.0, 1.0, rng.f64()][rng.usize(..5)]),
        );
        let shallow = [(); 3].map(|()| [1.0, 1.0, rng.magnitude(-20.0, 0.0), 0.0][rng.usize(..4)]);
        let mut direction = rng.point() * Vec3::from(shallow);
        direction[rng.usize(..3)] = rng.between(0.5, 1.0).copysign(rng.between(-1.0, 1.0));
        let distance = rng.magnitude(-4.0, if rng.clone().bool() { 10.0 } else { 26.0 }) * 2f32.powi(largest);
        let origin = (target - direction.as_dvec3() * f64::from(distance)).as_vec3();
        let t = rng.magnitude(-10.0, 10.0);
        let direction = ((target - origin.as_dvec3()) / f64::from(t)).as_vec3();
        let direction = if direction == Vec3::ZERO { Vec3::X } else { direction };
        let (t_min, t_max) = [(0.0, f32::MAX), (0.0, t), (t, f32::MAX), (0.0, t * rng.f32())][rng.usize(..4)];
        Self { ray: Ray { origin: origin.into(), t_min, direction: direction.into(), t_max }, ..case }
    }

    fn steps(&self) -> DVec3 {
        [0, 1, 2].map(|axis| 2f64.powi((self.grid[axis] & 0xff) as i32 - 127 - 24)).into()
    }

    /// The largest box that a slot may hold.
    fn corners(&self, slot: usize) -> [DVec3; 2] {
        let middle = DVec3::from([0, 1, 2].map(|axis| f32::from_bits(self.grid[axis]).into()));
        let codes = self.codes.map(|row| row[slot % 4 * 2 + slot / 4]);
        let centre = DVec3::from(codes.map(|code| f64::from(code & 0x7f) * if code >> 15 == 1 { -1.0 } else { 1.0 }));
        let size = DVec3::from(codes.map(|code| f64::from(code >> 7 & 0xff) / 2.0 - PADDING));
        [centre - size, centre + size].map(|corner| middle + self.steps() * corner)
    }

    /// Whether the ray touches a slot's box when that grows by some steps, and its times by a share of themselves.
    fn touches(&self, slot: usize, (steps, share): (f64, f64)) -> bool {
        let [low, high] = self.corners(slot).map(|corner| corner - Vec3::from(self.ray.origin).as_dvec3());
        let direction = Vec3::from(self.ray.direction).as_dvec3();
        let (a, b) = ((low - self.steps() * steps) / direction, (high + self.steps() * steps) / direction);
        let enter = a.min(b).max_element().max(self.ray.t_min.into());
        let leave = a.max(b).min_element().min(self.ray.t_max.into());
        enter * (1.0 - share) <= leave
    }

    fn slots(&self, growth: (f64, f64)) -> u8 {
        (0..8).map(|slot| u8::from(self.touches(slot, growth)) << slot).sum()
    }
}

#[test]
fn it_keeps_every_box_that_a_ray_touches_and_few_others() {
    let rng = &mut seeded(1);
    let cases: Vec<_> = (0..CASES).map(|_| Case::draw(rng)).collect();
    let bounds: Vec<_> = cases.iter().map(|case| (case.slots(TRIANGLE_ERROR), case.slots(LOOSEST))).collect();
    assert!(bounds.iter().filter(|(must, may)| must & 1 == 1 && *may != 0xff).count() > CASES / 2);
    on_every_tier(|gpu| {
        let touched = gpu.buffer("touched", 4 * CASES as u64).unwrap();
        let shader = context(gpu).with_traversal(Shader::new(&TEST_BOXES), 0, 2);
        let mut plan = Plan::new(gpu);
        plan.dispatch(shader, [gpu.upload("cases", &cases).unwrap().into(), (&touched).into()], CASES as u32 / 256);
        gpu.submit(|encoder| plan.record(encoder));
        for ((case, (must, may)), touched) in cases.iter().zip(&bounds).zip(read::<u32>(gpu, &touched, CASES)) {
            assert_eq!(must & !touched as u8, 0, "boxes are missed in {case:?}");
            assert_eq!(touched as u8 & !may, 0, "distant boxes are kept in {case:?}");
        }
    });
}
