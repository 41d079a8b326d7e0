enable wgpu_ray_tracing_pipeline;

@group(0) @binding(0) var scene: acceleration_structure;
@group(0) @binding(1) var picture: texture_storage_2d<rgba8unorm, write>;

const MAX_REFLECTIONS = 6u;
// Each pixel has this many rays along each side.
const SAMPLES = 2u;

struct Payload {
    colour: vec3f,
    reflections: u32,
}

var<ray_payload> outgoing: Payload;
var<incoming_ray_payload> incoming: Payload;

fn trace(flags: u32, origin: vec3f, direction: vec3f, reflections: u32) -> vec3f {
    outgoing = Payload(vec3f(), reflections);
    traceRay(scene, RayDesc(flags, 0xffu, NEAR, FAR, origin, direction), &outgoing);
    return outgoing.colour;
}

// A shadow ray runs no hit stage, so it stays black unless it reaches the sky.
fn is_shadowed(point: vec3f) -> bool {
    return trace(RAY_FLAG_TERMINATE_ON_FIRST_HIT | RAY_FLAG_SKIP_CLOSEST_HIT_SHADER, point, TO_SUN, 0u).b == 0.0;
}

@ray_generation
fn camera(@builtin(ray_invocation_id) pixel: vec3u, @builtin(num_ray_invocations) size: vec3u) {
    var sum = vec3f();
    for (var index = 0u; index < SAMPLES * SAMPLES; index++) {
        let place = SAMPLES * pixel.xy + vec2u(index % SAMPLES, index / SAMPLES);
        sum += trace(RAY_FLAG_NONE, EYE, camera_direction(place, SAMPLES * size.xy), 0u);
    }
    textureStore(picture, pixel.xy, display(sum / f32(SAMPLES * SAMPLES)));
}

@miss @incoming_payload(incoming)
fn escape(@builtin(world_ray_direction) direction: vec3f) {
    incoming.colour = sky(direction);
}

struct Hit {
    @builtin(world_ray_origin) origin: vec3f,
    @builtin(world_ray_direction) direction: vec3f,
    @builtin(ray_t_current_max) t: f32,
}

@closest_hit @incoming_payload(incoming)
fn ground(hit: Hit) {
    let point = hit.origin + hit.t * hit.direction;
    let albedo = 0.5 + 0.2 * clamp(20.0 * sin(3.0 * point.x) * sin(3.0 * point.z), -1.0, 1.0);
    incoming.colour = albedo * daylight(vec3f(0.0, 1.0, 0.0), is_shadowed(point));
}

@closest_hit @incoming_payload(incoming)
fn mirror(hit: Hit, @builtin(object_to_world) placement: mat4x3f, @builtin(instance_index) index: u32) {
    let normal = normalize(hit.origin + hit.t * hit.direction - placement[3]);
    // The true sphere lies just outside its triangles, so rays that leave it cannot hit them.
    let point = placement[3] + placement[0].x * normal;
    var colour = 0.25 * daylight(normal, is_shadowed(point));
    if incoming.reflections < MAX_REFLECTIONS {
        colour += 0.75 * trace(RAY_FLAG_NONE, point, reflect(hit.direction, normal), incoming.reflections + 1u);
    }
    incoming.colour = colour * sqrt(palette(index));
}
