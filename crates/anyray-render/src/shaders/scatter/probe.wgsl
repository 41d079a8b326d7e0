// For tests: draws from one material's BSDF, and evaluates it on a grid over the sphere.
//
// Input: `tables`, with a material and then a row of the view and whether it is from the front.
// Output: `paths`, with two rows an invocation: a sampled direction and its weight, then the grid's density and value.

@compute @workgroup_size(LANES)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let up = vec3f(0.0, 0.0, 1.0);
    let view = tables[Material_ROWS];
    let b = layer_material(load_Material(0u), Orientation(vector_in(view), up, up, vec3f(1.0, 0.0, 0.0), view.w != 0u));
    let sequence = sequence_of(0u, 0u, id.x);
    let direction = sample_bsdf(b, random_point(sequence, 0u), random_point(sequence, 1u).x);
    let drawn = evaluate_bsdf(b, direction);
    paths[2u * id.x] = bitcast<vec4u>(vec4f(direction, mean_of(drawn.value) / drawn.density));

    let cell = (vec2f(vec2u(id.x % GRID, id.x / GRID)) + 0.5) / f32(GRID);
    let at_cell = evaluate_bsdf(b, on_sphere(2.0 * cell.y - 1.0, cell.x));
    paths[2u * id.x + 1u] = bitcast<vec4u>(vec4f(at_cell.density, mean_of(at_cell.value), 0.0, 0.0));
}
