// The queues that carry paths and shadow rays from stage to stage.
//
// A queue is several planes of `frame.capacity` rows, so that neighbouring lanes touch neighbouring memory and a stage
// reads only the planes that it needs.

struct Control {
    wave: Wave,
    // The next item of work to hand out.
    next_work: atomic<u32>,
    // The next path and the next shadow ray to trace.
    next_path: atomic<u32>,
    next_shadow: atomic<u32>,
    // How many paths and shadow rays the shade stage has queued.
    survivors: atomic<u32>,
    shadows: atomic<u32>,
}

struct Path {
    origin: vec3f,
    // x | y << 16.
    pixel: u32,
    direction: vec3f,
    sample: u32,
    throughput: vec3f,
    // How many times it has scattered.
    bounce: u32,
    // The density with which `direction` was chosen.
    density: f32,
    // The ray cone: its width at the origin, and how fast that grows.
    cone: vec2f,
    // The material whose volume it is in, or `ABSENT`.
    medium: u32,
}

struct Hit {
    // `ABSENT` for a miss.
    instance: u32,
    geometry: u32,
    primitive: u32,
    barycentrics: vec2f,
}

// Light that reaches a pixel unless something lies between `origin` and `origin + t_max * direction`.
struct Shadow {
    origin: vec3f,
    t_max: f32,
    direction: vec3f,
    // Whether the light has no size, so that no path could find it through glass.
    punctual: bool,
    radiance: vec3f,
    pixel: u32,
}

const ORIGIN_PLANE = 0u;
const DIRECTION_PLANE = 1u;
const COLOR_PLANE = 2u;
const HIT_PLANE = 3u;
const HISTORY_PLANE = 4u;

fn row_of(plane: u32, slot: u32) -> u32 {
    return plane * frame.capacity + slot;
}

fn pack_row(vector: vec3f, word: u32) -> vec4u {
    return vec4u(bitcast<vec3u>(vector), word);
}

fn vector_in(row: vec4u) -> vec3f {
    return bitcast<vec3f>(row.xyz);
}

fn load_path(slot: u32) -> Path {
    let origin = paths[row_of(ORIGIN_PLANE, slot)];
    let direction = paths[row_of(DIRECTION_PLANE, slot)];
    let color = paths[row_of(COLOR_PLANE, slot)];
    var history = vec4u(0u, 0u, 0u, ABSENT);
    if KEEPS_HISTORY {
        history = paths[row_of(HISTORY_PLANE, slot)];
    }
    let floats = vector_in(history);
    return Path(
        vector_in(origin), origin.w, vector_in(direction), direction.w, vector_in(color), color.w,
        floats.x, floats.yz, history.w,
    );
}

fn store_path(slot: u32, path: Path) {
    next_paths[row_of(ORIGIN_PLANE, slot)] = pack_row(path.origin, path.pixel);
    next_paths[row_of(DIRECTION_PLANE, slot)] = pack_row(path.direction, path.sample);
    next_paths[row_of(COLOR_PLANE, slot)] = pack_row(path.throughput, path.bounce);
    if KEEPS_HISTORY {
        next_paths[row_of(HISTORY_PLANE, slot)] = pack_row(vec3f(path.density, path.cone), path.medium);
    }
}

// A hit fills one row: the geometry's three bytes ride on top of the 24-bit barycentrics and instance.
const HIT_FIELD = 0xffffffu;

fn pack_hit(hit: Hit) -> vec4u {
    let fields = vec3u(vec2u(saturate(hit.barycentrics) * f32(HIT_FIELD)), hit.instance & HIT_FIELD);
    return vec4u(fields | ((vec3u(hit.geometry) >> vec3u(0u, 8u, 16u)) << vec3u(24u)), hit.primitive);
}

fn load_hit(slot: u32) -> Hit {
    let row = paths[row_of(HIT_PLANE, slot)];
    let fields = row.xyz & vec3u(HIT_FIELD);
    let bytes = (row.xyz >> vec3u(24u)) << vec3u(0u, 8u, 16u);
    let instance = select(fields.z, ABSENT, fields.z == HIT_FIELD);
    return Hit(instance, bytes.x | bytes.y | bytes.z, row.w, vec2f(fields.xy) / f32(HIT_FIELD));
}

fn load_shadow(slot: u32) -> Shadow {
    let origin = shadows[row_of(ORIGIN_PLANE, slot)];
    let direction = shadows[row_of(DIRECTION_PLANE, slot)];
    let color = shadows[row_of(COLOR_PLANE, slot)];
    let t_max = bitcast<f32>(origin.w);
    return Shadow(vector_in(origin), t_max, vector_in(direction), direction.w != 0u, vector_in(color), color.w);
}

fn store_shadow(slot: u32, shadow: Shadow) {
    shadows[row_of(ORIGIN_PLANE, slot)] = pack_row(shadow.origin, bitcast<u32>(shadow.t_max));
    shadows[row_of(DIRECTION_PLANE, slot)] = pack_row(shadow.direction, u32(shadow.punctual));
    shadows[row_of(COLOR_PLANE, slot)] = pack_row(shadow.radiance, shadow.pixel);
}
