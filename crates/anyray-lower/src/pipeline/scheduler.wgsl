
// Traces a ray generation stage's ray, and every ray that the stages trace for it. Each pass of the outer loop takes one
// ray, so a subgroup's lanes traverse together however deep each of them is.
fn $NAME(structure: $STRUCTURE, first_ray: RayDesc, payload: $PAYLOAD_TYPE) -> $PAYLOAD_TYPE {
    if !anyray_pipeline_is_valid(first_ray) {
        return payload;
    }
    $KEEP
    $PAYLOAD = payload;
    var ray = first_ray;
    var scene = 0u;
    var level = 0u;
    loop {
        var query: ray_query;
        switch scene {$SCENE_CASES
            default: { rayQueryInitialize(&query, structure, anyray_pipeline_describe(ray)); }
        }
        while rayQueryProceed(&query) {
            anyray_pipeline_run_any_hit(rayQueryGetCandidateIntersection(&query), &ray);
            rayQueryConfirmIntersection(&query);
        }
        let hit = rayQueryGetCommittedIntersection(&query);
        var entry = anyray_pipeline_choose(hit, ray.flags);
        var is_waiting: bool;
        loop {
            is_waiting = anyray_pipeline_run(entry, level, hit, &ray, &scene);
            if !$RECURSES | is_waiting | (level == 0u) {
                break;
            }
            level--;
            entry = anyray_pipeline_frames[level].entry;
        }
        if !$RECURSES | !is_waiting {
            break;
        }
        level++;
    }
    $RESTORE
    return $PAYLOAD;
}
