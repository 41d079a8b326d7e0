// Fills the picture with what an example's `radiance` sees from the camera.

@group(0) @binding(1) var picture: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(picture);
    if all(id.xy < size) {
        textureStore(picture, id.xy, display(radiance(camera_direction(id.xy, size))));
    }
}
