// Starts a new path in every slot that the last wave left free, and traces its camera ray.
//
// Input: `pixels`, in the order of their tiles; an item of work is one sample of one of them, and a pixel's samples
// come together. Output: paths and hits behind the survivors, in `next_paths`, which here is the current queue.
// Each workgroup takes the next items from the counter, so its rays are as alike as rays can be.

// The samples already average over the pixel, so a texture need only be filtered across this much of one.
const CONE_PIXELS = 0.5;

var<workgroup> first_item: u32;

fn camera_path(pixel: u32, sample: u32) -> Path {
    let jitter = select(random_point(sequence_of(frame.seed, pixel, sample), 0u), vec2f(0.5), frame.pixel_centres != 0u);
    let point = (vec2f(vec2u(pixel & 0xffffu, pixel >> 16u)) - frame.principal_point + jitter) * frame.pixel_size;
    let across = select(vec4f(0.0, 0.0, point), vec4f(point, 0.0, 0.0), frame.orthographic != 0u);
    let origin = vec4f(across.xy, 0.0, 1.0) * frame.camera_to_world;
    let direction = normalize(vec4f(across.zw, -1.0, 0.0) * frame.camera_to_world);
    let cone = CONE_PIXELS * frame.pixel_size.x * select(vec2f(0.0, 1.0), vec2f(1.0, 0.0), frame.orthographic != 0u);
    return Path(origin, pixel, direction, sample, vec3f(1.0), 0u, 0.0, cone, ABSENT);
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let wave = control.wave;
    if lane == 0u {
        first_item = wave.end_work;
        if group.x * LANES < wave.end_work - wave.first_work {
            first_item = atomicAdd(&control.next_work, LANES);
        }
    }
    let item = workgroupUniformLoad(&first_item) + lane;
    if item >= wave.end_work {
        return;
    }
    let slot = wave.survivors + item - wave.first_work;
    let path = camera_path(pixels[item / frame.samples], frame.first_sample + item % frame.samples);
    store_path(slot, path);
    var walk: AnyrayTraversal;
    begin_ray(&walk, path.origin, path.direction, LARGEST, CAMERA_RAY);
    run_alone(&walk);
    next_paths[row_of(HIT_PLANE, slot)] = pack_hit(hit_of(walk.committed));
}
