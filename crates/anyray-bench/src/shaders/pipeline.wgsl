// One ray for each invocation, written as it would be for ray tracing hardware.
enable wgpu_ray_tracing_pipeline, primitive_index;

var<ray_payload> outgoing: vec4u;
var<incoming_ray_payload> incoming: vec4u;

@ray_generation
fn generate(@builtin(ray_invocation_id) id: vec3u) {
    outgoing = vec4u();
    traceRay(scene, describe(rays[id.x]), &outgoing);
    hits[id.x] = outgoing;
}

@closest_hit @incoming_payload(incoming)
fn hit(@builtin(ray_t_current_max) t: f32, @builtin(hit_barycentrics) uv: vec2f, @builtin(primitive_index) triangle: u32) {
    incoming = vec4u(bitcast<vec3u>(vec3f(t, uv)), triangle);
}

@miss @incoming_payload(incoming)
fn missed() {
    incoming.x = INFINITY_BITS;
}
