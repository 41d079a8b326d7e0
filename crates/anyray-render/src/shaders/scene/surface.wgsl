// The point that a hit names, rebuilt from its triangle and barycentrics.

struct Surface {
    position: vec3f,
    // The triangle's unit normal, on its front.
    normal: vec3f,
    // How far along the normal a ray must start so as not to hit this triangle or its neighbours in the same plane.
    clearance: f32,
    // The interpolated unit normal, on the same side.
    smooth_normal: vec3f,
    // The tangent, or zero if there is none, and the sign of the bitangent.
    tangent: vec4f,
    color: vec4f,
    // Both sets of texture coordinates, and how much each changes over a unit of length.
    uvs: vec4f,
    uv_rates: vec2f,
    // A row of `tables`.
    material: u32,
}

// In units of 2^-24 times the triangle's longest extent: 4 roundings in its edges and their weighted sum, and 12 in the
// ray test, which translates, shears and weights the same corners.
const TRIANGLE_ROUNDINGS = 16.0;

fn vec2_at(word: u32) -> vec2f {
    return bitcast<vec2f>(vec2u(words[word], words[word + 1u]));
}

fn vec3_at(word: u32) -> vec3f {
    return bitcast<vec3f>(vec3u(words[word], words[word + 1u], words[word + 2u]));
}

fn corner_vec3s(first: u32, corners: vec3u) -> mat3x3f {
    let at = first + 3u * corners;
    return mat3x3f(vec3_at(at.x), vec3_at(at.y), vec3_at(at.z));
}

fn corner_vec4s(first: u32, corners: vec3u) -> mat3x4f {
    let at = first + 4u * corners;
    let last = bitcast<vec3f>(vec3u(words[at.x + 3u], words[at.y + 3u], words[at.z + 3u]));
    return mat3x4f(vec4f(vec3_at(at.x), last.x), vec4f(vec3_at(at.y), last.y), vec4f(vec3_at(at.z), last.z));
}

// One set's coordinates, and the square root of twice the area that the triangle covers in them.
fn uv_at(first: u32, corners: vec3u, barycentrics: vec2f) -> vec3f {
    if first == ABSENT {
        return vec3f();
    }
    let at = first + 2u * corners;
    let base = vec2_at(at.x);
    let edges = mat2x2f(vec2_at(at.y) - base, vec2_at(at.z) - base);
    return vec3f(base + edges * barycentrics, sqrt(abs(determinant(edges))));
}

fn magnitudes(m: mat3x4f) -> mat3x4f {
    return mat3x4f(abs(m[0]), abs(m[1]), abs(m[2]));
}

fn geometry_of(instance: InstanceRecord, hit: Hit) -> GeometryRecord {
    return load_GeometryRecord(instance.geometries + hit.geometry * GeometryRecord_ROWS);
}

fn material_of(geometry: GeometryRecord, hit: Hit) -> u32 {
    if HAS_ATTRIBUTES && geometry.materials != ABSENT {
        return words[geometry.materials + hit.primitive];
    }
    return geometry.material;
}

fn instance_of(hit: Hit) -> InstanceRecord {
    return load_InstanceRecord(hit.instance * InstanceRecord_ROWS);
}

fn surface_at(hit: Hit) -> Surface {
    let instance = instance_of(hit);
    let geometry = geometry_of(instance, hit);
    let triangle = geometry.triangles + 3u * hit.primitive;
    let corners = vec3u(words[triangle], words[triangle + 1u], words[triangle + 2u]);
    let points = corner_vec3s(geometry.positions, corners);
    let edges = mat2x3f(points[1] - points[0], points[2] - points[0]);
    let local = vec4f(points[0] + edges * hit.barycentrics, 1.0);
    let extent = largest_of(max(abs(edges[0]), abs(edges[1])));
    let across = cross(edges[0] / extent, edges[1] / extent);
    let local_normal = unit_or(across, vec3f(0.0, 0.0, 1.0));
    let gradient = (instance.to_object * local_normal).xyz;
    // Object-space height above the plane for each unit of world-space height.
    let slope = wide_length(gradient);

    var surface: Surface;
    surface.position = local * instance.to_world;
    surface.normal = gradient / slope;
    // Each rounding on the way to the world and back is at most 2^-24 of the terms summed; this is their height.
    let terms = dot((magnitudes(instance.to_object) * abs(local_normal)).xyz, abs(local) * magnitudes(instance.to_world));
    surface.clearance = 0x1p-24f * (TRIANGLE_ROUNDINGS * extent + instance.roundings * terms) / slope;
    surface.smooth_normal = surface.normal;
    surface.color = vec4f(1.0);
    surface.material = material_of(geometry, hit);
    if !HAS_ATTRIBUTES {
        return surface;
    }

    let weights = vec3f(1.0 - hit.barycentrics.x - hit.barycentrics.y, hit.barycentrics);
    if geometry.normals != ABSENT {
        let normal = (instance.to_object * (corner_vec3s(geometry.normals, corners) * weights)).xyz;
        surface.smooth_normal = unit_or(select(normal, -normal, dot(normal, surface.normal) < 0.0), surface.normal);
    }
    if geometry.tangents != ABSENT {
        let tangent = corner_vec4s(geometry.tangents, corners) * weights;
        let handedness = select(1.0, -1.0, (tangent.w < 0.0) != (instance.scale < 0.0));
        surface.tangent = vec4f(unit_or(vec4f(tangent.xyz, 0.0) * instance.to_world, vec3f()), handedness);
    }
    if geometry.colors != ABSENT {
        surface.color = corner_vec4s(geometry.colors, corners) * weights;
    }
    if HAS_TEXTURES {
        let first = uv_at(geometry.uvs.x, corners, hit.barycentrics);
        let second = uv_at(geometry.uvs.y, corners, hit.barycentrics);
        // The square root of twice the triangle's area in the world, by Nanson's formula.
        let size = extent * abs(instance.scale) * sqrt(length(across) * slope * abs(instance.scale));
        surface.uvs = vec4f(first.xy, second.xy);
        surface.uv_rates = vec2f(first.z, second.z) / size;
    }
    return surface;
}

// Where a ray that leaves the surface in `direction` starts.
fn departure(surface: Surface, direction: vec3f) -> vec3f {
    let side = select(-1.0, 1.0, dot(direction, surface.normal) > 0.0);
    return surface.position + side * surface.clearance * surface.normal;
}
