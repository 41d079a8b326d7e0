// Takes the shade stage's place for the passes that are not filtered, where each pixel has one ray through its centre.
//
// Input: the paths and their hits. Output: `developed`, with each pixel's depth and instance side by side.

@compute @workgroup_size(LANES)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= control.wave.paths {
        return;
    }
    let path = load_path(id.x);
    let hit = load_hit(id.x);
    // The bits of infinity.
    var depth = 0x7f800000u;
    if hit.instance != ABSENT {
        let forward = vec4f(0.0, 0.0, -1.0, 0.0) * frame.camera_to_world;
        depth = bitcast<u32>(dot(surface_at(hit).position - path.origin, forward));
    }
    developed[2u * film_index(path.pixel)] = depth;
    developed[2u * film_index(path.pixel) + 1u] = hit.instance;
}
