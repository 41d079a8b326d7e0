// Each kind of stage writes down all that it is told.

alias Record = array<vec4f, 15>;

struct Payload {
    // Of the closest-hit or miss stage, and of the last any-hit stage.
    last: Record,
    any_hit: Record,
}

@group(0) @binding(1) var<storage, read_write> results: array<Payload>;
@group(1) @binding(0) var scene: acceleration_structure;

var<ray_payload> outgoing: Payload;
var<incoming_ray_payload> incoming: Payload;

struct Flight {
    @builtin(ray_invocation_id) id: vec3u,
    @builtin(num_ray_invocations) size: vec3u,
    @builtin(world_ray_origin) origin: vec3f,
    @builtin(world_ray_direction) direction: vec3f,
    @builtin(ray_t_min) t_min: f32,
    @builtin(ray_t_current_max) t: f32,
}

struct Hit {
    @builtin(object_ray_origin) origin: vec3f,
    @builtin(object_ray_direction) direction: vec3f,
    @builtin(instance_custom_data) custom_data: u32,
    @builtin(instance_index) instance: u32,
    @builtin(geometry_index) geometry: u32,
    @builtin(primitive_index) primitive: u32,
    @builtin(object_to_world) outward: mat4x3f,
    @builtin(world_to_object) inward: mat4x3f,
    @builtin(hit_kind) kind: u32,
    @builtin(hit_barycentrics) barycentrics: vec2f,
}

fn record(stage: f32, flight: Flight, hit: Hit) -> Record {
    let outward = transpose(hit.outward);
    let inward = transpose(hit.inward);
    let custom_bytes = (vec3u(hit.custom_data) >> vec3u(0u, 8u, 16u)) & vec3u(0xffu);
    return array(
        vec4f(stage, min(flight.t, 1e30), flight.t_min, f32(hit.kind)),
        vec4f(vec3f(flight.id), f32(hit.instance)), vec4f(vec3f(flight.size), f32(hit.geometry)),
        vec4f(flight.origin, f32(hit.primitive)), vec4f(flight.direction, 0.0),
        vec4f(hit.origin, 0.0), vec4f(hit.direction, 0.0), vec4f(hit.barycentrics, 0.0, 0.0), vec4f(vec3f(custom_bytes), 0.0),
        outward[0], outward[1], outward[2], inward[0], inward[1], inward[2],
    );
}

@ray_generation
fn generate(@builtin(ray_invocation_id) id: vec3u, @builtin(num_ray_invocations) size: vec3u) {
    let index = (id.z * size.y + id.y) * size.x + id.x;
    outgoing = Payload();
    traceRay(scene, describe(rays[index], rays[index].flags), &outgoing);
    // Whether an any-hit stage ran for a hit that was then bettered depends on the order of traversal.
    if outgoing.any_hit[0].y != outgoing.last[0].y {
        outgoing.any_hit = Record();
    }
    results[index] = outgoing;
}

@miss @incoming_payload(incoming)
fn missed(flight: Flight) { incoming.last = record(1.0, flight, Hit()); }

@closest_hit @incoming_payload(incoming)
fn closest_a(flight: Flight, hit: Hit) { incoming.last = record(2.0, flight, hit); }

@closest_hit @incoming_payload(incoming)
fn closest_b(hit: Hit, @builtin(ray_t_current_max) t: f32) {
    var flight: Flight;
    flight.t = t;
    incoming.last = record(3.0, flight, hit);
}

@any_hit @incoming_payload(incoming)
fn any_a(flight: Flight, hit: Hit) { incoming.any_hit = record(4.0, flight, hit); }

@any_hit @incoming_payload(incoming)
fn any_b(flight: Flight, hit: Hit) { incoming.any_hit = record(5.0, flight, hit); }
