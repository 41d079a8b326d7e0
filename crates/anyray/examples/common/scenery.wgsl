// The camera, sky and sun of every example.

const EYE = vec3f(0.0, 3.0, 8.0);
const FORWARD = normalize(vec3f(0.0, 0.9, 0.0) - EYE);
const RIGHT = vec3f(1.0, 0.0, 0.0);
const UP = cross(RIGHT, FORWARD);
// Half of the view's width and height, at a distance of one.
const LENS = vec2f(0.64, 0.36);
const TO_SUN = normalize(vec3f(-0.6, 0.7, 0.3));
const NEAR = 0.002;
const FAR = 1000.0;

fn camera_direction(pixel: vec2u, size: vec2u) -> vec3f {
    let offset = (2.0 * (vec2f(pixel) + 0.5) / vec2f(size) - 1.0) * LENS;
    return normalize(FORWARD + offset.x * RIGHT - offset.y * UP);
}

fn sky(direction: vec3f) -> vec3f {
    return mix(vec3f(0.7, 0.8, 0.9), vec3f(0.2, 0.4, 0.9), saturate(2.5 * direction.y));
}

fn daylight(normal: vec3f, is_shadowed: bool) -> vec3f {
    let sun = select(saturate(dot(normal, TO_SUN)), 0.0, is_shadowed);
    return vec3f(0.1, 0.13, 0.2) * (1.0 + 0.4 * normal.y) + vec3f(1.1, 1.0, 0.85) * sun;
}

fn palette(index: u32) -> vec3f {
    return 0.45 + 0.4 * cos(2.4 * f32(index) + vec3f(0.0, 2.1, 4.2));
}

// The normal at a point on the cube from -1 to 1.
fn cube_normal(point: vec3f) -> vec3f {
    let size = abs(point);
    return sign(point) * step(size.yzx, size) * step(size.zxy, size);
}

fn display(colour: vec3f) -> vec4f {
    return vec4f(pow(saturate(colour), vec3f(1.0 / 2.2)), 1.0);
}
