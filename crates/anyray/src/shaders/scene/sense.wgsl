// Makes a sensor's rays at its poses: all beams of the first pose, then all of the next.

@group(0) @binding(0) var<uniform> sensor: SensorParams;
@group(0) @binding(1) var<storage> poses: array<PoseRecord>;
@group(0) @binding(2) var<storage> beams: array<AnyrayRay>;
@group(0) @binding(3) var<storage, read_write> rays: array<AnyrayRay>;
@group(0) @binding(4) var<storage, read_write> structures: array<u32>;

// A camera's table has one beam, along its axis. Pixels lean away from it, so that their t is a depth.
fn beam_of(index: u32) -> AnyrayRay {
    if sensor.width == 0u {
        return beams[index];
    }
    var beam = beams[0];
    let pixel = vec2f(vec2u(index % sensor.width, index / sensor.width)) + 0.5;
    beam.direction = vec3f((pixel - sensor.centre) / sensor.focal, beam.direction.z);
    return beam;
}

@compute @workgroup_size(ROWS_WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < sensor.ray_count {
        let place = sensor.first_beam + id.x;
        let pose = poses[place / sensor.beam_count];
        let beam = beam_of(place % sensor.beam_count);
        let origin = vec4f(beam.origin, 1.0) * pose.rows;
        rays[id.x] = AnyrayRay(origin, beam.t_min, vec4f(beam.direction, 0.0) * pose.rows, beam.t_max);
        structures[id.x] = pose.structure;
    }
}
